"""A snapshot holds all that matters, and a batch is so many single worlds."""

import dataclasses

import mujoco
import numpy as np
import pytest

from reenact.data import Command, ControllerInfo
from reenact.robots import load_robot
from reenact.scenes.perturbation import Perturbation
from reenact.settings.perturb import PerturbSettings
from reenact.sim import Batch, Simulation, build_simulation
from support.models import pendulum, resting

TICKS = 70
PERTURBATIONS = [None, "latency=0.035", "push=0.3", "latency=0.07,push=0.3,mass,friction,gains,joints,objects"]


def simulation_of(robot, perturb=None, seed=0, scene=None):
    perturbing = PerturbSettings(perturb=perturb, seed=seed)
    return build_simulation(robot, resting(robot, 2), ControllerInfo(name="test"), scene, perturbing=perturbing)


def random_commands(robot, random):
    """With velocities, torques, and gains that change from time to time."""
    size, gains = len(robot.home), random.uniform(200, 400, (4, len(robot.home)))
    return [
        Command(
            position=robot.home + random.normal(0, 0.02, size),
            velocity=random.normal(0, 0.1, size),
            torque=random.normal(0, 1, size),
            kp=(kp := gains[random.integers(4)]),
            kd=kp / 50,
        )
        for _ in range(TICKS)
    ]


def play(simulation, commands):
    bits = []
    for command in commands:
        if not simulation.outcome:
            simulation.advance(command)
        bits.append((simulation.state.tick, simulation.state.qpos.tobytes(), simulation.state.qvel.tobytes()))
    return bits, simulation.failure, simulation.task and simulation.task.progress


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("perturb", PERTURBATIONS)
def test_branching_at_a_random_tick_gives_the_bits_of_the_unbroken_run(g1, perturb, seed):
    random = np.random.default_rng(seed)
    commands, detour, tick = random_commands(g1, random), random_commands(g1, random), int(random.integers(1, 50))
    bits, *ending = play(simulation_of(g1, perturb, seed, "table_pick"), commands)

    play(simulation := simulation_of(g1, perturb, seed, "table_pick"), commands[:tick])
    snapshot, branch, stranger = (
        simulation.snapshot(),
        simulation.branch(),
        simulation_of(g1, perturb, seed, "table_pick"),
    )
    for world in (simulation, stranger):
        play(world, detour)
        world.restore(snapshot)
    for world in (simulation, branch, stranger):
        assert play(world, commands[tick:]) == (bits[tick:], *ending)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("perturb", PERTURBATIONS[::3])
def test_each_world_of_a_batch_has_the_bits_that_it_has_alone(g1, perturb, threads):
    plans = [random_commands(g1, np.random.default_rng(seed)) for seed in range(4)]
    batch = Batch.branches_of(simulation_of(g1, perturb), 4, plans[0][0].kp, plans[0][0].kd, threads)
    for commands in zip(*plans, strict=True):
        batch.step(commands)
    batch.close()
    alone = [play(simulation_of(g1, perturb), plan)[0][-1][1:] for plan in plans]
    assert [(qpos.tobytes(), qvel.tobytes()) for qpos, qvel in zip(batch.qpos, batch.qvel, strict=True)] == alone


def test_the_worlds_of_a_batch_may_differ_in_their_parameters(tmp_path):
    """A level rod sags until the servo carries it: kp angle + friction = m g l."""
    first, worlds = simulation_of(pendulum(tmp_path)), []
    for own in ({}, {"kp_factors": (2.0,)}, {"masses": (0.5,)}, {"joint_friction": (20.0,)}):
        header = dataclasses.replace(first.header, perturbation=Perturbation(sizes={}, seed=0, **own))
        worlds.append(Simulation(header, header.physics_model(), first.rule))
    batch = Batch(worlds)
    for _ in range(50):
        batch.step([Command(position=np.zeros(1), kp=np.array([200.0]), kd=np.array([20.0]))] * 4)
    assert batch.qpos[:3, 0] == pytest.approx(9.81 / 200 * np.array([1, 0.5, 0.5]), rel=0.01)
    assert batch.qpos[3, 0] < 0.5 * batch.qpos[0, 0]  # MuJoCo's dry friction creeps.


def test_a_models_sensors_are_kept_and_reading_them_changes_nothing(g1):
    commands, simulation = random_commands(g1, np.random.default_rng(0))[:10], simulation_of(g1)
    play(simulation, commands[:5])
    readings, state = simulation.physics.read_sensors(), simulation.state
    assert readings["base_gyro"] == pytest.approx(state.root_vel[3:]) and state.root_vel[3:].any()
    assert readings["base_quat"] == pytest.approx(state.root_pose[3:])
    assert play(simulation, commands[5:])[0] == play(simulation_of(g1), commands)[0][5:]
    assert mujoco.mj_name2id(simulation.header.physics_model(), mujoco.mjtObj.mjOBJ_SENSOR, "base_gyro") >= 0


@pytest.mark.parametrize(
    ("sensor", "is_kept"),
    [('framepos objtype="geom" objname="shell"', True), ("e_kinetic", False), ('actuatorfrc actuator="motor"', False)],
)
def test_a_model_runs_whatever_its_sensors_name(tmp_path, sensor, is_kept):
    (tmp_path / "rod.xml").write_text(
        '<mujoco><asset><mesh name="m" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset><worldbody><body name="rod" '
        'pos="0 0 1"><joint name="j"/><geom size=".05"/><geom name="shell" type="mesh" mesh="m" contype="0" '
        'conaffinity="0" mass="0"/></body></worldbody><actuator><motor name="motor" joint="j"/></actuator>'
        f'<sensor><{sensor} name="s"/></sensor></mujoco>'
    )
    assert ("s" in simulation_of(load_robot(str(tmp_path / "rod.xml"))).physics.read_sensors()) == is_kept
