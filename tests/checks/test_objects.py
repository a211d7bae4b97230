from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reenact.checks import Run, check_run
from reenact.data import ControllerInfo, Outcome
from reenact.scenes import SceneConfig, build_scene
from reenact.scenes.config import ObjectConfig
from reenact.settings.checks import CheckSettings
from reenact.wire.header import build_header
from support.models import pendulum, resting

FRAMES = 50


def checked(folder, shift_m=0.0, turn_deg=0.0, *, is_hand_clip=True, refine="off"):
    """A run in which the box is off its path in a single frame, and a marker is a metre off throughout."""
    robot, box = pendulum(folder), ObjectConfig(size=(0.02,) * 3, position=(1, 0, 1), mass=0.1)
    marker = ObjectConfig(shape="sphere", size=(0.005,), mass=0.001, collides=False)
    scene = build_scene(robot, SceneConfig(objects={"box": box, "keypoint_0": marker}))
    model, path = scene.physics_model(), np.tile([1.0, 0, 1, 1, 0, 0, 0], (FRAMES, 1))
    paths = {"box": path} | ({"keypoint_0": path} if is_hand_clip else {})
    reference = replace(resting(robot, FRAMES / 50), objects=paths, is_hand_clip=is_hand_clip)
    header = build_header(
        scene, model, ControllerInfo(name="pd"), episode=0, robot=robot.name, settings={"refine": refine}
    )
    qpos, turn = np.tile(model.qpos0, (FRAMES, 1)), Rotation.from_euler("y", turn_deg, degrees=True)
    qpos[20, header.layout.objects["box"].pose] = 1, shift_m, 1, *-turn.as_quat(scalar_first=True)
    run = Run(robot, reference, header, qpos, np.zeros((FRAMES, 1)), model)
    return check_run(Outcome(episode=0, ticks=FRAMES), run, CheckSettings())


@pytest.mark.parametrize("is_hand_clip", [True, False])
def test_the_report_has_the_errors_of_each_object_and_none_of_a_marker(tmp_path, is_hand_clip):
    figures = checked(tmp_path, 0.05, 40, is_hand_clip=is_hand_clip).report["tracking"]["objects"]
    position = {"position_error_mean_m": 0.05 / FRAMES, "position_error_max_m": 0.05}
    rotation = {"rotation_error_mean_deg": 40 / FRAMES, "rotation_error_max_deg": 40}
    assert figures == {"box": pytest.approx(position | rotation)}


@pytest.mark.parametrize(
    ("shift_m", "turn_deg", "found"),
    [(0.029, 29, []), (0.031, 0, [(0.031, "m")]), (0, 31, [(31, "deg")]), (0.1, 90, [(0.1, "m")])],
)
def test_an_object_in_a_hand_needs_review_from_3_cm_or_30_degrees_in_any_frame(tmp_path, shift_m, turn_deg, found):
    outcome = checked(tmp_path, shift_m, turn_deg)
    assert [(round(each.value, 6), each.unit) for each in outcome.major_findings] == found
    assert checked(tmp_path, shift_m, turn_deg, is_hand_clip=False).verdict == "faithful"


def test_a_lost_object_names_the_next_budget_of_the_search(tmp_path):
    texts = [checked(tmp_path, 0.1, refine=each).findings[0].text for each in ("off", "quick", "thorough")]
    assert "--refine quick" in texts[0] and "--refine thorough" in texts[1] and "--refine" not in texts[2]
