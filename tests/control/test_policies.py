"""Other labs' exports. Expected observations follow their sources' definitions, worked out with SciPy and MuJoCo."""

import contextlib
import functools
import json
import math
import shutil
import zipfile

import mujoco
import numpy as np
import pytest
import yaml

import reenact
from reenact.control.legs import LegPolicy
from reenact.control.policy import Block, Policy, TermSpec
from reenact.control.policy.formats import load_spec, walking_policy
from reenact.control.policy.inputs import Inputs
from reenact.control.policy.observation import Observation
from reenact.control.policy.terms import TERMS
from reenact.control.tracker import Tracker
from reenact.errors import InputError
from reenact.paths import config_dir, share_dir
from reenact.settings import ControlSettings
from support.commands import report_of
from support.policies import ISAAC, WITH_STATE_ESTIMATION, matrix, term, write_deploy, write_export, write_network
from support.states import moving, rotation

UNITREE_23 = [*range(13), *range(15, 20), *range(22, 27)]
MIMIC = {"motion_command": term([1.0] * 58), "motion_anchor_ori_b": term([1.0] * 6), "base_ang_vel": term([1.0] * 3)}
MIMIC |= {name: term() for name in ("joint_pos_rel", "joint_vel_rel", "last_action")}


def posed(g1, qpos, qvel=None):
    data = mujoco.MjData(g1.model)
    data.qpos, data.qvel = qpos, 0 if qvel is None else qvel
    mujoco.mj_forward(g1.model, data)
    return data


def shown(g1, policy, ticks=4, seed=0):
    """The reference, and for each tick the state, what the policy saw, and the command."""
    tracker, (reference, states) = Tracker(g1, ControlSettings.of(policy=str(policy))), moving(g1, seed)
    tracker.reset(reference, states[0])
    steps = [(state, tracker.step(state), tracker.policy.observation.rows[0].copy()) for state in states[:ticks]]
    return reference, steps


@pytest.mark.parametrize(
    ("order", "sensor"), [(ISAAC, "body"), (list(range(29)), "site")], ids=["beyondmimic", "mjlab"]
)
def test_a_tracker_with_state_estimation_is_shown_its_160_values(g1, tmp_path, order, sensor):
    policy = write_export(tmp_path / "a.onnx", g1, order, 160, observation_names=WITH_STATE_ESTIMATION)
    (reference, steps), action = shown(g1, policy), np.zeros(29)
    for state, command, seen in steps:
        now = posed(g1, state.qpos, state.qvel)
        wanted = posed(g1, np.r_[reference.root_pose[state.tick], reference.joint_pos[state.tick]]).body("torso_link")
        to_torso, velocity = now.body("torso_link").xmat.reshape(3, 3).T, np.zeros(6)
        # Isaac Lab gives the velocity of the pelvis's centre of mass, and mjlab that of its IMU.
        kind, place = ("mjOBJ_BODY", 1) if sensor == "body" else ("mjOBJ_SITE", g1.model.site("imu_in_pelvis").id)
        mujoco.mj_objectVelocity(g1.model, now, getattr(mujoco.mjtObj, kind), place, velocity, 0)
        expected = np.r_[
            reference.joint_pos[state.tick, order],
            reference.joint_vel[state.tick, order],
            to_torso @ (wanted.xpos - now.body("torso_link").xpos),
            (to_torso @ wanted.xmat.reshape(3, 3))[:, :2].ravel(),
            rotation(state.root_pose).inv().apply(velocity[3:]),
            state.qvel[3:6],
            (state.joint_pos - g1.home)[order],
            state.joint_vel[order],
            action,
        ]
        np.testing.assert_allclose(seen, expected, atol=1e-5)
        action = expected @ matrix(160)
        np.testing.assert_allclose(
            command.position[order], g1.home[order] + (0.25 + np.arange(29) / 100) * action, atol=1e-5
        )
        assert command.kp[order].tolist() == list(range(50, 79))


@pytest.mark.parametrize(
    ("scale", "clip"),
    [
        ("1.000,1.000;2.000;3.000", "-inf;inf,-0.500;0.500"),
        ("1.000,[1.0, 2.0, 3.0]", "[-inf, inf],[-0.5, 0.5]"),
        ("1.000,(1.0, 2.0, 3.0)", "[-inf, inf],(-0.5, 0.5)"),
    ],
)
def test_mjlabs_scales_clips_and_histories_are_applied_term_by_term(g1, tmp_path, scale, clip):
    changes = {
        "observation_names": "command,base_ang_vel",
        "observation_terms_scale": scale,
        "observation_terms_clip": clip,
        "observation_terms_history_length": "0.000,3.000",
    }
    _, steps = shown(g1, write_export(tmp_path / "a.onnx", g1, inputs=67, action_scale="0.5", **changes))
    past = [state.qvel[3:6].clip(-0.5, 0.5) * (1, 2, 3) for state, _, _ in steps]
    np.testing.assert_allclose(steps[0][2][58:], np.tile(past[0], 3), atol=1e-6)
    np.testing.assert_allclose(steps[3][2][58:], np.ravel(past[1:]), atol=1e-6)


@pytest.mark.parametrize("by_frame", [False, True])
def test_a_deploy_file_gives_histories_gains_in_the_sdks_order_and_command_limits(g1, tmp_path, by_frame):
    terms = {"base_ang_vel": term([0.2] * 3, 2), "velocity_commands": term(None, 2), "joint_pos_rel": term(None, 2)}
    ranges = {"lin_vel_x": [-0.5, 1], "lin_vel_y": [-0.3, 0.3], "ang_vel_z": [-0.2, 0.2], "heading": None}
    observations = {"use_gym_history": True} | terms if by_frame else terms
    folder = write_deploy(tmp_path, observations, 70, commands={"base_velocity": {"ranges": ranges}})
    policy, frames = walking_policy(str(folder), g1), []
    for state in moving(g1, 0)[1][:3]:
        policy.walk(state.qpos[None], state.qvel[None], np.array([[2.0, 0.1, -1.0]]))
        frames.append([0.2 * state.qvel[3:6], [1, 0.1, -0.2], state.joint_pos[ISAAC] - np.arange(29) / 100])
    parts = frames[1:] if by_frame else zip(*frames[1:], strict=True)
    np.testing.assert_allclose(
        policy.observation.rows[0], np.concatenate([x for part in parts for x in part]), atol=1e-6
    )
    assert policy.spec.joints.kp.tolist() == [100 + motor for motor in ISAAC]


@pytest.mark.parametrize(("motors", "while_standing"), [(ISAAC, 1), (range(29), 0)], ids=["isaac_lab", "mjlab"])
def test_the_gait_phase_runs_on_while_the_robot_stands(g1, tmp_path, motors, while_standing):
    policy = walking_policy(str(write_deploy(tmp_path, {"gait_phase": term(period=0.8)}, 2, motors)), g1)
    for state in moving(g1, 0)[1][:20]:
        moves = state.tick > 9
        policy.walk(state.qpos[None], state.qvel[None], np.array([[0.5 * moves, 0, 0]]))
        angle, size = math.tau * state.time / 0.8, moves or while_standing
        assert policy.observation.rows[0] == pytest.approx([size * math.sin(angle), size * math.cos(angle)], abs=1e-6)


def test_the_phase_of_an_export_takes_the_usual_period_unless_a_spec_lies_beside_it(g1, tmp_path):
    path = write_export(tmp_path / "a.onnx", g1, inputs=2, observation_names="phase", anchor_body_name=None)
    path.with_suffix(".yaml").write_text("observations: those of some other program")
    usual = load_spec(path, g1)
    assert (usual.gait_period, usual.stand_below) == (0.6, 0.1) and "taken as 0.6 s" in usual.notes[-1]
    path.with_suffix(".yaml").write_text('observation: {gait_phase: 1}\ngains: {"*": [40, 2]}\ngait_period: 0.9')
    assert load_spec(path, g1).gait_period == 0.9


def test_a_network_that_holds_its_clip_is_read_by_its_metadata_beside_a_deploy_file(g1, tmp_path):
    write_export(write_deploy(tmp_path, {"base_ang_vel": term()}, 3) / "exported/policy.onnx", g1)
    assert Policy(load_spec(tmp_path, g1), g1).spec.joints.kp.tolist() == list(range(50, 79))


def test_on_the_legs_alone_a_walking_policy_sees_its_arms_in_their_default_pose(g1, tmp_path):
    legs = LegPolicy(g1, str(write_deploy(tmp_path, {"joint_pos_rel": term()}, 29, range(29))))
    for state in moving(g1, 0)[1][:3]:
        legs.step(state.qpos[None], state.qvel[None], np.zeros((1, 3)))
    assert legs.policy.observation.rows[0, :15].all() and not legs.policy.observation.rows[0, 15:].any()


def test_23_unnamed_joints_in_a_policys_folder_are_not_taken_for_gmts(tmp_path):
    folder = write_deploy(tmp_path / "policy", MIMIC, 124, UNITREE_23)
    np.savetxt(folder / "params/motion.csv", np.tile([0, 0, 0.8, 0, 0, 0, 1] + [0] * 23, (9, 1)), delimiter=",")
    for dataset in (folder, folder / "params/motion.csv"):
        with pytest.raises(reenact.InputError, match="--joint-layout: unitree-23 for .* unitree-23-isaac"):
            reenact.open_dataset(dataset, quat_order="xyzw")[0]
        episode = reenact.open_dataset(dataset, quat_order="xyzw", joint_layout="unitree-23")[0]
        assert "left_wrist_roll_joint" in episode.joint_names


def test_a_policy_may_drive_and_see_only_some_joints_within_limits(g1, tmp_path):
    terms = {"motion_joint_pos": term(), "joint_pos": term(asset_cfg={"joint_ids": [9, 0]}), "last_action": term()}
    action = {"joint_ids": [0, 9], "offset": [5.0, 0.0], "clip": [[-1, 1], [-9, 9]]}
    reference, [(state, command, seen)] = shown(g1, write_deploy(tmp_path, terms, 33, action=action), ticks=1)
    assert seen[29:31] == pytest.approx(state.joint_pos[[3, 0]])
    assert command.position[[0, 3]] == pytest.approx([1, 0.25 * (seen @ matrix(33, 2))[1]], abs=1e-6)
    assert np.array_equal(np.delete(command.position, [0, 3]), np.delete(reference.joint_pos[0], [0, 3]))


@pytest.mark.parametrize("motors", [UNITREE_23, range(23)], ids=["with gaps", "without"])
def test_a_policy_for_the_23_joint_g1_leaves_the_other_joints_on_the_reference(g1, tmp_path, motors):
    reference, [(state, command, seen)] = shown(
        g1, write_deploy(tmp_path, MIMIC | {"motion_command": term()}, 124, motors), ticks=1
    )
    np.testing.assert_allclose(seen[55:78], state.joint_pos[UNITREE_23] - np.arange(23) / 100, atol=1e-6)
    assert command.kp[UNITREE_23].tolist() == [100 + motor for motor in motors]
    assert np.array_equal(np.delete(command.position, UNITREE_23), np.delete(reference.joint_pos[0], UNITREE_23))


def test_a_folder_is_found_by_any_of_its_parts_and_its_external_weights_are_hashed(g1, tmp_path):
    folder = write_deploy(tmp_path / "velocity/v0", MIMIC, 154, external=True)
    deploy = folder / "params/deploy.yaml"
    tagged = "    joint_ids: !!python/object/apply:builtins.slice [null, null, null]\nobservations:"
    deploy.write_text(deploy.read_text().replace("observations:", tagged))
    for path in (
        folder.parent,
        folder,
        folder / "params",
        deploy,
        folder / "exported",
        folder / "exported/policy.onnx",
    ):
        weights = Policy(load_spec(path, g1), g1).info("tracker").weights
        assert sorted(weights) == ["deploy.yaml", "policy.onnx", "policy.onnx.data"]
    shutil.copytree(folder, folder.with_name("v1"))
    with pytest.raises(InputError, match="several policies.*v0.*v1"):
        load_spec(folder.parent, g1)
    (folder / "exported/policy.onnx.data").unlink()
    with pytest.raises(InputError, match="policy.onnx.data, which is missing"):
        Policy(load_spec(folder, g1), g1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"observations": MIMIC | {"height_scan": term()}}, "'height_scan'.*Valid: base_ang_vel"),
        ({"observations": {"obs": MIMIC, "more": MIMIC}}, "several observation groups"),
        ({"observations": MIMIC | {"last_action": term([1.0] * 12)}}, "29 values, but 12 scales"),
        ({"observations": MIMIC | {"last_action": term(None, 2)}}, "takes 154 inputs.*add up to 183"),
        ({"observations": MIMIC | {"last_action": term(None, 10**6)}}, "the limit is 100"),
        ({"step_dt": 0.01}, "trained at 100 Hz"),
        ({"joint_ids_map": list(range(12))}, "numbers 12 motors"),
        ({"stiffness": [1.0] * 12}, "stiffness has 12 values"),
        ({"damping": [float("nan")] * 29}, "not finite"),
        ({"actions": {"JointVelocityAction": {}}}, "'JointVelocityAction'"),
    ],
)
def test_a_deploy_file_that_cannot_be_followed_says_why(g1, tmp_path, changes, words):
    folder = write_deploy(tmp_path, **{"observations": MIMIC, "inputs": 154} | changes)
    with pytest.raises(InputError, match=words):
        Policy(load_spec(folder, g1), g1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"observation_names": "command,height_scan"}, "'height_scan'.*Valid: .*joint_vel"),
        ({"joint_stiffness": None}, "lacks 'joint_stiffness'"),
        ({"joint_stiffness": "0.000"}, "zero for all joints"),
        ({"action_scale": "0.5,0.5"}, "each of its 29 joints"),
        ({"anchor_body_name": "trunk"}, "'trunk'"),
        ({"observation_names": None}, "does not say what its policy observes.*a.yaml"),
    ],
)
def test_an_export_that_cannot_be_followed_says_why(g1, tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        Policy(load_spec(write_export(tmp_path / "a.onnx", g1, **changes), g1), g1)


def test_a_state_with_no_output_and_python_in_a_deploy_file_are_refused(g1, tmp_path):
    folder = write_deploy(tmp_path, MIMIC, 154)
    write_network(folder / "exported/policy.onnx", 154, more_inputs=["h_in"])
    with pytest.raises(InputError, match="obs, h_in.*h_out for h_in"):
        Policy(load_spec(folder, g1), g1)
    with (folder / "params/deploy.yaml").open("a") as file:
        file.write(f"more: !!python/object/apply:os.mkdir [{tmp_path / 'ran'}]\n")
    with pytest.raises(InputError, match="not valid YAML"):
        load_spec(folder, g1)
    assert not (tmp_path / "ran").exists()


JUNK = [None, -1, 0, 1e300, "x", [], [[]], [None], [1e9], {}, {"a": 1}, True]


def key_paths(node, above=()):
    for key, value in node.items() if isinstance(node, dict) else ():
        yield (*above, key)
        yield from key_paths(value, (*above, key))


@pytest.mark.parametrize(
    "junk", [each if each == 1e300 else pytest.param(each, marks=pytest.mark.slow) for each in JUNK]
)
def test_a_deploy_file_with_junk_under_any_key_runs_or_is_refused(g1, tmp_path, junk):
    file = write_deploy(tmp_path, MIMIC, 154) / "params/deploy.yaml"
    sound = file.read_text()
    for *above, key in key_paths(yaml.safe_load(sound)):
        content = yaml.safe_load(sound)
        functools.reduce(dict.get, above, content)[key] = junk
        file.write_text(yaml.safe_dump(content, sort_keys=False))
        with contextlib.suppress(InputError):
            assert np.isfinite(shown(g1, file.parents[1], ticks=1)[1][0][1].position).all(), (above, key)


def test_a_spec_yaml_beside_any_network_says_what_it_is_shown(g1, tmp_path):
    write_network(tmp_path / "mine.onnx", 10, 2)
    (tmp_path / "mine.yaml").write_text(
        """
        joints: [right_knee_joint, left_knee_joint]
        default_pose: {"*_knee_*": 0.5}
        gains: {"*": [80, 2]}
        effort_limit: {"right_*": 60}
        history_start: zeros
        observation:
          motion_joint_pos: {ahead: [0, 100]}
          constant: {values: [7, 8]}
          dof_pos: {scale: {"*": 1, "left_*": 2}, history: 2}
        """.replace("\n        ", "\n")
    )
    for path in ("mine.onnx", "mine.yaml"):
        reference, [(state, command, seen)] = shown(g1, tmp_path / path, ticks=1)
        knees = (state.joint_pos[[9, 3]] - 0.5) * (1, 2)
        assert seen == pytest.approx(np.r_[reference.joint_pos[[0, -1]][:, [9, 3]].ravel(), 7, 8, 0, 0, knees])
        assert command.kp[[9, 3]].tolist() == [80, 80]
    assert load_spec(tmp_path / "mine.yaml", g1).joints.actuation.effort_limit == {"right_knee_joint": 60}


def test_every_term_gives_a_batch_the_same_bits_as_each_robot_alone(g1):
    spec = load_spec(g1.policy("tracker"), g1)
    terms = tuple(TermSpec(name, 0.5, (-0.9, 0.9)) for name in TERMS if name not in ("constant", "token", "smpl_pose"))
    spec = type(spec)(**vars(spec) | {"observation": (Block.history(*terms, length=2),)})
    cases = [moving(g1, seed, 5 + seed) for seed in range(3)]

    def packed(chosen):
        observation, now = Observation(spec, g1, len(chosen)), Inputs(g1, len(chosen), 29)
        observation.follow([reference for reference, _ in chosen])
        for tick in range(4):
            now.sense(*(np.array([getattr(states[tick], key) for _, states in chosen]) for key in ("qpos", "qvel")))
            now.frames = np.full(len(chosen), tick)
            rows = observation.fill(now)
        return rows

    assert packed(cases).tobytes() == np.concatenate([packed([case]) for case in cases]).tobytes()


def test_the_manual_lists_every_term():
    page = (share_dir() / "docs/guides/policies.md").read_text()
    assert [name for name in TERMS if f"`{name}`" not in page] == []


def test_the_spin_kick_plays_under_its_own_policy_with_its_final_hold(samples, tmp_path):
    [folder] = reenact.replay(samples / "policies/mjlab_spinkick.onnx", out=tmp_path)
    report = report_of(folder)
    assert (report["controller"], report["success"], report["frames"]) == ("tracker", True, 232)
    assert "weights/mjlab_spinkick.onnx" in report["inputs"]
    assert report["tracking"]["joint_error_mean_rad"] == pytest.approx(0.133, rel=0.1)


def test_unitrees_dance_plays_from_its_folder_alone(samples, tmp_path):
    [folder] = reenact.replay(samples / "policies/unitree_rl_lab_dance", out=tmp_path)
    report = json.loads((folder / "report.json").read_text())
    assert report["success"] and report["frames"] / 50 == pytest.approx(29, abs=0.2)
    assert report["tracking"]["joint_error_mean_rad"] == pytest.approx(0.059, rel=0.1)
    with pytest.raises(InputError, match="no motion.*view --drive"):
        reenact.replay(samples / "policies/unitree_rl_lab_walk", out=tmp_path / "walk")


@pytest.mark.parametrize(
    ("others", "remedy"),
    [((), r"convert it(?s:.*)jit.load\('.*policy.pt'(?s:.*)policy.onnx"), (["policy.onnx"], "Give .*onnx")],
)
def test_torchscript_is_named_before_a_spec_is_asked_for(tmp_path, g1, others, remedy):
    with zipfile.ZipFile(tmp_path / "policy.pt", "w") as archive:
        for name in ("data.pkl", "constants.pkl", "code/__torch__.py"):
            archive.writestr(f"policy/{name}", "")
    for name in others:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"is TorchScript.*{remedy}"):
        load_spec(tmp_path / "policy.pt", g1)


def test_a_policy_that_expects_stronger_motors_gets_the_models_and_is_told(g1, tmp_path):
    twist2 = (config_dir() / "policies/twist2.yaml").read_text()
    spec = tmp_path / "strong.yaml"
    spec.write_text(twist2.partition("effort_limit:")[0] + "effort_limit: {left_knee_joint: 500, right_knee_joint: 60}")
    [folder] = reenact.replay("sample:box_lift", policy=spec, duration=0.2, out=tmp_path / "run")
    header = reenact.Trace(folder).header
    limits = [header.scene.physics_model().actuator(f"{side}_knee_joint").forcerange[1] for side in ("left", "right")]
    assert limits == [139, 60]
    assert any(
        "stronger motors" in note and note.endswith("left_knee_joint 139 instead of 500.") for note in header.notes
    )
