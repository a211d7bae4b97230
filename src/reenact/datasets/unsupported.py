"""Formats that are not read, recognised by the names of their files so that the refusal can say how to convert them."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from reenact.errors import InputError

MOST_NAMES = 2000
"""How many of a dataset's files are looked at."""


class UnsupportedFormat(NamedTuple):
    title: str
    pattern: str
    """A regular expression that matches the path of one of the format's files or folders."""
    remedy: str

    def refusal(self, source: str) -> InputError:
        return InputError(f"{source} holds {self.title}, which is not read. {self.remedy}")


_AS_CSV = "as a CSV file with a `time` column and a named column for each joint"
LANCE = UnsupportedFormat(
    "a Lance dataset",
    r"\.lance$|(^|/)_versions/[^/]*\.manifest$",
    "Give the Parquet LeRobot dataset that it was converted from. Or load its table with "
    f"`lance.dataset(path).to_table()`, and write each episode {_AS_CSV}.",
)
_FORMATS = (
    UnsupportedFormat(
        "a zarr store",
        r"\.zarr(\.zip)?$|(^|/)(\.zgroup|\.zarray|zarr\.json)$",
        f"Load it with `zarr.open(path)`, and write each episode {_AS_CSV}. "
        "Diffusion Policy and UMI keep the rows in `data`, and each episode's end in `meta/episode_ends`.",
    ),
    LANCE,
    UnsupportedFormat(
        "an RLDS dataset (TFRecord files)",
        r"\.tfrecords?(-\d+-of-\d+)?$",
        "Convert it to a LeRobot dataset, for example with openx2lerobot of github.com/Tavish9/any4lerobot.",
    ),
    UnsupportedFormat(
        "FBX animation",
        r"\.fbx$",
        "Convert it to BVH: import it in Blender, select its armature, and use File > Export > Motion Capture (.bvh).",
    ),
)


def refuse_by_names(source: str, names: Iterable[str]) -> None:
    """Raise if one of these paths belongs to a format that is not read."""
    for name in itertools.islice(names, MOST_NAMES):
        for format in _FORMATS:
            if re.search(format.pattern, name, re.IGNORECASE):
                raise format.refusal(source)


def refuse_unsupported(source: str, path: Path) -> None:
    """Raise if this file or folder, in which no reader found a dataset, is of a format that is not read."""
    # Level by level, down to RLDS's NAME/VERSION/FILE.
    below = (each for levels in ("*", "*/*", "*/*/*") for each in path.glob(levels))
    refuse_by_names(source, itertools.chain([path.name], (each.relative_to(path).as_posix() for each in below)))
