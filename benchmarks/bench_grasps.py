"""`--refine` on the 21 DexYCB clips of the sample data, judged by check_grasps.py.

    python benchmarks/bench_grasps.py [WORD ...]

With words, only the rows whose names have all of them are run. MENAGERIE_ROOT needs Allegro, Shadow and LEAP.
"""

import contextlib
import io
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from check_grasps import judged
from harness import run, show

import reenact
from reenact.pipeline.analysis.verify import verify

PANDA_OPENS_M = 0.08
FLOATING = [{"controller": "pd", "hands": name} for name in ("dex3", "inspire", "wuji")]
# The settings, the measure, and the least count.
ROWS = {
    "floating hands, plain": (FLOATING, "holds", 0),
    "floating hands, quick": ([each | {"refine": "quick"} for each in FLOATING], "holds", 45),
    "floating hands, thorough": ([each | {"refine": "thorough"} for each in FLOATING], "holds", 57),
    "G1 decoupled, quick": ([{"refine": "quick"}], "keeps", 12),
    "G1 decoupled, thorough": ([{"refine": "thorough"}], "keeps", 17),
    "G1 planner, quick": ([{"controller": "planner"}], "keeps", 12),
    "G1 planner, thorough": ([{"controller": "planner", "refine": "thorough"}], "keeps", 17),
    "Panda, thorough": ([{"robot": "panda", "refine": "thorough"}], "holds", 0),
    **{
        f"{name}, thorough": ([{"controller": "pd", "hands": f"menagerie:{name}", "refine": "thorough"}], "holds", 15)
        for name in ("wonik_allegro", "shadow_hand", "leap_hand")
    },
}


def measure(name: str, clips: list[Path], scratch: Path) -> None:
    cases, rule, least = ROWS[name]
    found, seconds, missed = [], [], []
    for settings in cases:
        for clip in clips:
            began = time.perf_counter()
            with contextlib.redirect_stderr(io.StringIO()):
                (folder,) = reenact.replay(clip, out=tempfile.mkdtemp(dir=scratch), **settings)
            seconds.append(time.perf_counter() - began)
            verify(folder)
            found.append(each := judged(folder, clip))
            if name.startswith("Panda") and each.narrowest_m > PANDA_OPENS_M:
                found.pop()
            elif (least and not getattr(each, rule)) or (name.startswith("Panda") and not each.holds):
                missed.append(f"{settings.get('hands', '')} {clip.stem}: {each}")
    least = least or int(np.ceil(0.8 * len(found))) * name.startswith("Panda")
    count = sum(getattr(each, rule) for each in found)
    show(f"{name}: {rule}", f"{count} of {len(found)}", str(least or ""), count >= least)
    if rule != "holds":
        show(f"{name}: holds", f"{sum(each.holds for each in found)} of {len(found)}")
    show(f"{name}: passes the stress test", f"{sum(each.is_robust for each in found)}")
    show(
        f"{name}: from the person's grasp",
        f"{100 * np.mean([each.from_person_m for each in found]):.1f} cm",
    )
    show(f"{name}: mean and median wall time", f"{np.mean(seconds):.1f} and {np.median(seconds):.1f} s")
    print(*(f"    {each}\n" for each in missed), sep="", end="", flush=True)


def main(words: list[str]) -> None:
    clips = sorted(Path(os.environ["REENACT_SAMPLES"], "clips/dexycb").glob("*.npz"))
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in ROWS if all(word in name for word in words)):
            measure(name, clips, Path(scratch))
        if all(word in "command line" for word in words):
            began = time.perf_counter()
            for clip in clips:
                run("replay", clip, "--controller", "pd", "--refine", "quick", "--out", Path(scratch, clip.stem))
            show(
                "command line, Dex3, quick: mean",
                f"{(time.perf_counter() - began) / len(clips):.1f} s",
            )


if __name__ == "__main__":
    if "REENACT_SAMPLES" in os.environ:
        main(sys.argv[1:])
    else:
        print("Skipped: REENACT_SAMPLES is not set.")
