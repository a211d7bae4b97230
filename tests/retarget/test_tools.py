import numpy as np
import pytest
import yourdfpy
from scipy.spatial.transform import Rotation

from reenact.assets import resolve
from reenact.errors import InputError
from reenact.pipeline.replay.plan import plan_run
from reenact.retarget import retarget
from reenact.robots import load_robot
from reenact.settings import ReplaySettings
from support.handumi import SMALL_ARMS, reaching, reference_of, rotations, write_recording, write_table

# HandUMI's own solver on episodes 0 to 2: the mean and the maximum in cm, then in degrees.
HANDUMI = {
    "openarmv1": [(0.00, 0.11, 0.0, 1.8), (0.00, 0.11, 0.0, 1.9), (0.00, 0.13, 0.0, 2.1)],
    "piper": [(0.07, 0.38, 7.5, 33.1), (0.05, 0.31, 6.1, 31.9), (0.05, 0.24, 5.2, 29.9)],
    "trlc_dk1": [(0.03, 0.35, 2.5, 36.4), (0.02, 0.29, 2.1, 29.6), (0.03, 0.33, 2.8, 36.2)],
    "axol": [(0.00, 0.04, 0.0, 0.4)] * 3,
}
ROBOTS = [*HANDUMI, "yam"]


@pytest.fixture
def derived(samples):
    return samples / "handumi_derived"


@pytest.fixture
def recording(tmp_path):
    return write_recording(tmp_path / "recording")


def figures(reference):
    keys = ("position_error_mean_m", "position_error_max_m", "rotation_error_mean_deg", "rotation_error_max_deg")
    return np.array([reference.ik.details[key] for key in keys]) * (100, 100, 1, 1)


@pytest.mark.parametrize("robot", HANDUMI)
def test_the_picks_are_no_worse_than_handumis(derived, robot):
    for episode, theirs in enumerate(HANDUMI[robot]):
        assert (figures(reference_of(derived, robot, episode=episode)) <= np.add(theirs, (0.05, 0.05, 2, 2))).all()


def test_wide_motions_have_under_half_of_handumis_error(derived):
    total = sum(figures(reference_of(derived, robot, episode=episode)) for robot in HANDUMI for episode in (3, 4))
    assert total[0] <= 12.1 and total[2] <= 120.5


@pytest.mark.slow
def test_the_pyroki_solver_gives_handumis_figures(derived):
    assert figures(reference_of(derived, solver="pyroki")) == pytest.approx(HANDUMI["piper"][0], rel=0.01, abs=0.01)


@pytest.mark.parametrize("name", ROBOTS)
def test_another_library_finds_the_same_errors_and_no_broken_limit_in_the_original_urdf(derived, name):
    reference, robot = reference_of(derived, name, episode=3), load_robot(name)
    urdf, qpos = yourdfpy.URDF.load(resolve(robot.config.model), load_meshes=False), reference.ik.series["qpos"]
    tools = []
    for joints in qpos:
        urdf.update_cfg({joint: joints[reference.joint_names.index(joint)] for joint in urdf.actuated_joint_names})
        for arm in robot.config.arms.values():
            tools.append(urdf.get_transform(arm.tool) @ np.c_[np.eye(4, 3), (*arm.tool_offset, 1)])
    tools, targets = np.array(tools), reference.ik.series["target"].reshape(-1, 7)
    cm = 100 * np.linalg.norm(tools[:, :3, 3] - targets[:, :3], axis=1)
    degrees = np.degrees((Rotation.from_matrix(tools[:, :3, :3]).inv() * rotations(targets)).magnitude())
    assert figures(reference) == pytest.approx([cm.mean(), cm.max(), degrees.mean(), degrees.max()], abs=1e-6)
    for joint, column in zip((urdf.joint_map[name] for name in reference.joint_names), qpos.T, strict=True):
        assert joint.limit.lower <= column.min() and column.max() <= joint.limit.upper
        assert np.abs(np.diff(column)).max() <= (0.06981317 if name == "piper" else 0.35)


def test_a_misplaced_board_is_diagnosed(derived):
    with pytest.raises(InputError, match=r"cannot start.*y=\[-0.33.*mostly negative.*--placement auto"):
        reference_of(derived, "openarmv1", episode=5)


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_fitted_placement_rescues_it(derived, robot):
    assert figures(reference_of(derived, robot, episode=5, placement="auto"))[1] < 1


def test_one_placement_serves_all_episodes_of_a_run(tmp_path):
    write_recording(tmp_path, reaching(shift=(2, -3, 0)), reaching(shift=(2.05, -2.9, 0.1)))
    settings = ReplaySettings.of(dataset=str(tmp_path), robot=str(SMALL_ARMS), episode="all", placement="auto")
    plan = plan_run(settings)
    first, second = (retarget(plan.load(index), load_robot(SMALL_ARMS), settings.retarget).ik for index in (0, 1))
    assert first.details["deployment"] == second.details["deployment"] and first.placement.episodes == [0, 1]
    assert max(first.position_error_m.max(), second.position_error_m.max()) < 0.01


def test_absolute_table_puts_the_path_on_the_table_and_reports_the_turn_of_the_grasp(recording):
    relative, absolute = (
        reference_of(recording, absolute_orientation=each, initial_position_tolerance_m=1)
        for each in ("relative-start", "table-absolute")
    )
    # Piper's table is 0.3 m ahead, with its +Y along the robot's +X.
    assert relative.ik.series["target"][-1, :, :3] == pytest.approx(np.array([[0.41, 0.2, 0.15], [0.41, -0.2, 0.15]]))
    turned, kept = (rotations(each.ik.series["target"][:, 0]) for each in (relative, absolute))
    assert kept[-1].as_rotvec() == pytest.approx([0, 0, 0.3 - np.pi / 2], abs=1e-6)
    assert np.degrees((kept.inv() * turned).magnitude()) == pytest.approx(relative.ik.details["grasp_turn_deg"]["left"])


@pytest.mark.parametrize(
    ("workspace", "device", "mode", "shift"),
    [
        ("hmd_recentered", "pico", "auto", (0, 0, 0.06)),
        ("table", "pico", "local-relative", (0.06, 0, 0)),
        ("table", "pico", "anchored", (0, 0.06, 0)),
    ],
)
def test_relative_modes_start_at_home(tmp_path, workspace, device, mode, shift):
    write_recording(tmp_path, tracking_workspace=workspace, recording_device=device)
    reference = reference_of(tmp_path, SMALL_ARMS, retarget_mode=mode)
    path = reference.ik.series["target"][:, 0]
    assert reference.joint_pos[0, :6] == pytest.approx([0, 0, 0, 0.6, 0, 0], abs=0.01)
    assert path[-1, :3] - path[0, :3] == pytest.approx(shift, abs=1e-6)
    assert (rotations(path[0]).inv() * rotations(path[-1])).magnitude() == pytest.approx(0.3, abs=1e-6)


def test_a_recording_with_no_table_cannot_be_placed(tmp_path):
    write_recording(tmp_path, tracking_workspace="hmd_recentered")
    for options in ({"retarget_mode": "absolute-table"}, {"placement": "auto"}):
        with pytest.raises(InputError, match="local-relative"):
            reference_of(tmp_path, **options)


@pytest.mark.parametrize(
    ("robot", "joint", "position", "opening"),
    [("piper", "left_joint8", -0.035 * 0.25, 0.25), ("yam", "left_gripper_left", -0.04695 / 2.4, 0.04 / 0.096)],
)
def test_grippers_follow_the_encoder_unless_the_robot_asks_for_the_width(tmp_path, robot, joint, position, opening):
    columns = {f"observation.feetech.{side}_normalized": np.full(40, 0.25) for side in ("left", "right")}
    reference = reference_of(write_recording(tmp_path, columns=columns), robot)
    assert reference.ik.series["qpos"][-1, reference.joint_names.index(joint)] == pytest.approx(position)
    assert reference.ik.series["opening"][-1] == pytest.approx([opening] * 2)


def test_fixed_grippers_keep_their_openings(recording):
    assert reference_of(recording, "axol").openings["right"][[0, -1]] == pytest.approx([0, 0.5], abs=0.02)


def test_the_reach_limiter_reports_just_the_frames_that_it_moved(tmp_path):
    state = reaching()
    state[20:30, 1] = 1.5
    write_recording(tmp_path, state)
    free, limited = reference_of(tmp_path), reference_of(tmp_path, reach_limit=0.9)
    assert "altered" not in free.ik.details
    assert [limited.ik.details["altered"][side]["frames"] for side in ("left", "right")] == [[[20, 29]], []]
    assert np.array_equal(free.ik.series["target"], limited.ik.series["target"]) and figures(limited)[1] > 90
    [segment] = [each for each in limited.ik.details["unreachable"] if each["position_error_max_m"] > 0.9]
    assert segment["arm"] == "left" and segment["seconds"][0] <= 20 / 30 and segment["seconds"][1] >= 29 / 30


def test_scaling_shrinks_the_distance_between_the_hands(recording):
    commanded = reference_of(recording, workspace_scale=0.5).ik.series["commanded"][:, :, :3]
    assert np.linalg.norm(commanded[:, 0] - commanded[:, 1], axis=1) == pytest.approx(0.2)


def test_going_through_the_table_or_the_other_arm_is_reported_by_frame(tmp_path):
    table, state = write_table(tmp_path / "table.yaml", "small_arms", (0.2, 0, 0.1)), reaching(90)
    state[15:25, 2] = -0.03
    state[60:75, [0, 7]] = 0
    reference = reference_of(write_recording(tmp_path / "data", state), SMALL_ARMS, deployment_calibration=table)
    for key, inside, outside in (("table_contacts", 20, 67), ("self_collisions", 67, 20)):
        frames = {n for pair in getattr(reference.ik, key) for a, b in pair.frames for n in range(a, b + 1)}
        assert inside in frames and not frames & {0, 40, outside}


def test_the_approach_leads_from_home_to_the_start_and_changes_nothing(recording):
    with_ramp, without = (reference_of(recording, approach_seconds=seconds) for seconds in (2, 0))
    ramp = with_ramp.approach
    assert len(ramp) == 100 and not len(without.approach)
    assert ramp[[0, -1]] == pytest.approx(np.array([load_robot("piper").home, with_ramp.joint_pos[0]]), abs=1e-3)
    assert np.array_equal(with_ramp.joint_pos, without.joint_pos)
