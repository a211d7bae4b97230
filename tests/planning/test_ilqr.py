"""`--controller planner`. All of its quick tests are in this file, so that one worker compiles its kernels."""

import copy

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reenact
from reenact.control.planned import PlannedServos
from reenact.data import Command, ControllerInfo
from reenact.errors import InputError
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.ilqr.kernels.linearising import linearise
from reenact.planning.ilqr.kernels.native import World
from reenact.planning.ilqr.kernels.structure import Quadratic, Trajectory
from reenact.planning.ilqr.mechanism import mechanism_of
from reenact.planning.ilqr.targets import Targets
from reenact.planning.ilqr.tracking import FOLLOWING, tracking_objective
from reenact.scenes.servo_law import write_gains
from reenact.settings import ControlSettings
from reenact.sim import build_simulation
from support.commands import reenact as command
from support.commands import report_of, succeed
from support.person import posed, walking_angles, write_bvh
from support.quadruped import JOINTS, write_quadruped, write_squats
from support.rig import Lab


def played(motion, out, **more):
    [folder] = reenact.replay(motion, **more, out=out)
    return folder, report_of(folder)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return write_bvh(tmp_path_factory.mktemp("walk") / "walk.bvh", posed(walking_angles(2)))


@pytest.fixture(scope="module")
def walked(walk, tmp_path_factory):
    return played(walk, tmp_path_factory.mktemp("walked"), robot="t1")


@pytest.fixture(scope="module")
def dog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dog")
    return {"motion": write_squats(folder), "robot": write_quadruped(folder)}


@pytest.fixture(scope="module")
def squatted(dog, tmp_path_factory):
    return played(**dog, out=tmp_path_factory.mktemp("squatted"))


def test_a_robot_with_no_policy_walks_as_a_person_did(walked):
    folder, report = walked
    assert (report["controller"], report["refined"], report["success"]) == ("planner", "quick", True)
    assert report["tracking"]["mpjpe_global_mm"] < 60 and reenact.verify(folder) == report["frames"]


def test_the_commands_alone_make_the_walk_within_the_models_effort_limits(walked):
    trace, robot = reenact.Trace(walked[0]), reenact.load_robot("t1")
    model, first = trace.header.physics_model(), next(trace.states())
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
    data, limits = mujoco.MjData(model), [robot.effort_limit(name) for name in robot.joint_names]
    data.qpos, data.qvel = first.qpos, first.qvel
    for each in (answer.action for answer in trace.commands()):
        write_gains(model, each.kp, each.kd)
        data.ctrl = each.kp * each.position
        for _ in range(4):
            mujoco.mj_step(model, data)
            assert (np.abs(data.qfrc_actuator) <= np.r_[np.zeros(6), limits]).all()
    assert np.array_equal(data.qpos, trace.arrays().qpos[-1])


@pytest.mark.parametrize("robot", ["t1", pytest.param("h1", marks=pytest.mark.slow)])
def test_a_recorded_walk_is_followed_closely_and_smoothly(samples, menagerie, tmp_path, robot):
    folder, report = played(samples / "human/bvh/cmu_12_01_walk.bvh", tmp_path, robot=robot, duration=3)
    assert report["verdict"] == "faithful" and report["tracking"]["mpjpe_global_mm"] < 30
    trace = reenact.Trace(folder)
    own, wanted = (np.diff(each, 2, axis=0).std() for each in (trace.arrays().qpos[:, 7:], trace.reference().joint_pos))
    assert own < 2 * wanted


def test_a_quadruped_follows_its_own_motion_and_a_joint_with_no_motor_gets_no_torque(squatted):
    folder, report = squatted
    assert report["verdict"] == "faithful" and report["tracking"]["mpjpe_global_mm"] < 10
    trace = reenact.Trace(folder)
    assert not trace.arrays().effort[:, trace.header.layout.joint_names.index("tail")].any()


def test_the_bits_are_the_same_on_one_thread_and_in_the_graph(dog, squatted, graphs, tmp_path):
    graph = graphs(f"dataset:={dog['motion']}", f"robot:={dog['robot']}", "render:=none", "threads:=1").finish()
    assert report_of(graph.episode)["trace_digest"] == squatted[1]["trace_digest"]


def test_a_robot_that_is_too_weak_is_told_which_joints(dog, tmp_path):
    # Each knee carries 23 N on a lever of 13 cm or more.
    said = succeed(
        "replay",
        dog["motion"],
        "--robot",
        write_quadruped(tmp_path, 1.0),
        "--out",
        tmp_path / "run",
        "--max-pose-error-m",
        0.03,
    )
    [limited] = [each for each in report_of(tmp_path / "run/episode_0")["findings"] if each["kind"] == "limited"]
    assert limited["subject"].endswith("_knee") and limited["worst_time"] < 0.6 and limited["where"] == "physics"
    assert "dog cannot follow: torque runs out in" in said.stdout + said.stderr


def test_a_step_in_the_references_way_is_blamed_and_not_the_motors(dog, tmp_path):
    (scene := tmp_path / "step.yaml").write_text("objects: {step: {size: [0.1, 0.05, 0.11], position: [0, 0, 0.11]}}")
    _, report = played(**dog, out=tmp_path / "run", scene=scene, duration=0.9, max_pose_error_m=0.02)
    assert "the reference is at fault, as trunk is" in report["findings"][0]["text"]


def test_a_small_robot_that_sinks_to_the_floor_has_fallen(dog, squatted):
    robot = reenact.load_robot(dog["robot"])
    simulation = build_simulation(robot, reenact.Trace(squatted[0]).reference(), ControllerInfo(name="limp"))
    while not simulation.outcome:
        simulation.advance(Command(position=robot.home, kp=0 * robot.home, kd=0 * robot.home))
    assert simulation.failure.kind == "fall" and "below the reference" in simulation.failure.text


def test_a_robot_that_cannot_touch_the_floor_is_refused(dog, tmp_path):
    (robot := tmp_path / "ghost.xml").write_text(
        dog["robot"].read_text().replace("<geom ", '<geom contype="0" conaffinity="0" ')
    )
    with pytest.raises(InputError, match="cannot stand in physics: it has no collision shapes"):
        played(dog["motion"], tmp_path / "run", robot=robot)


def test_it_plans_for_pushes_latency_and_other_gains(dog, tmp_path):
    folder, report = played(**dog, out=tmp_path, perturb="push=0.3,latency,gains,mass")
    assert report["tracking"]["mpjpe_global_mm"] < 20 and reenact.verify(folder) == report["frames"] == 75


@pytest.mark.parametrize("duration", [0.02, 0.04, 0.13])
def test_a_motion_may_be_shorter_than_the_horizon(dog, tmp_path, duration):
    _, report = played(**dog, out=tmp_path, duration=duration)
    assert (report["success"], report["frames"]) == (True, np.ceil(duration * 50))


def test_auto_takes_it_for_a_thorough_search_on_a_g1(walk, tmp_path):
    _, report = played(walk, tmp_path, refine="thorough", duration=0.2, hands="dex3")
    assert (report["controller"], report["refined"], report["success"]) == ("planner", "thorough", True)


def test_a_trackers_drift_and_fall_name_it(walk, tmp_path):
    _, report = played(walk, tmp_path, controller="twist2", perturb="push=10", max_drift_m=0.01)
    texts = {each["kind"]: each["text"] for each in report["findings"]}
    assert "--controller planner" in texts["fall"] and "--controller planner" in texts["drift"]


def test_the_hardware_gate_refuses_a_plan(walk, tmp_path):
    folder, _ = played(walk, tmp_path / "run", controller="planner", duration=0.2)
    result = command("robot", folder, "--rig", (lab := Lab(tmp_path)).rig, env=lab.env)
    assert result.returncode == 1 and "REFUSED  physics: the planner's commands have no feedback" in result.stdout


@pytest.mark.parametrize(
    ("more", "message"),
    [({"perturb": "noise"}, "planner plans on exact states"), ({"policy": "asset:twist2"}, "runs no policy")],
)
def test_what_does_not_go_with_it_is_refused(dog, tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        played(**dog, out=tmp_path / "run", controller="planner", **more)
    assert not (tmp_path / "run").exists()


@settings(max_examples=30)
@given(seed=st.integers(0, 1000), is_in_the_air=st.booleans(), is_elliptic=st.booleans())
def test_a_ticks_derivative_is_that_of_mujocos_finite_differences(dog, squatted, seed, is_in_the_air, is_elliptic):
    robot, random = reenact.load_robot(dog["robot"]), np.random.default_rng(seed)
    servos = PlannedServos(robot, ControlSettings())
    simulation = build_simulation(robot, reenact.Trace(squatted[0]).reference(), servos.info)
    write_gains(model := copy.copy(simulation.physics.model), servos.kp, servos.kd)
    model.opt.tolerance, model.geom_solimp[:, :2] = 0, 0.9  # The derivative takes a contact's impedance as fixed.
    model.opt.cone, model.opt.impratio = int(is_elliptic), 1 + 9 * is_elliptic
    mechanism, scene = mechanism_of(simulation, model, servos.is_planned, []), CollisionModel(robot, model)
    layout, data, size, count = simulation.header.layout, mujoco.MjData(model), 2 * model.nv, len(JOINTS)
    objective = tracking_objective(Targets(simulation, scene), scene, layout, mechanism, servos.rating, FOLLOWING)
    data.qpos, data.qvel = simulation.state.qpos, random.normal(0, 2.0 if is_in_the_air else 0.5, model.nv)
    data.qpos[2] += 1.0 if is_in_the_air else -0.003
    targets = data.qpos[7 : 7 + count] + random.normal(0, 0.1, count)
    data.ctrl[:count] = servos.kp[:count] * targets

    states, expected = [], np.eye(size, size + count)
    for _ in range(mechanism.steps + 1):
        states.append((data.qpos.copy(), data.qvel.copy(), data.qacc_warmstart.copy()))
        if len(states) <= mechanism.steps:
            by_state, by_control = np.zeros((size, size)), np.zeros((size, model.nu))
            mujoco.mjd_transitionFD(model, data, 1e-8, True, by_state, by_control, None, None)
            expected = by_state @ expected
            expected[:, size:] += (by_control * servos.kp)[:, :count]
            mujoco.mj_step(model, data)
    path = Trajectory(*map(np.array, zip(*states, strict=True)), targets[None], np.zeros(1))
    shapes = (size, size + count), (size,), (size, size), (count, 5), (count, 5, 5)
    found, worlds = (
        Quadratic(*(np.zeros((1, *each)) for each in shapes)),
        (World.of(model, data), World.of(scene.model, scene.data)),
    )
    linearise(mechanism, objective, *worlds, 0, path, 0, 1, mechanism.steps, found)
    # It also leaves out how the implicit damping changes with the pose.
    for columns in np.split(np.arange(size + count), [model.nv, size]):
        assert np.linalg.norm((found.transition[0] - expected)[:, columns]) < 0.06 * np.linalg.norm(
            expected[:, columns]
        )


@pytest.mark.slow
def test_a_walk_that_is_far_too_fast_leaves_the_robot_standing(samples, tmp_path):
    _, report = played(samples / "tracking_suite/kimodo_walk.csv", tmp_path, controller="planner", source_fps=75)
    assert report["success"] and report["findings"][0]["kind"] == "limited"
