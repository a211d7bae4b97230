import numpy as np
import pytest

import reenact
from reenact.assets import resolve
from reenact.paths import config_dir
from reenact.robots import load_robot
from support.commands import report_of, succeed
from support.models import resting, run

SCRIPT = config_dir() / "motions/carry_upright.yaml"


def test_the_g1_lifts_a_box_by_contact_carries_it_a_metre_and_puts_it_down(tmp_path):
    [folder] = reenact.replay("sample:carry_upright", controller="decoupled", out=tmp_path)
    report, trace = report_of(folder), reenact.Trace(folder)
    assert report["success"], report["failure"]
    assert report["object"]["moved_m"] > 1 and report["object"]["lift_max_m"] > 0.05
    assert trace.header.scene.physics_model().neq == 0
    assert all(isinstance(answer.action, reenact.Command) for answer in trace.commands())


def test_without_the_squeeze_the_box_is_left_behind_and_the_video_is_labelled_failed(tmp_path):
    squeeze = "{left_shoulder_yaw_joint: -0.3, right_shoulder_yaw_joint: 0.3}"
    (tmp_path / "limp.yaml").write_text(SCRIPT.read_text().replace(squeeze, "{}"))
    drawing = {"render": "offline", "camera": "follow", "size": "160x90", "fps": 1}
    [folder] = reenact.replay(tmp_path / "limp.yaml", controller="decoupled", **drawing, out=tmp_path)
    assert "the task was not done" in report_of(folder)["failure"] and report_of(folder)["object"]["moved_m"] < 0.6
    assert (folder / "follow_failed.mp4").exists()


@pytest.mark.parametrize(
    ("end", "success"), [((0.3, 0, 0.667), True), ((0.3, 0, 0.8), False), ((-0.45, 0, 0.667), False)]
)
def test_carry_box_wants_the_box_at_rest_on_the_table_top(g1, end, success):
    track = np.tile([*end, 1.0, 0, 0, 0], (75, 1))
    track[0, :3] = -0.55, 0, 0.217
    states, outcome = run(g1, resting(g1, 1.5, objects={"box": track}), controller="kinematic", scene="carry_box")
    assert outcome.success == success and states[-1].root_pose[0] == -1.2


def test_an_untouched_can_earns_no_lift(g1):
    _, outcome = run(g1, resting(g1, 1), controller="decoupled", scene="table_pick")
    assert "the can rose 0.0 cm" in outcome.failure and outcome.report["object"]["moved_m"] < 1e-3


def test_an_object_track_places_the_object(tmp_path):
    recorded = np.load(resolve("asset:holosoma/motions/g1_29dof/whole_body_tracking/sub3_largebox_003_mj_w_obj.npz"))
    [folder] = reenact.replay("sample:box_lift_object", controller="kinematic", out=tmp_path)
    places = [state.qpos[state.layout.objects["box"].pose][:3] for state in reenact.Trace(folder).states()]
    assert np.allclose(places, recorded["object_pos_w"], atol=(1e-6, 1e-6, 0.01)) and report_of(folder)["success"]


def test_probe_finds_decoupled_exact_within_reach_and_short_beyond_it(tmp_path):
    table = succeed("probe", "--controller", "decoupled", "--out", tmp_path).stdout
    sweep = np.load(tmp_path / "probe.npz")
    assert "27 of 27" in table and (tmp_path / "probe.png").read_bytes()[1:4] == b"PNG"
    assert np.median(sweep["error"][sweep["targets"][:, 0] == 0.4]) < 0.02
    # The point is 0.56 m from the shoulder with the arm straight; this corner is 0.66 m away.
    assert sweep["bias"][(sweep["targets"] == [0.55, -0.3, -0.05]).all(axis=1), 0] < -0.04


@pytest.mark.parametrize(("y", "success"), [(-0.3, False), (0.3, False), (0.0, True)])
def test_an_object_is_not_let_go_while_either_of_two_separate_arms_touches_it(tmp_path, y, success):
    arms = "".join(
        f'<body name="{side}" pos="0 {at} 0.1"><joint name="{side}"/><geom size="0.06"/></body>'
        for side, at in (("left", 0.3), ("right", -0.3))
    )
    (tmp_path / "arms.xml").write_text(f"<mujoco><worldbody>{arms}</worldbody></mujoco>")
    (tmp_path / "scene.yaml").write_text(
        "objects: {cube: {size: [0.03, 0.03, 0.03], mass: 0.1}}\nsuccess: {task: {object: cube, put_on: floor}}"
    )
    robot, track = load_robot(str(tmp_path / "arms.xml")), np.tile([0, y, 0.03, 1.0, 0, 0, 0], (50, 1))
    track[1, 2] = 0.2
    reference = resting(robot, 1, objects={"cube": track})
    assert run(robot, reference, controller="kinematic", scene=str(tmp_path / "scene.yaml"))[1].success == success
