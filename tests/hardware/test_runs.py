import json
import signal
import sys

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader

import reenact
from reenact.kinematics.forward import Kinematics
from reenact.wire.unitree import codec
from reenact.wire.unitree.link import Link
from support.commands import reenact as command
from support.commands import report_of, running, succeed, wait_until
from support.graph import PEERS
from support.policies import WITH_STATE_ESTIMATION, write_export
from support.rig import Lab
from support.upstream import unpacked

SLOW, REAL_TIME = pytest.mark.slow, pytest.mark.real_time
MOVE = ("--move", "--network", "lo", "--orientation", "relative-start")


@pytest.fixture(scope="module")
def rehearsed(samples, tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab")).measure_table()
    settings = {"robot": "piper", "controller": "pd", "rig": lab.rig, "duration": 2}
    return reenact.replay(samples / "handumi_derived", **settings, out=lab.folder / "pd")[0]


@pytest.fixture(scope="module")
def danced(tmp_path_factory):
    return reenact.replay("sample:dance", controller="tracker", duration=3, out=tmp_path_factory.mktemp("g1"))[0]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path).measure_table()


def refusals(lab, trace, *arguments):
    result = command("robot", trace, "--rig", lab.rig, *arguments, "--out", lab.folder / "real", env=lab.env)
    names = [line.split(":")[0].removeprefix("REFUSED  ") for line in result.stdout.splitlines() if "REFUSED" in line]
    assert result.returncode == bool(names), result.stdout + result.stderr
    assert not (lab.folder / "real").exists()
    return names


def test_a_dry_run_prints_the_checks_and_needs_no_robot(lab, rehearsed, graphs):
    arguments = (f"trace:={rehearsed}", f"rig:={lab.rig}", "orientation:=relative-start")
    output = graphs(*arguments, file="robot.launch.py").finish().output
    assert all(f"ok       {name}" in output for name in ("physics", "calibration", "position limits", "speed limits"))
    assert "Dry run" in output


def test_moving_needs_an_explicit_interface_and_orientation(lab, rehearsed):
    assert refusals(lab, rehearsed, "--move") == ["orientation", "network"]
    assert refusals(lab, rehearsed, "--orientation", "table-absolute") == ["orientation"]


@pytest.mark.parametrize("change", [{"verified": False}, {"scope": "simulation"}, {"note": "measured again"}])
def test_a_calibration_that_is_unverified_simulated_or_changed_is_refused(lab, rehearsed, change):
    assert refusals(lab.measure_table(**change), rehearsed, *MOVE) == ["calibration"]


def test_a_kinematic_or_failed_rehearsal_is_refused(lab, samples):
    [kinematic] = reenact.replay(
        samples / "handumi_derived", robot="piper", rig=lab.rig, duration=1, out=lab.folder / "a"
    )
    [fall] = reenact.replay("sample:box_lift", controller="tracker", out=lab.folder / "b")
    assert refusals(lab, kinematic, *MOVE) == ["physics"]
    assert "physics" in refusals(lab, fall, *MOVE)


@pytest.mark.parametrize("settings", [{"refine": "quick"}, {"perturb": "friction=0.1"}])
def test_a_refined_or_perturbed_rehearsal_is_refused(lab, settings):
    [run] = reenact.replay("sample:dance", controller="twist2", **settings, duration=0.3, out=lab.folder / "a")
    assert "physics" in refusals(lab, run)


def test_findings_are_refused_until_they_are_accepted_by_name(lab):
    [drifted] = reenact.replay("sample:dance", controller="twist2", duration=2, max_drift_m=0.001, out=lab.folder / "a")
    assert [finding["kind"] for finding in report_of(drifted)["findings"]] == ["drift"]
    assert refusals(lab, drifted) == refusals(lab, drifted, "--accept", "pose") == ["drift"]
    assert refusals(lab, drifted, "--accept", "pose,drift") == []
    assert "its own --max-drift-m 0.001" in command("robot", drifted, "--rig", lab.rig, env=lab.env).stdout
    result = command("robot", drifted, "--rig", lab.rig, "--accept", "fall", env=lab.env)
    assert result.returncode == 2 and "Valid: drift" in result.stderr


def test_a_policy_that_needs_to_know_its_place_is_refused(lab, g1):
    write_export(lab.folder / "a.onnx", g1, observation_names=WITH_STATE_ESTIMATION, inputs=160)
    [folder] = reenact.replay("sample:dance", policy=lab.folder / "a.onnx", duration=0.1, out=lab.folder / "a")
    assert "motion_ref_pos_b, imu_lin_vel" in command("robot", folder, "--rig", lab.rig, env=lab.env).stdout
    assert "physics" in refusals(lab, folder)


def test_the_hardwares_own_limits_hold(tmp_path, rehearsed, danced):
    narrow = Lab(tmp_path, limits={"velocity": 1, "acceleration": 9, "position": {"left_joint2": [0, 0.01]}})
    assert refusals(narrow.measure_table(), rehearsed, *MOVE) == ["position limits"]
    assert refusals(Lab(tmp_path, limits={"velocity": 0.01, "acceleration": 9}), danced, *MOVE) == ["speed limits"]


@pytest.mark.slow
def test_a_robot_that_does_not_answer_is_not_moved(lab, rehearsed, danced):
    assert refusals(lab, rehearsed, *MOVE) == ["actions", "state"]
    assert refusals(lab, danced, *MOVE) == ["state"]


@REAL_TIME
def test_arms_follow_a_slowed_trajectory_and_the_run_is_recorded_and_compared(tmp_path, rehearsed):
    lab = Lab(tmp_path, limits={"velocity": 3, "acceleration": 20}).measure_table()
    with lab.simulated("piper") as events:
        succeed("robot", rehearsed, *MOVE, "--rig", lab.rig, "--out", tmp_path / "real", env=lab.env)
    assert all(word in events.read_text() for word in ("arrived left", "arrived right", "grip left", "grip right"))
    trace = reenact.Trace(tmp_path / "real/episode_0")
    assert (trace.header.source, report_of(tmp_path / "real/episode_0")["success"]) == ("hardware", True)
    assert trace.header.settings["approach_seconds"] >= 2
    arrays, rehearsal = trace.arrays(), reenact.Trace(rehearsed)
    # The simulated robot publishes at 100 Hz on a clock of its own, so the measurements lie off the frames.
    assert (np.diff(arrays.time) > 0).all() and np.ptp(np.diff(arrays.time[1:])) > 1e-5
    robot = reenact.load_robot("piper")
    elbow, finger = robot.index(["left_joint3", "left_joint7"])
    holding = Kinematics(robot).holding_torque(rehearsal.reference().joint_pos[-1])
    assert arrays.effort[-1, elbow] == pytest.approx(holding[elbow], rel=0.2) and np.isnan(arrays.effort[-1, finger])
    with AnyReader([trace.file.parent]) as bag:
        *_, (link, _, data) = bag.messages([each for each in bag.connections if each.topic == "/joint_states"])
        assert bag.deserialize(data, link.msgtype).effort[elbow] in arrays.effort[:, elbow]
    assert max(np.abs(state.joint_vel).max() for state in trace.states()) < 3
    table = succeed("compare", rehearsed, trace.file, "--out", tmp_path / "compare.png").stdout
    assert float(table.splitlines()[-2].split()[1]) < 0.02 and (tmp_path / "compare.png").stat().st_size > 10_000
    with pytest.raises(reenact.InputError, match="hardware"):
        reenact.verify(trace.file)


@REAL_TIME
@pytest.mark.parametrize("controller", ["twist2", pytest.param("tracker", marks=pytest.mark.slow)])
def test_a_g1_dances_through_lowcmd_and_ends_in_damping(lab, controller):
    [danced] = reenact.replay("sample:dance", controller=controller, duration=3, out=lab.folder / "rehearsal")
    with lab.simulated("g1") as events:
        succeed("robot", danced, *MOVE[:3], "--rig", lab.rig, "--out", lab.folder / "real", env=lab.env)
    assert "damping" in events.read_text()
    arrays = reenact.Trace(lab.folder / "real/episode_0").arrays()
    assert 5 < np.abs(arrays.effort[-100:, :12]).max() <= 139
    table = succeed("compare", danced, lab.folder / "real/episode_0", "--out", lab.folder / "compare.png").stdout
    assert float(table.splitlines()[-2].split()[1]) < 0.08


@SLOW
@REAL_TIME
def test_a_g1_that_was_rehearsed_with_a_finer_timestep_moves_at_the_same_speed(lab):
    (robot := lab.folder / "g1.yaml").write_text("extends: g1\ntimestep: 0.002\n")
    [danced] = reenact.replay("sample:dance", robot=robot, controller="twist2", duration=3, out=lab.folder / "run")
    with lab.simulated("g1"):
        succeed(
            "robot", danced, *MOVE[:3], "--robot", robot, "--rig", lab.rig, "--out", lab.folder / "real", env=lab.env
        )
    table = succeed("compare", danced, lab.folder / "real/episode_0", "--out", lab.folder / "compare.png").stdout
    assert float(table.splitlines()[-2].split()[1]) < 0.08


def test_a_g1_that_something_else_commands_is_not_moved(lab, danced):
    other = Link(yaml.safe_load(lab.rig.read_text())["hardware"]["g1"]["domain"])
    with lab.simulated("g1"), lab.start("run", "robot", danced, *MOVE[:3]) as (process, log):
        wait_until(lambda: other.send("rt/lowcmd", codec.encode_low_command(np.zeros((29, 5)))) or process.poll())
    assert process.returncode == 1 and "REFUSED  rt/lowcmd" in log.read_text()


STOPS = [
    ("piper", "jam", "following error", "hold left"),
    ("g1", "silence", "ms old", "damping"),
    pytest.param("piper", "silence", "ms old", "hold left", marks=SLOW),
    pytest.param("piper", "ctrl-c", "interrupted", "hold right", marks=SLOW),
    pytest.param("piper", "service", "robot/stop", "hold right", marks=SLOW),
    pytest.param("g1", "jam", "following error", "damping", marks=SLOW),
    ("g1", "runaway", "left_shoulder_pitch_joint is 1.", "damping"),
    pytest.param("g1", "motor-fault", "motor fault: left_shoulder_pitch_joint", "damping", marks=SLOW),
    pytest.param("g1", "overspeed", "left_shoulder_pitch_joint moves at 40", "damping", marks=SLOW),
    pytest.param("g1", "spin", "body rate", "damping", marks=SLOW),
    pytest.param("g1", "hot-casing", "casing of left_shoulder_pitch_joint is at 90", "damping", marks=SLOW),
    pytest.param("g1", "hot-winding", "winding of left_shoulder_pitch_joint is at 125", "damping", marks=SLOW),
    pytest.param("piper", "runaway", "left_arm_joint1 is 1.", "hold left", marks=SLOW),
    pytest.param("piper", "overspeed", "left_arm_joint1 moves at 40", "hold left", marks=SLOW),
    pytest.param("g1", "ctrl-c", "interrupted", "damping", marks=SLOW),
]


@REAL_TIME
@pytest.mark.parametrize(("robot", "fault", "reason", "ending"), STOPS)
def test_each_watchdog_and_stop_ends_in_a_hold_or_in_damping(tmp_path, rehearsed, danced, robot, fault, reason, ending):
    slow = {"limits": {"velocity": 0.5, "acceleration": 9}} if robot == "piper" else {}
    lab = Lab(tmp_path, max_state_age_s=0.5, **slow).measure_table()
    faulty = ("--fault", fault, "--fault-after", 0.5) if fault not in ("ctrl-c", "service") else ()
    run = ("robot", rehearsed if robot == "piper" else danced, *MOVE, "--out", tmp_path / "real")
    with lab.simulated(robot, *faulty) as events, lab.start("run", *run) as (process, log):
        wait_until(lambda: "Moving" in log.read_text(), explain=log.read_text)
        if fault == "ctrl-c":
            wait_until(
                lambda: (
                    (tmp_path / "real/episode_0/trace").exists()
                    and reenact.Trace(tmp_path / "real/episode_0").contents.states
                )
            )
            process.send_signal(signal.SIGINT)
        elif fault == "service":
            succeed("ros2", "service", "call", "/robot/stop", "std_srvs/srv/Trigger", env=lab.env)
        assert process.wait(60) == (130 if fault == "ctrl-c" else 1), log.read_text()
        wait_until(lambda: ending in events.read_text(), 10, events.read_text)
    assert reason in report_of(tmp_path / "real/episode_0")["failure"]


@REAL_TIME
@pytest.mark.parametrize("action", ["ParallelGripperCommand", pytest.param("GripperCommand", marks=SLOW)])
def test_a_single_arm_follows_its_rehearsal_and_closes_its_gripper(menagerie, lab, action):
    limits, gripper = {"velocity": 2, "acceleration": 50}, {"action": "/hand", "closed": 0, "open": 0.04}
    wiring = {"limits": limits, "arms": {"arm": {"action": "/arm", "gripper": gripper}}, "max_state_age_s": 1.0}
    (unstated := lab.folder / "unstated.yaml").write_text(yaml.safe_dump({"hardware": {"panda": wiring}}))
    gripper["type"] = action
    lab.rig.write_text(yaml.safe_dump({"hardware": {"panda": wiring}}))
    share = (1 - np.cos(np.linspace(0, np.pi, 51))) / 2
    motion = reenact.Episode(
        time=np.arange(51) / 50, joint_names=("joint1", "gripper"), joint_pos=np.c_[share / 4, 1 - share]
    )
    [rehearsal] = reenact.replay(motion, robot="panda", controller="pd", out=lab.folder / "pd")
    with lab.simulated("panda") as log:
        succeed("robot", rehearsal, "--rig", unstated, *MOVE[:3], "--out", lab.folder / "real", env=lab.env)
    assert reenact.Trace(lab.folder / "real/episode_0").arrays().joint_pos[-1, 0] == pytest.approx(0.25, abs=0.02)
    assert "grip arm 0\n" in log.read_text()


def test_a_rehearsal_that_collides_is_refused_for_that(lab):
    poses = [{"left_joint2": a, "left_joint3": b} for a, b in ((0, 0), (2.9, -1.2))]
    keyframes = [{"time": 2 * number, "joints": pose} for number, pose in enumerate(poses)]
    (lab.folder / "down.yaml").write_text(yaml.safe_dump({"keyframes": keyframes}))
    [folder] = reenact.replay(lab.folder / "down.yaml", robot="piper", controller="pd", out=lab.folder / "pd")
    assert refusals(lab, folder, "--accept", "pose") == ["collision", "stall"]


def test_a_robot_whose_collisions_cannot_be_checked_is_refused(lab):
    joints = '<body name="{0}" pos="0 0 0.3"><joint name="{0}"/><geom size="0.1" contype="0" conaffinity="0"/>'
    bodies = "<body name='base'>" + joints.format("a") + joints.format("b") + "</body>" * 3
    model = f"<mujoco><worldbody>{bodies}</worldbody></mujoco>"
    (lab.folder / "bare.xml").write_text(model)
    wiring = {"limits": {"velocity": 2, "acceleration": 50}, "arms": {"arm": {"action": "/arm"}}}
    lab.rig.write_text(yaml.safe_dump({"hardware": {"bare": wiring}}))
    motion = reenact.Episode(time=np.arange(9) / 50, joint_names=("a", "b"), joint_pos=np.linspace((0, 0), 0.01, 9))
    [folder] = reenact.replay(motion, robot=lab.folder / "bare.xml", controller="pd", out=lab.folder / "pd")
    assert refusals(lab, folder, "--accept", "collision") == ["collision"]


def test_an_approach_that_goes_through_the_other_arm_is_refused(lab, tmp_path):
    # Both arms reach out level. The left one is parked behind the right one, and must swing through it.
    level = {f"{side}_joint{n}": angle for side in ("left", "right") for n, angle in ((2, 2.4), (3, -2.3))}
    poses = [level | {"left_joint1": angle, "right_joint1": 1.57} for angle in (0.0, 0.05)]
    keyframes = [{"time": number, "joints": pose} for number, pose in enumerate(poses)]
    (tmp_path / "out.yaml").write_text(yaml.safe_dump({"keyframes": keyframes}))
    [folder] = reenact.replay(tmp_path / "out.yaml", robot="piper", controller="pd", out=tmp_path / "pd")
    assert refusals(lab, folder) == []
    parked = ",".join(f"{name}={angle}" for name, angle in (poses[0] | {"left_joint1": -2.6}).items())
    with lab.simulated("piper", "--pose", parked) as events:
        assert refusals(lab, folder, *MOVE[:3]) == ["approach"]
    assert "hold" not in events.read_text() and "arrived" not in events.read_text()


@pytest.mark.parametrize(
    ("flags", "refused"),
    [
        (("--mode-machine", 6, "--fault", "built-in"), ["mode_machine", "built-in controller"]),
        pytest.param(("--mode-machine", 4), ["mode_machine"], marks=SLOW),
        pytest.param(("--mode-machine", 15), ["mode_machine"], marks=SLOW),
    ],
)
def test_another_variant_of_the_g1_or_one_that_is_not_released_is_not_moved(lab, danced, flags, refused):
    with lab.simulated("g1", *flags) as events:
        assert refusals(lab, danced, *MOVE[:3]) == refused
    assert "damping" not in events.read_text()


@REAL_TIME
def test_unitrees_own_types_answer_the_mode_and_hear_its_gains_repeated(tmp_path, danced):
    lab = Lab(tmp_path, mode_machine=15)
    domain = yaml.safe_load(lab.rig.read_text())["hardware"]["g1"]["domain"]
    with running(sys.executable, PEERS / "unitree_robot.py", unpacked("unitree-sdk2"), domain) as peer:
        assert peer.stdout.readline() == "ready\n"
        result = command("robot", danced, *MOVE[:3], "--rig", lab.rig, "--out", tmp_path / "real", env=lab.env)
        assert "motor fault: left_knee_joint reports the code 0x200" in result.stderr, result.stdout + result.stderr
        heard = json.loads(peer.stdout.readline())
    assert heard["kp"] == [60, 60, 60, 100, 40, 40] * 2 + [60] + [40] * 16 and heard["machine"] == 15
    assert heard["repeats"] > 3
    arrays = reenact.Trace(tmp_path / "real/episode_0").arrays()
    assert arrays.effort[-1].tolist() == list(range(29))
    assert arrays.time / 0.007 == pytest.approx(np.round(arrays.time / 0.007))


@pytest.mark.slow
def test_a_waist_that_is_not_commanded_must_stand_where_the_rehearsal_has_it(lab):
    link = '<body name="{0}" pos="{1}"><joint name="{0}"/><geom size="0.04"/>'.format
    arms = [
        link(f"{side}_a", f"0 {y} 0") + link(f"{side}_b", "0.2 0 0") for side, y in (("left", 0.3), ("right", -0.3))
    ]
    bodies = "<body name='base'>" + link("waist", "0 0 0.5") + "".join(arm + "</body>" * 2 for arm in arms)
    (lab.folder / "torso.xml").write_text(f"<mujoco><worldbody>{bodies}</body></body></worldbody></mujoco>")
    tools = {side: {"tool": f"{side}_b"} for side in ("left", "right")}
    (robot := lab.folder / "torso.yaml").write_text(yaml.safe_dump({"model": "torso.xml", "arms": tools}))
    wiring = {"limits": {"velocity": 2, "acceleration": 50}, "arms": {side: {"action": f"/{side}"} for side in tools}}
    lab.rig.write_text(yaml.safe_dump({"hardware": {"torso": wiring}}))
    path = np.linspace((1, 0), (1, 0.01), 9)
    motion = reenact.Episode(time=np.arange(9) / 50, joint_names=("waist", "left_a"), joint_pos=path)
    [folder] = reenact.replay(motion, robot=robot, controller="pd", out=lab.folder / "pd")
    with lab.simulated(robot):
        assert refusals(lab, folder, *MOVE[:3]) == ["approach"]


@REAL_TIME
@pytest.mark.slow
def test_a_g1_straightens_its_legs_on_the_gantry_before_the_policy_takes_over(samples, lab):
    [wave] = reenact.replay(samples / "g1_motions/kimodo_wave.csv", duration=1, out=lab.folder / "rehearsal")
    with lab.simulated("g1"):
        succeed("robot", wave, *MOVE[:3], "--rig", lab.rig, "--out", lab.folder / "real", env=lab.env)
    trace = reenact.Trace(lab.folder / "real/episode_0")
    arrays = trace.arrays()
    begun = np.searchsorted(arrays.time, trace.header.settings["approach_seconds"]) - 1
    assert np.abs(arrays.joint_pos[begun] - reenact.Trace(wave).reference().joint_pos[0]).max() < 0.1


def test_the_checks_print_on_an_ascii_terminal(lab, danced):
    result = command("robot", danced, "--rig", lab.rig, env=lab.env | {"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0 and "rad/s\\xb2" in result.stdout
