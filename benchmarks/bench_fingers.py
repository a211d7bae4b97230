"""Fingertip error on a real hand track, against dex-retargeting on the same URDF, tips and keypoints.

    python benchmarks/bench_fingers.py KEYPOINTS.npy PYTHON_WITH_DEX_RETARGETING

The peer runs its offline configuration (positions, a free base, no filter). It ships one for Inspire alone; for the
other hands that configuration is given their joints and tips.
"""

import copy
import json
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
from harness import show

from reenact.assets import resolve
from reenact.geometry.rotations import conjugate, rotate
from reenact.kinematics.fingertips import FingertipSolver, palm_poses
from reenact.kinematics.hand_tree import hand_tree
from reenact.robots import HandedRobot, load_robot
from reenact.robots.g1 import WRIST
from reenact.robots.urdf import Urdf

PEER = """
import json, sys, time, numpy as np
from dex_retargeting.retargeting_config import RetargetingConfig
config, targets = json.load(sys.stdin)
solver = RetargetingConfig.from_dict(config).build()
robot, errors, began = solver.optimizer.robot, [], time.perf_counter()
for wanted in np.array(targets):
    robot.compute_forward_kinematics(solver.retarget(wanted))
    tips = [robot.get_link_pose(robot.get_link_index(name))[:3, 3] for name in config["target_link_names"]]
    errors.append(np.linalg.norm(tips - wanted, axis=1).tolist())
print(json.dumps([errors, time.perf_counter() - began]))
"""


def write_urdf(owner: HandedRobot, path: Path) -> None:
    robot = ET.Element("robot", name="hand")
    ET.SubElement(robot, "link", name=WRIST)
    for joint in Urdf(resolve(owner.hands.model)).beyond(WRIST)._robot.findall("joint"):
        robot.append(copy.deepcopy(joint))
        ET.SubElement(robot, "link", name=joint.find("child").get("link"))
    for finger, (link, offset) in owner.hands.fingertips.items():
        ET.SubElement(robot, "link", name=finger)
        joint = ET.SubElement(robot, "joint", name=f"{finger}_mount", type="fixed")
        ET.SubElement(joint, "parent", link=link)
        ET.SubElement(joint, "child", link=finger)
        ET.SubElement(joint, "origin", xyz=" ".join(map(str, offset)))
    ET.ElementTree(robot).write(path)


def main(track: str, python: str) -> None:
    keypoints = np.load(track).astype(float)
    # Facing the way that the hands do, so that the peer's base starts aligned too.
    keypoints = rotate(conjugate(palm_poses(keypoints[:1])[0, 3:]), keypoints)
    for name in ("inspire", "dex3", "wuji"):
        owner = HandedRobot(load_robot("g1"), name)
        hand = hand_tree(owner, "right")
        solver, began = FingertipSolver(hand), time.perf_counter()
        ours, seconds = 1000 * solver.solve(keypoints).errors, time.perf_counter() - began
        with tempfile.TemporaryDirectory() as folder:
            write_urdf(owner, urdf := Path(folder, "hand.urdf"))
            config = {
                "type": "position",
                "urdf_path": str(urdf),
                "target_joint_names": [joint for joint in hand.robot.joint_names if joint not in owner.linkages],
                "target_link_names": list(owner.hands.fingertips),
                "target_link_human_indices": solver.keypoints,
                "add_dummy_free_joint": True,
                "low_pass_alpha": 1,
            }
            job = json.dumps([config, keypoints[:, solver.keypoints].tolist()])
            answer = subprocess.run([python, "-c", PEER], input=job, stdout=subprocess.PIPE, text=True, check=True)
        errors, peer_seconds = json.loads(answer.stdout.splitlines()[-1])
        theirs = 1000 * np.array(errors)
        for what, of in (("mean", np.mean), ("worst", np.max)):
            show(f"{name}: {what} fingertip error", f"{of(ours):.2f} mm", f"{of(theirs):.2f}", of(ours) <= of(theirs))
        show(f"{name}: speed against the peer", f"{peer_seconds / seconds:.1f}×")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        main(*sys.argv[1:])
    else:
        print(f"Skipped, as it needs two arguments. {__doc__}")
