"""Many episodes: two jobs against one, ten times the episodes, and one episode of very many."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from harness import REENACT, show

SAMPLE = Path(os.environ.get("REENACT_SAMPLES", "")) / "lerobot_g1_inspire"


def repeated(folder: Path, episodes: int) -> Path:
    """The sample's 100 episodes over and over, as hard links or copies."""
    info = json.loads((SAMPLE / "meta/info.json").read_text())
    entries = [json.loads(line) for line in (SAMPLE / "meta/episodes.jsonl").read_text().splitlines()]
    (folder / "meta").mkdir(parents=True)
    (folder / "meta/info.json").write_text(json.dumps(info | {"total_episodes": episodes, "total_frames": None}))
    with (folder / "meta/episodes.jsonl").open("w") as listing:
        for number in range(episodes):
            listing.write(json.dumps(entries[number % 100] | {"episode_index": number}) + "\n")
            source, target = (
                info["data_path"].format(episode_chunk=n // 1000, episode_index=n) for n in (number % 100, number)
            )
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            if number < 100:
                (folder / target).write_bytes((SAMPLE / source).read_bytes())
            else:
                (folder / target).hardlink_to(folder / source)
    return folder


def replay(dataset: Path, out: Path, *more: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    command = [*REENACT, "replay", str(dataset), "--episode=all", "--controller=decoupled", f"--out={out}", *more]
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main(folder: Path) -> None:
    one, two = (replay(SAMPLE, folder / f"jobs_{jobs}", f"--jobs={jobs}")[0] for jobs in (1, 2))
    show(
        "100 episodes, two jobs against one",
        f"{two:.1f} s against {one:.1f} s: {one / two:.2f}×",
        "1.7×",
        one / two >= 1.7,
    )

    # The first two seconds of each, which leaves what grows with the number of episodes more room to show.
    few, many = (
        replay(repeated(folder / str(n), n), folder / f"run_{n}", "--jobs=2", "--duration=2") for n in (100, 1000)
    )
    each = few[0] / 100, many[0] / 1000
    show(
        "1,000 episodes against 100, time for each",
        f"{each[1]:.3f} s against {each[0]:.3f} s",
        "+10%",
        each[1] <= 1.1 * each[0],
    )
    show("and peak memory", f"{many[1]:.0f} MB against {few[1]:.0f} MB", "+10%", many[1] <= 1.1 * few[1])

    from reenact.datasets import load_episode, open_reader
    from reenact.settings import DatasetSettings

    settings = DatasetSettings(dataset=str(repeated(folder / "10000", 10_000)))
    began = time.perf_counter()
    load_episode(open_reader(settings), 9_876, settings)
    seconds = time.perf_counter() - began
    show("opening one episode of 10,000, with pyarrow's import", f"{seconds:.2f} s", "1 s", seconds < 1)


if __name__ == "__main__":
    if not SAMPLE.is_dir():
        sys.exit("REENACT_SAMPLES names no folder with lerobot_g1_inspire.")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
