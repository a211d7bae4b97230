"""From what the user typed to files on this machine."""

import os
import re
from pathlib import Path

from reenact.datasets.dataset import Location
from reenact.errors import InputError, UnknownNameError
from reenact.paths import config_dir

_MOTIONS = "asset:holosoma/motions/g1_29dof/whole_body_tracking"
SAMPLES = {
    "sample:dance": "asset:holosoma-policies/wbt/ppo_g1_29dof_dancing.onnx",
    "sample:box_lift": f"{_MOTIONS}/sub3_largebox_003_mj.npz",
    "sample:box_lift_object": f"{_MOTIONS}/sub3_largebox_003_mj_w_obj.npz",
    "sample:crawl": f"{_MOTIONS}/motion_crawl_slope.npz",
    "sample:flip": "asset:wbc-mjlab-flip/flip_01.npz",
    "sample:lift": "asset:robosuite/demonstrations/lift/demo.hdf5",
    "sample:carry_box": str(config_dir() / "motions" / "carry_box.yaml"),
    "sample:carry_upright": str(config_dir() / "motions" / "carry_upright.yaml"),
}

_HUB_ID = re.compile(
    r"(?P<scheme>hf://(?:datasets/)?)?(?P<id>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\w[\w.-]*))?", re.ASCII
)


def locate_dataset(dataset: str, suffixes: tuple[str, ...]) -> Location:
    """Resolve a sample, a path or a Hugging Face id. A name that ends in one of `suffixes` is not taken for an id."""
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
