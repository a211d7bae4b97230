"""Expected values follow wbc-mjlab's env/mdp/commands.py and actions.py, with velocities by finite differences."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reenact.control.policy import Policy
from reenact.control.policy.formats import load_spec
from reenact.control.tracker import Tracker
from reenact.errors import InputError
from reenact.settings import ControlSettings
from support.policies import ISAAC, matrix, write_network, write_wbc
from support.states import moving, rotation


def torso(g1, reference, frame, seconds=0.0):
    """Its position and rotation, so long after a frame at that frame's velocities."""
    data = mujoco.MjData(g1.model)
    data.qpos = np.r_[reference.root_pose[frame], reference.joint_pos[frame]]
    mujoco.mj_integratePos(g1.model, data.qpos, np.r_[reference.root_vel[frame], reference.joint_vel[frame]], seconds)
    mujoco.mj_kinematics(g1.model, data)
    return data.body("torso_link").xpos.copy(), Rotation.from_quat(data.body("torso_link").xquat, scalar_first=True)


@pytest.mark.parametrize("mode", ["reference_residual", "default_relative"])
def test_it_is_shown_the_references_torso_and_its_action_is_added_to_the_stated_pose(g1, tmp_path, mode):
    tracker = Tracker(g1, ControlSettings.of(policy=str(write_wbc(tmp_path, g1, action_mode=mode))))
    (reference, states), action = moving(g1, 0), np.zeros(29)
    tracker.reset(reference, states[0])
    for state in states[:4]:
        (place, turn), (next_place, next_turn) = (torso(g1, reference, state.tick, dt) for dt in (0, 1e-7))
        expected = np.r_[
            place[2],
            turn.inv().apply(next_place - place) / 1e-7,
            (turn.inv() * next_turn).as_rotvec() / 1e-7,
            turn.inv().apply([0, 0, -1]),
            reference.joint_pos[state.tick, ISAAC],
            state.qvel[3:6],
            rotation(state.root_pose).inv().apply([0, 0, -1]),
            (state.joint_pos - g1.home)[ISAAC],
            state.joint_vel[ISAAC],
            action,
        ]
        command, action = tracker.step(state), expected @ matrix(132)
        np.testing.assert_allclose(tracker.policy.observation.rows[0], expected, atol=1e-5)
        pose = reference.joint_pos[state.tick] if mode == "reference_residual" else g1.home
        np.testing.assert_allclose(command.position[ISAAC], pose[ISAAC] + 0.5 * action, atol=1e-5)
        assert command.kp[ISAAC].tolist() == list(range(50, 79))


def test_each_robot_of_a_batch_adds_its_action_to_its_own_reference(g1, tmp_path):
    policy, cases = Policy(load_spec(write_wbc(tmp_path, g1), g1), g1, 2), [moving(g1, n, 5 + n) for n in range(2)]
    policy.follow([reference for reference, _ in cases])
    targets = policy.track(np.tile(g1.model.qpos0, (2, 1)), np.zeros((2, g1.model.nv)), np.array([3, 1]))
    wanted = [cases[0][0].joint_pos[3, ISAAC], cases[1][0].joint_pos[1, ISAAC]]
    np.testing.assert_allclose(targets - 0.5 * policy.observation.rows @ matrix(132), wanted, atol=1e-5)


def test_it_is_found_by_any_of_its_parts_and_needs_its_config(g1, tmp_path):
    write_wbc(tmp_path, g1, history=2)
    write_network(tmp_path / "params/policy_old.onnx", 3)
    for part in ("", "params", "params/config.yaml", "params/policy.onnx"):
        assert set(Policy(load_spec(tmp_path / part, g1), g1).info("tracker").weights) == {"policy.onnx", "config.yaml"}
    (tmp_path / "params/config.yaml").unlink()
    with pytest.raises(InputError, match="export of wbc-mjlab.*config.yaml"):
        load_spec(tmp_path, g1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"action_mode": "torque"}, "'torque'.*reference_residual"),
        ({"action": {"action_mode": "default_relative", "scale": 1, "offset": [1]}}, "'offset'"),
        ({"schema_version": "wbc_tracking_params_v2"}, "wbc_tracking_params_v2"),
        ({"policy_step_dt": 0.01}, "trained at 100 Hz"),
        ({"actor_observations": {"actions": {"scale": [1]}}}, "must name the same terms"),
        (
            {"actor_observations": {"ref_body_pos": {"scale": [1]}}, "tracking": {"anchor_body_name": "pelvis"}},
            "'ref_body_pos'.*ref_joint_pos",
        ),
        (
            {"actor_observations": {"base_ang_vel": {"scale": [1] * 3}}, "tracking": {"anchor_body_name": "pelvis"}},
            "residual actions, but observes no reference",
        ),
    ],
)
def test_a_config_that_cannot_be_followed_says_why(g1, tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        Policy(load_spec(write_wbc(tmp_path, g1, **changes), g1), g1)
