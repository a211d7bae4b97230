"""The public motions with objects and terrain. BODY_DATA is a folder with these checkouts:

holosoma (amazon-far, fc600e7), InterMimic (Sirui-Xu, c067809), sbto (Atarilab, cbed4ed) and HDMI (LeCAR-Lab, dbfa4a9).
"""

import ast
import os
import re
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(os.environ.get("BODY_DATA", "missing"))
OMNI = ROOT / "holosoma/src/holosoma_retargeting/holosoma_retargeting"
TERRAIN_SCALE = 1.32 / 1.78
"""Of the terrain in OmniRetarget's own scenes."""
BOXES = ("sub3_largebox_003", "sub10_largebox_049")
_HDMI = {
    "carry_and_place_bread_box-0829": "",
    "lift_box_over_shoulder": "suitcase/suitcase-simplified.xml",
    "move_foam-climb-0825-2-0_580": "",
    "move_stool-climb-0814": "",
    "topple_wood_board_and_cross": "",
    "roll_ball_amass": "",
    "sub1_suitcase_011": "suitcase/suitcase-simplified.xml",
    "push_box-VID*": "",
}


def mocap_joints() -> list[str]:
    text = (OMNI / "config_types/data_type.py").read_text()
    return list(ast.literal_eval(re.findall(r"MOCAP_DEMO_JOINTS = (\[.*?\])", text, re.DOTALL)[0]))


def climb(number: int, scratch: Path, scale: float | None = TERRAIN_SCALE) -> dict[str, Any]:
    """On its own terrain at this scale, or with none given. The last one's third box is the floor."""
    folder, skeleton, scene = OMNI / f"demo_data/climb/mocap_climb_seq_{number}", scratch / "joints.yaml", None
    skeleton.write_text(yaml.safe_dump({"joints": mocap_joints()}))
    if scale:
        boxes = sorted(folder.glob("box_models/*.obj"))[: 2 if number == 4 else None]
        objects = {box.stem: {"shape": "mesh", "mesh": str(box), "scale": scale, "solref": [0.01, 1]} for box in boxes}
        (scene := scratch / f"terrain_{number}_{scale:.2f}.yaml").write_text(yaml.safe_dump({"objects": objects}))
    return {"dataset": next(folder.glob("*.npy")), "skeleton": skeleton, "source_fps": 120, "scene": scene}


def box_clip(name: str) -> dict[str, Any]:
    return {"dataset": OMNI / f"demo_data/OMOMO_new/{name}.pt", "object": OMNI / "models/largebox/largebox.obj"}


def with_objects(scratch: Path) -> dict[str, dict[str, Any]]:
    """Every G1 motion with a free object in the sources; of OMOMO, the first four with a table and a chair."""
    cases: dict[str, dict[str, Any]] = {"sample:box_lift_object": {"dataset": "sample:box_lift_object"}}
    (small := scratch / "small_box.xml").write_text(
        '<mujoco><worldbody><body><freejoint/><geom type="box" size="0.1 0.1 0.115"/></body></worldbody></mujoco>'
    )
    for name, shape in (
        ("sub3_largebox_005_original.npz", box_clip("")["object"]),
        ("pick_and_place_table.pkl", small),
    ):
        cases[name] = {"dataset": ROOT / "sbto/sbto/tasks/g1/motion" / name, "object": shape}
    for name, shape in _HDMI.items():
        motion = next((ROOT / "HDMI/data/motion").rglob(f"{name}/motion.npz"))
        cases[name] = {"dataset": motion, "object": ROOT / "HDMI/active_adaptation/assets_mjcf/objects" / shape}
    cases |= {name: box_clip(name) for name in BOXES}
    return cases | with_furniture(slice(4))


def with_furniture(part: slice) -> dict[str, dict[str, Any]]:
    """This part of the OMOMO clips with a table, and of those with a chair."""
    clips, shapes = ROOT / "InterMimic/InterAct/OMOMO_new", ROOT / "InterMimic/isaacgym/src/intermimic/data/assets"
    return {
        clip.stem: {"dataset": clip, "object": shapes / "objects"}
        for kind in ("largetable", "woodchair")
        for clip in sorted(clips.glob(f"*{kind}*.pt"))[part]
    }
