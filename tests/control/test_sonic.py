"""Expected values follow the definitions in NVIDIA's g1_deploy_onnx_ref.cpp, worked out with SciPy and MuJoCo."""

import dataclasses
import importlib
import sys
import types

import mujoco
import numpy as np
import onnxruntime
import pytest
import yaml
from scipy.spatial.transform import Rotation

import reenact
from reenact.assets.store import is_available
from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.controller import Sonic
from reenact.control.sonic.joints import sonic_joints
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.rebatch import batched_folder
from reenact.control.sonic.weights import CONFIG
from reenact.data import State
from reenact.data.parts import Tokens
from reenact.errors import InputError, ReenactError
from reenact.files import sha256_of
from reenact.robots import load_robot
from reenact.settings import ControlSettings
from support.commands import assert_refused, report_of, succeed
from support.commands import reenact as command
from support.models import resting, run
from support.policies import ISAAC
from support.simple import write_simple
from support.sonic import INPUTS, STARTS, observation_config, write_sonic
from support.states import FRAMES, moving, rotation
from support.upstream import unpacked

WRISTS = [19, 26, 20, 27, 21, 28]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return {version: write_sonic(tmp_path_factory.mktemp(version), version) for version in INPUTS}


def heading(turn):
    ahead = turn.apply([1, 0, 0])
    return Rotation.from_euler("z", np.arctan2(ahead[1], ahead[0]))


def expected_term(name, g1, reference, first, state):
    stem, _, window = name.partition("frame_step")
    stem, count = stem.rsplit("_", 1) if window else (stem, 1)
    rows = np.minimum(state.tick + np.arange(int(count)) * int(window or 1), FRAMES - 1)
    if stem.startswith("motion_joint"):
        series = reference.joint_pos if "positions" in stem else reference.joint_vel
        return series[rows][:, list(range(12)) if "lowerbody" in stem else WRISTS if "wrists" in stem else ISAAC]
    if "anchor" in stem:
        delta = heading(rotation(first.root_pose)) * heading(rotation(reference.root_pose[0])).inv()
        base = heading(rotation(state.root_pose)) if "heading" in stem else rotation(state.root_pose)
        matrices = [(base.inv() * delta * rotation(reference.root_pose[row])).as_matrix() for row in rows]
        return [[m[0, 0], m[0, 1], m[1, 0], m[1, 1], m[2, 0], m[2, 1]] for m in matrices]
    if stem == "smpl_joints":
        return reference.tracks["smpl_joint"][rows]
    data = mujoco.MjData(g1.model)
    data.qpos = np.r_[reference.root_pose[state.tick], reference.joint_pos[state.tick]]
    mujoco.mj_kinematics(g1.model, data)
    to_pelvis, points = rotation(data.qpos[:7]).inv(), []
    offsets = [(0.18, -0.025, 0), (0.18, 0.025, 0), (0, 0, 0.35)]
    for link, offset in zip(["left_wrist_yaw_link", "right_wrist_yaw_link", "torso_link"], offsets, strict=True):
        turn = Rotation.from_quat(data.body(link).xquat, scalar_first=True)
        place = to_pelvis.apply(data.body(link).xpos + turn.apply(offset) - data.qpos[:3])
        points.append((to_pelvis * turn).as_quat(scalar_first=True) if "orn" in stem else place)
    return points


@pytest.mark.parametrize("version", INPUTS)
@pytest.mark.parametrize("mode", ["g1", "teleop", "smpl"])
def test_every_encoder_term_is_as_upstream_defines_it(g1, weights, version, mode):
    sonic = Sonic(g1, ControlSettings.of(policy=str(weights[version]), sonic_mode=mode))
    reference, states = moving(g1, 1)
    sonic.reset(reference, states[0])
    number = ["g1", "teleop", "smpl"].index(mode)
    required = observation_config(version)["encoder"]["encoder_modes"][number]["required_observations"]
    for state in (states[0], states[7], states[40]):
        sonic.step(state)
        [row] = sonic.batch.encoder_input.rows
        assert len(row) == INPUTS[version] and list(row[:4]) == [number, 0, 0, 0]
        starts = STARTS[version]
        for name, values in list(zip(starts, np.split(row, [*starts.values()][1:]), strict=True))[1:]:
            expected = np.ravel(expected_term(name, g1, reference, states[0], state)) if name in required else 0
            np.testing.assert_allclose(values, expected, atol=1e-6, err_msg=name)


def test_the_decoder_sees_the_past_oldest_first_padded_as_nvidia_pads_it(g1, weights):
    sonic = Sonic(g1, ControlSettings.of(policy=str(weights["v1_1"])))
    reference, states = moving(g1, 2)
    sonic.reset(reference, states[0])
    past, action = [[np.zeros(3), *np.zeros((3, 29)), [0, 0, 1]]] * 9, np.zeros(29)
    for state in states[:25]:
        gravity = rotation(state.root_pose).inv().apply([0, 0, -1])
        past.append([state.qvel[3:6], (state.qpos[7:] - g1.home)[ISAAC], state.qvel[6:][ISAAC], action, gravity])
        token = sonic.step(state).signals["token"]
        expected = np.concatenate([token, *(frame[term] for term in range(5) for frame in past[-10:])])
        np.testing.assert_allclose(sonic.batch.decoder.observation.rows[0], expected, atol=1e-6)
        action = sonic.batch.inputs.action[0].copy()


def test_gains_and_scales_are_the_published_ones():
    body = sonic_joints()
    published = {  # kp, kd, action scale, effort
        "left_hip_pitch_joint": (99.0984, 6.3088, 0.35066, 139),
        "waist_yaw_joint": (40.1792, 2.5579, 0.54755, 88),
        "right_ankle_roll_joint": (28.5012, 1.8144, 0.43858, 50),
        "left_elbow_joint": (14.2506, 0.9072, 0.43858, 25),
        "right_wrist_yaw_joint": (16.7783, 1.0681, 0.07450, 5),
    }
    for name, figures in published.items():
        place = body.names.index(name)
        ours = body.kp[place], body.kd[place], body.action_scale[place], body.actuation.effort_limit[name]
        assert ours == pytest.approx(figures, rel=1e-4)


def test_the_decoders_input_and_targets_equal_lerobots(g1, weights, monkeypatch):
    root = unpacked("lerobot") / "lerobot"
    # Only its SONIC loop is loaded: the packages around it would import torch.
    for name in ("", ".robots", ".robots.unitree_g1", ".controllers", ".controllers.unitree_g1"):
        package = types.ModuleType(f"lerobot{name}")
        package.__path__, package.RobotController = [str(root.joinpath(*name.split(".")))], object
        monkeypatch.setitem(sys.modules, package.__name__, package)
    loop = importlib.import_module("lerobot.controllers.unitree_g1.sonic_whole_body")
    sonic = Sonic(g1, ControlSettings.of(policy=str(weights["v1_1"])))
    inputs, scale = [], np.empty(29)
    scale[ISAAC] = sonic_joints().action_scale

    def decode(_, feed):
        inputs.append(feed["obs_dict"][0])
        return [sonic.batch.inputs.action]

    session = types.SimpleNamespace(run=decode, get_inputs=lambda: [types.SimpleNamespace(name="obs_dict")])
    monkeypatch.setattr(loop, "load_policy", lambda **_: (session, None, None, g1.home, scale, np.zeros(64)))
    theirs = loop.SonicWholeBodyController()
    reference, states = moving(g1, 3, 110)
    reference = dataclasses.replace(reference, tokens=Tokens(np.random.default_rng(4).uniform(-1, 1, (110, 64))))
    sonic.reset(reference, states[0])
    for state, token in zip(states, reference.tokens.values, strict=True):
        ours = sonic.step(state)
        low = types.SimpleNamespace(
            motor_state=[
                types.SimpleNamespace(q=q, dq=dq) for q, dq in zip(state.qpos[7:], state.qvel[6:], strict=True)
            ],
            imu_state=types.SimpleNamespace(quaternion=state.qpos[3:7], gyroscope=state.qvel[3:6]),
        )
        targets = theirs.run_step({f"motion_token.{i}.pos": value for i, value in enumerate(token)}, low)
        np.testing.assert_allclose(ours.position, list(targets.values()), atol=1e-6)
        if state.tick >= 9:
            np.testing.assert_allclose(sonic.batch.decoder.observation.rows[0], inputs[-1], atol=1e-6)


def test_fingers_between_the_arms_shift_no_joint(g1, weights):
    settings = ControlSettings.of(policy=str(weights["v1_1"]))
    handed = load_robot("g1", "dex3")
    body = handed.index(g1.joint_names)
    reference, [state, *_] = moving(handed, 5)
    bare = dataclasses.replace(
        reference, joint_pos=reference.joint_pos[:, body], joint_vel=reference.joint_vel[:, body]
    )
    bare_state = State(
        0,
        0,
        0,
        0,
        np.r_[state.root_pose, state.joint_pos[body]],
        np.r_[state.root_vel, state.joint_vel[body]],
        g1.layout,
    )
    targets = []
    for robot, motion, first in ((handed, reference, state), (g1, bare, bare_state)):
        sonic = Sonic(robot, settings)
        sonic.reset(motion, first)
        targets.append(sonic.step(first).position)
    assert np.array_equal(targets[0][body], targets[1])
    # dex3_hands.hpp keeps a finger's target within 0.25 rad of where the finger is.
    lead = np.delete(reference.joint_pos[1] - state.joint_pos, body)
    assert np.abs(lead).max() > 0.25 > np.abs(lead).min()
    np.testing.assert_allclose(np.delete(targets[0] - state.joint_pos, body), lead.clip(-0.25, 0.25))


def test_the_traced_graphs_fail_on_a_batch_and_the_rewritten_ones_agree_row_by_row(weights, tmp_path, monkeypatch):
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path))
    folder = succeed("sonic-batch", weights["release"]).stdout.splitlines()[0]
    assert str(batched_folder(weights["release"])) == folder
    single, batched = SonicModel(weights["release"]), SonicModel(batched_folder(weights["release"]))
    rows = np.random.default_rng(6).normal(size=(5, 1762)).astype(np.float32)
    rows[:, 0] = [2, 0, 1, 1, 2]
    with pytest.raises(Exception, match="invalid dimensions"):
        single.encoder.act(rows)
    tokens = batched.encoder.act(rows)
    assert np.abs(tokens).max(axis=1).min() > 0.5
    np.testing.assert_allclose(tokens, [single.encoder.act(row[None])[0] for row in rows], atol=1e-5)


@pytest.mark.parametrize("mode", ["g1", "teleop", "smpl"])
def test_a_batch_packs_the_same_bits_as_each_robot_alone(g1, weights, mode):
    model = SonicModel(weights["v1_1"])
    for name, size in (("encoder", 64), ("decoder", 29)):  # So that only the packing can differ.
        halving = dataclasses.replace(getattr(model, name), act=lambda rows, size=size: rows[:, 4 : 4 + size] / 2)
        setattr(model, name, halving)
    cases = [moving(g1, seed, 20 + seed) for seed in range(17)]

    def packed(chosen):
        batch, rows = SonicBatch(model, mode, g1, len(chosen)), []
        batch.follow([reference for reference, _ in chosen])
        batch.reset(np.array([states[0].qpos[3:7] for _, states in chosen]))
        for tick in range(20):
            qpos, qvel = (np.array([getattr(states[tick], name) for _, states in chosen]) for name in ("qpos", "qvel"))
            batch.step(qpos, qvel, np.full(len(chosen), tick))
            rows.append(np.c_[batch.encoder_input.rows, batch.decoder.observation.rows])
        return np.array(rows)

    # So many that their history is copied in stretches, where one robot's is gathered value by value.
    assert packed(cases * 8).tobytes() == np.concatenate([packed([case]) for case in cases] * 8, axis=1).tobytes()


def test_a_model_that_thrashes_when_standing_is_stopped_with_the_likely_causes(g1, tmp_path):
    with pytest.raises(ReenactError, match="standing check.*joint order.*6D"):
        Sonic(g1, ControlSettings.of(policy=str(write_sonic(tmp_path, gain=100))))


def test_the_standing_check_only_warns_where_its_bound_is_not_known(g1, tmp_path):
    sonic = Sonic(g1, ControlSettings.of(policy=str(write_sonic(tmp_path, "low_latency", gain=100))))
    assert any(note.startswith("Warning") and "standing" in note for note in sonic.info_for(resting(g1, 1)).notes)


def test_tokens_start_with_a_full_upright_history(g1, weights):
    sonic, (reference, states) = Sonic(g1, ControlSettings.of(policy=str(weights["release"]))), moving(g1, 2)
    reference = dataclasses.replace(reference, tokens=Tokens(np.zeros((FRAMES, 64))))
    sonic.reset(reference, states[0])
    sonic.step(states[0])
    [row] = sonic.batch.decoder.observation.rows
    gravity = rotation(states[0].root_pose).inv().apply([0, 0, -1])
    np.testing.assert_allclose(row[-30:], np.tile(gravity, 10), atol=1e-6)
    np.testing.assert_allclose(row[94:384], np.tile((states[0].qpos[7:] - g1.home)[ISAAC], 10), atol=1e-6)


def test_simples_tokens_go_to_the_release_model_and_any_other_is_warned_of(weights, tmp_path, monkeypatch):
    monkeypatch.setattr("reenact.control.sonic.weights.fetch", lambda name: weights[name.removeprefix("sonic-")])
    dataset = write_simple(tmp_path / "data")
    for policy, model in ((None, "release"), ("v1_1", "v1_1"), (weights["low_latency"], "low_latency")):
        [folder] = reenact.replay(dataset, policy=policy, duration=0.1, out=tmp_path / model)
        report = report_of(folder)
        assert report["token_model"] == reenact.Trace(folder).header.controller.token_model == model
        assert report["inputs"]["weights/observation_config.yaml"] == sha256_of(weights[model] / CONFIG)
        assert any(note.startswith("Warning") and "release" in note for note in report["notes"]) == bool(policy)


@pytest.mark.parametrize(
    ("term", "message"), [("motion_feet_5frame_step1", "'motion_feet_5frame_step1'"), ("smpl_pose", "1751 values")]
)
def test_a_configuration_that_does_not_fit_is_refused(g1, tmp_path, term, message):
    config = observation_config("v1_1")
    config["encoder"]["encoder_observations"].append({"name": term})
    (write_sonic(tmp_path) / "observation_config.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(InputError, match=message):
        Sonic(g1, ControlSettings.of(policy=str(tmp_path)))


def test_cuda_that_cannot_be_had_is_an_error(weights, tmp_path):
    arguments = ("--controller", "sonic", "--policy", weights["v1_1"], "--device", "cuda", "--out", tmp_path)
    result = command("replay", "sample:box_lift", *arguments, env={"CUDA_VISIBLE_DEVICES": ""})
    assert_refused(result.returncode, result.stderr, "CUDA")


@pytest.mark.skipif(
    "CUDAExecutionProvider" not in onnxruntime.get_available_providers(), reason="needs a GPU and the cuda extra"
)
def test_cuda_gives_the_cpus_numbers_and_the_same_bits_in_each_run(tmp_path):
    folder = write_sonic(tmp_path / "weights", hidden=((512, 256), (1024, 512)))
    cpu, cuda = (SonicModel(batched_folder(folder), device).decoder for device in ("cpu", "cuda"))
    rows = np.empty((256, 994), np.float32)
    for seed in range(2):  # In the same array, as a policy fills it.
        rows[:] = np.random.default_rng(seed).normal(0, 1, rows.shape)
        expected = cpu.act(rows)
        assert np.linalg.norm(cuda.act(rows) - expected) < 1e-5 * np.linalg.norm(expected)
    for run_name in ("a", "b"):
        arguments = ("--controller", "sonic", "--policy", folder, "--device", "cuda", "--out", tmp_path / run_name)
        succeed("replay", "sample:box_lift", "--duration", 1, *arguments)
    first, second = (report_of(tmp_path / each / "episode_0") for each in "ab")
    assert first["frames"] > 10 and first["trace_digest"] == second["trace_digest"]


def test_without_any_weights_auto_says_so_and_a_named_sonic_is_never_swapped(tmp_path):
    (tmp_path / "cache/assets").mkdir(parents=True)
    for name in ("holosoma", "holosoma-policies"):
        (tmp_path / "cache/assets" / reenact.assets.fetch(name).name).symlink_to(reenact.assets.fetch(name))
    offline = {"REENACT_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    # A mirror whose TWIST2 is damaged, so that no download of it is tried.
    damaged = tmp_path / "mirror/amazon-far/TWIST2/assets/ckpts/twist2_1017_20k.onnx"
    damaged.parent.mkdir(parents=True)
    damaged.touch()
    offline["REENACT_ASSETS"] = str(tmp_path / "mirror")
    result = succeed("replay", "sample:box_lift", "--out", tmp_path / "auto", env=offline)
    assert len([line for line in result.stderr.splitlines() if "SONIC" in line and "TWIST2" in line]) == 1
    report = report_of(tmp_path / "auto/episode_0")
    assert (report["controller"], report["success"], report["inconclusive"]) == ("tracker", False, True)
    result = command("replay", "sample:box_lift", "--controller", "sonic", "--out", tmp_path / "named", env=offline)
    assert_refused(result.returncode, result.stderr, "nvidia/GEAR-SONIC", "--policy")


@pytest.fixture(scope="module")
def real_weights():
    if not is_available("sonic-v1_1"):
        pytest.skip("SONIC's weights (nvidia/GEAR-SONIC on Hugging Face) cannot be downloaded here")


def test_the_real_sonic_stands_for_ten_seconds(g1, real_weights):
    _, outcome = run(g1, resting(g1, 10, whole_body=True), controller="sonic")
    assert outcome.success and outcome.report["tracking"]["drift_max_m"] < 0.2


def test_the_real_sonic_tracks_the_sample_motions(samples, real_weights, tmp_path):
    for folder in reenact.replay(samples / "g1_motions", controller="sonic", episode="all", out=tmp_path):
        assert report_of(folder)["success"] and report_of(folder)["tracking"]["joint_error_mean_rad"] < 0.2
