import signal

import numpy as np
import pytest
import yaml

import reenact
from reenact.wire.unitree import codec
from reenact.wire.unitree.link import Link
from support.commands import reenact as command
from support.commands import report_of, succeed, wait_until
from support.policies import WITH_STATE_ESTIMATION, write_export
from support.rig import Lab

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


def test_arms_follow_a_slowed_trajectory_and_the_run_is_recorded_and_compared(tmp_path, rehearsed):
    lab = Lab(tmp_path, limits={"velocity": 3, "acceleration": 20}).measure_table()
    with lab.simulated("piper") as events:
        succeed("robot", rehearsed, *MOVE, "--rig", lab.rig, "--out", tmp_path / "real", env=lab.env)
    assert all(word in events.read_text() for word in ("arrived left", "arrived right", "grip left", "grip right"))
    trace = reenact.Trace(tmp_path / "real/episode_0")
    assert (trace.header.source, report_of(tmp_path / "real/episode_0")["success"]) == ("hardware", True)
    assert trace.header.settings["approach_seconds"] >= 2
    assert max(np.abs(state.joint_vel).max() for state in trace.states()) < 3
    table = succeed("compare", rehearsed, trace.file, "--out", tmp_path / "compare.png").stdout
    assert float(table.splitlines()[-2].split()[1]) < 0.02 and (tmp_path / "compare.png").stat().st_size > 10_000
    with pytest.raises(reenact.InputError, match="hardware"):
        reenact.verify(trace.file)


@pytest.mark.parametrize("controller", ["twist2", pytest.param("tracker", marks=pytest.mark.slow)])
def test_a_g1_dances_through_lowcmd_and_ends_in_damping(lab, controller):
    [danced] = reenact.replay("sample:dance", controller=controller, duration=3, out=lab.folder / "rehearsal")
    with lab.simulated("g1") as events:
        succeed("robot", danced, *MOVE[:3], "--rig", lab.rig, "--out", lab.folder / "real", env=lab.env)
    assert "damping" in events.read_text()
    table = succeed("compare", danced, lab.folder / "real/episode_0", "--out", lab.folder / "compare.png").stdout
    assert float(table.splitlines()[-2].split()[1]) < 0.08


def test_a_g1_that_something_else_commands_is_not_moved(lab, danced):
    other = Link(yaml.safe_load(lab.rig.read_text())["hardware"]["g1"]["domain"])
    with lab.simulated("g1"), lab.start("run", "robot", danced, *MOVE[:3]) as (process, log):
        wait_until(lambda: other.send("rt/lowcmd", codec.encode_low_command(np.zeros((29, 5)))) or process.poll())
    assert process.returncode == 1 and "REFUSED  rt/lowcmd" in log.read_text()


SLOW = pytest.mark.slow
STOPS = [
    ("piper", "jam", "following error", "hold left"),
    ("g1", "silence", "ms old", "damping"),
    pytest.param("piper", "silence", "ms old", "hold left", marks=SLOW),
    pytest.param("piper", "ctrl-c", "interrupted", "hold right", marks=SLOW),
    pytest.param("piper", "service", "robot/stop", "hold right", marks=SLOW),
    pytest.param("g1", "jam", "following error", "damping", marks=SLOW),
    pytest.param("g1", "ctrl-c", "interrupted", "damping", marks=SLOW),
]


@pytest.mark.parametrize(("robot", "fault", "reason", "ending"), STOPS)
def test_each_watchdog_and_stop_ends_in_a_hold_or_in_damping(tmp_path, rehearsed, danced, robot, fault, reason, ending):
    slow = {"limits": {"velocity": 0.5, "acceleration": 9}} if robot == "piper" else {}
    lab = Lab(tmp_path, max_state_age_s=0.5, **slow).measure_table()
    faulty = ("--fault", fault, "--fault-after", 0.5) if fault in ("jam", "silence") else ()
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


def test_a_single_arm_follows_its_rehearsal_and_closes_its_gripper(menagerie, lab):
    limits, gripper = {"velocity": 2, "acceleration": 50}, {"action": "/hand", "closed": 0, "open": 0.04}
    wiring = {"limits": limits, "arms": {"arm": {"action": "/arm", "gripper": gripper}}, "max_state_age_s": 1.0}
    lab.rig.write_text(yaml.safe_dump({"hardware": {"panda": wiring}}))
    share = (1 - np.cos(np.linspace(0, np.pi, 51))) / 2
    motion = reenact.Episode(
        time=np.arange(51) / 50, joint_names=("joint1", "gripper"), joint_pos=np.c_[share / 4, 1 - share]
    )
    [rehearsal] = reenact.replay(motion, robot="panda", controller="pd", out=lab.folder / "pd")
    with lab.simulated("panda") as log:
        succeed("robot", rehearsal, "--rig", lab.rig, *MOVE[:3], "--out", lab.folder / "real", env=lab.env)
    assert reenact.Trace(lab.folder / "real/episode_0").arrays().joint_pos[-1, 0] == pytest.approx(0.25, abs=0.02)
    assert "grip arm 0\n" in log.read_text()
