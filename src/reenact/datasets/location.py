"""From what the user typed to files on this machine."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from reenact.errors import InputError, UnknownNameError
from reenact.paths import config_dir

_MOTIONS = "asset:holosoma/motions/g1_29dof/whole_body_tracking"
SAMPLES = {
    "sample:dance": "asset:holosoma-policies/wbt/ppo_g1_29dof_dancing.onnx",
    "sample:box_lift": f"{_MOTIONS}/sub3_largebox_003_mj.npz",
    "sample:box_lift_object": f"{_MOTIONS}/sub3_largebox_003_mj_w_obj.npz",
    "sample:crawl": f"{_MOTIONS}/motion_crawl_slope.npz",
    "sample:carry_box": str(config_dir() / "motions" / "carry_box.yaml"),
}

_HUB_ID = re.compile(
    r"(?P<scheme>hf://(?:datasets/)?)?(?P<id>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\w[\w.-]*))?", re.ASCII
)


@dataclass(frozen=True)
class Location:
    """A dataset's file or folder."""

    name: str
    """As messages should name it."""
    path: Path

    def file(self, name: str) -> Path:
        """A file of the folder. `name` may come from the dataset itself, so it is not let out of the folder."""
        path = self.path / self._inside(name)
        root = self.path.resolve()
        # The files of a Hugging Face snapshot are links to elsewhere in its cache.
        if root.parent.name == "snapshots" and root.parent.parent.name.startswith("datasets--"):
            root = root.parents[2]
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise InputError(f"{self.name}: {name} is a link that leaves the dataset's folder. Copy the file there.")
        return path

    def names(self, folder: str) -> list[str]:
        """The files below one of its folders, in order."""
        found = (self.path / folder).rglob("*")
        return sorted(path.relative_to(self.path).as_posix() for path in found if not path.is_dir())

    def _inside(self, name: str) -> str:
        if name.startswith("/") or ".." in PurePosixPath(name).parts or "\0" in name:
            raise InputError(f"{self.name}: the path {name!r} leaves the dataset's folder. Correct its metadata.")
        return name


def locate(dataset: str, suffixes: tuple[str, ...]) -> Location:
    """A sample, a path or a Hugging Face dataset id. What ends in one of `suffixes` is never taken for an id."""
    if dataset.startswith("sample:"):
        if dataset not in SAMPLES:
            raise UnknownNameError("sample", dataset, SAMPLES)
        from reenact.assets import resolve

        return Location(dataset, resolve(SAMPLES[dataset]))
    path = Path(os.path.expanduser(dataset))  # noqa: PTH111 - Path's own raises on an unknown user.
    if dataset and os.path.exists(path):  # noqa: PTH110 - Path's own raises on an overlong name.
        return Location(dataset, path)
    hub = _HUB_ID.fullmatch(dataset)
    local = dataset.lower().endswith(suffixes) or os.path.exists(path.parent)  # noqa: PTH110
    if hub and (hub["scheme"] or not local):
        from reenact.datasets.hub import open_on_hub

        return open_on_hub(dataset, hub["id"], hub["revision"])
    hint = f" For the Hugging Face dataset of that name, write hf://{dataset}." if hub and not path.suffix else ""
    raise InputError(f"{dataset}: no such file or folder. Check the path.{hint}")
