"""`reenact fit`, against an arm that MuJoCo simulates here with known parameters."""

import json

import mujoco
import numpy as np
import pytest
import yaml
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import reenact
from support.arms import swings, write_dataset
from support.commands import succeed

JOINTS, RATE, DELAY_STEPS = ("shoulder", "elbow"), 50, 8
KP, DAMPING, FRICTION, OFFSET = np.array([[30.0, 12.0], [2.0, 0.6], [0.15, 0.05], [0.02, -0.03]])
ARM = """
<mujoco>
  <option timestep="0.005" integrator="implicitfast"/>
  <default><joint axis="0 1 0" armature="0.02"/><geom type="capsule" size="0.02"/></default>
  <worldbody><body name="base" pos="0 0 {height}">
    <body name="upper"><joint name="shoulder"/><geom fromto="0 0 0 0.25 0 0" mass="0.8"/>
      <body name="lower" pos="0.25 0 0"><joint name="elbow"/><geom fromto="0 0 0 0.25 0 0" mass="0.4"/></body>
  </body></body></worldbody>
  <actuator><position joint="shoulder" kp="200" kv="8"/><position joint="elbow" kp="200" kv="4"/></actuator>
</mujoco>"""
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"


def recording(seconds):
    """The commands and the states (T, 2) of the real arm, whose servos get each command 40 ms late."""
    model = mujoco.MjModel.from_xml_string(ARM.format(height=0.6))
    model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = KP, -KP, 0
    model.dof_damping, model.dof_frictionloss = DAMPING, FRICTION
    data, time = mujoco.MjData(model), np.arange(seconds * RATE + 1)[:, None] / RATE
    commands, states = 0.6 * np.sin(time * (1.3, 2.1)) + 0.1 * np.sin(time * (9, 13)), []
    for step in range(4 * seconds * RATE):
        states += [data.qpos.copy()] * (step % 4 == 0)
        data.ctrl = commands[max(0, step - DELAY_STEPS) // 4 :][:2].mean(axis=0) + OFFSET
        mujoco.mj_step(model, data)
    return commands[:-1], np.array(states)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, store = tmp_path_factory.mktemp("fit"), get_typestore(Stores.ROS2_JAZZY)
    (folder / "arm.xml").write_text(ARM.format(height=0.6))
    fields = "std_msgs/Header header\nstring[] joint_names\ntrajectory_msgs/JointTrajectoryPoint reference"
    store.register(get_types_from_msg(fields, CONTROLLER_STATE))
    kinds, none = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}, np.empty(0)
    with Writer(folder / "bag", version=9) as bag:
        topics = dict.fromkeys(("/joint_states", "/commands"), "sensor_msgs/msg/JointState")
        links = [bag.add_connection(*each, typestore=store) for each in (topics | {"/aim": CONTROLLER_STATE}).items()]
        for row, (command, state) in enumerate(zip(*recording(9), strict=True)):
            header = kinds["Header"](kinds["Time"](*divmod(time := 10**18 + row * 10**9 // RATE, 10**9)), "")
            messages = [kinds["JointState"](header, list(JOINTS), each, none, none) for each in (state, command)]
            aim = kinds["JointTrajectoryPoint"](command, none, none, none, kinds["Duration"](0, 0))
            messages.append(store.types[CONTROLLER_STATE](header, list(JOINTS), aim))
            for link, message in zip(links, messages, strict=True):
                bag.write(link, time, store.serialize_cdr(message, link.msgtype))
    return folder


@pytest.fixture(scope="module")
def fitted(lab):
    return reenact.fit(lab / "bag", robot=lab / "arm.xml", command_topic="/commands", out=lab / "robots/mine.yaml")


def test_the_fit_finds_known_parameters(fitted):
    servos = yaml.safe_load(fitted.robot.read_text())["servos"]
    found = {key: np.array([servos["joints"][name][key] for name in JOINTS]) for key in servos["joints"]["elbow"]}
    assert np.allclose(found["kp"], KP, rtol=0.05)
    assert np.allclose(found["kd"] + found["damping"], DAMPING, rtol=0.05)
    assert np.allclose(found["friction"], FRICTION, rtol=0.1)
    assert np.allclose(found["offset"], OFFSET, atol=0.003)
    assert servos["delay"] == pytest.approx(0.04, abs=0.002)
    assert servos["gravity_compensation"] < 0.05
    assert fitted.after.mean < 0.001 < 0.05 < fitted.before.mean
    assert fitted.plot.stat().st_size


def test_what_a_motor_that_never_saturates_cannot_tell_apart_is_named(fitted):
    assert "shoulder" in set(fitted.undetermined["kd"]) & set(fitted.undetermined["damping"])
    assert not {"kp", "offset", "delay"} & fitted.undetermined.keys()


def test_a_replay_with_the_file_has_the_gap_and_the_plain_commands_and_verifies(lab, fitted):
    flags = {"source": "action", "command_topic": "/aim", "controller": "pd"}
    [folder] = reenact.replay(lab / "bag", robot=fitted.robot, out=lab / "run", **flags)
    assert json.loads((folder / "report.json").read_text())["real_gap"]["mean_rad"] < 0.001
    commands, sent = recording(9)[0], [each.action.position for each in reenact.Trace(folder).commands()]
    assert np.allclose(sent, (commands[:-1] + commands[1:]) / 2)
    assert reenact.verify(folder) == len(commands)


def test_the_base_is_raised_until_the_recorded_poses_clear_the_table(lab):
    shoulder, elbow = recording(9)[1][:300].T
    lowest = 0.25 * (np.sin(shoulder) + np.sin(shoulder + elbow).clip(0)).max() + 0.02
    (lab / "low.xml").write_text(ARM.format(height=lowest - 0.03))
    fit = reenact.fit(lab / "bag", robot=lab / "low.xml", command_topic="/commands", out=lab / "low.yaml")
    assert fit.raised_m == pytest.approx(0.03, abs=0.002)
    assert reenact.load_robot(fit.robot).model.body("base").pos[2] == pytest.approx(lowest, abs=0.002)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"command_topic": None}, "--command-topic"),
        ({"command_topic": "/other"}, "/commands, /aim. Choose one with --command-topic"),
        ({"out": "robots/mine.yaml"}, "never overwritten"),
        ({"out": "mine.txt"}, "must end in .yaml"),
        ({"duration": 0.5}, "under 1 s"),
        ({"held_out": "0"}, "Keep the two apart"),
    ],
)
def test_bad_input_is_refused(lab, fitted, flags, words, monkeypatch):
    monkeypatch.chdir(lab)
    with pytest.raises(reenact.InputError, match=words):
        reenact.fit("bag", **{"robot": "arm.xml", "command_topic": "/commands", "out": "new.yaml"} | flags)


@pytest.mark.parametrize("lead", [0, 1])
def test_an_action_that_is_copied_from_the_state_is_refused(lab, tmp_path, lead):
    state = swings(frames=120)
    episode = {"observation.state": state, "action": state[(np.arange(120) + lead).clip(max=119)]}
    dataset = write_dataset(tmp_path / "taught", episode, episode, names=list(JOINTS))
    with pytest.raises(reenact.InputError, match="action is a copy of the recorded state"):
        reenact.fit(dataset, robot=lab / "arm.xml", out=tmp_path / "mine.yaml")


def test_a_file_keeps_the_keys_of_the_robot_that_it_extends(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: so101\nlimits: {wrist_roll: [-1, 1]}")
    robot = reenact.load_robot(tmp_path / "mine.yaml")
    assert robot.limits[robot.index(["wrist_roll", "shoulder_pan"])].tolist() == [[-1, 1], [-2.1, 2.1]]
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    with pytest.raises(reenact.InputError, match="extends itself"):
        reenact.load_robot(tmp_path / "loop.yaml")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "mean", "p99"), [("normalised", 0.009, 0.05), ("bimanual_degrees", 0.012, 0.08)])
def test_a_real_so101_is_predicted_on_episodes_that_were_held_out(samples, tmp_path, name, mean, p99):
    succeed("fit", samples / f"arms/so101_{name}", "--out", tmp_path / "mine.yaml")
    [after] = [line.split()[2:] for line in (tmp_path / "mine.yaml").read_text().splitlines() if "  after " in line]
    assert float(after[0]) < mean
    assert float(after[1]) < p99
