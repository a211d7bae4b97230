"""The supports that were inferred for a motion, as a scene's file that the user can edit."""

import re
from pathlib import Path

import yaml

from reenact.config import find_config
from reenact.data import Reference
from reenact.data.parts import SUPPORTS
from reenact.files import staged

FILE = "supports.yaml"


def write_supports(folder: Path, reference: Reference) -> None:
    objects = reference.scene.objects if reference.scene and reference.scene.brings else {}
    if supports := {name: keys for name, keys in objects.items() if re.fullmatch(rf"({'|'.join(SUPPORTS)})_\d+", name)}:
        scene = yaml.safe_load(find_config("scene", "floor").read_text()) | {"objects": supports}
        text = yaml.safe_dump(scene, sort_keys=False, default_flow_style=None, width=120)
        with staged(folder / FILE) as draft:
            draft.write_text("# What the motion rests on. Edit it, and give it as --scene.\n" + text, "utf-8")
