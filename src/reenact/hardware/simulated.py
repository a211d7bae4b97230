"""A robot in MuJoCo that runs in real time and takes a real one's commands."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.control.external.g1_adapter import G1Adapter
from reenact.data import Actuation, Array, Command, ControllerInfo, State, Teleport
from reenact.errors import InputError
from reenact.kinematics.arms import arms_of
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.pipeline.timing import Pacer
from reenact.progress import say
from reenact.robots import Robot
from reenact.robots.g1 import variants_with
from reenact.scenes import build_scene, load_scene_config
from reenact.settings import SimulatedRobotSettings
from reenact.settings.hardware import FAULTS, G1_FAULTS
from reenact.sim import Physics
from reenact.wire.header import build_header
from reenact.wire.unitree.link import Link
from reenact.wire.unitree.motion_switcher import ModeServer

_KNOCK_RAD = 0.5
# For the faults of a single joint: its offset in rad, and its reported speed in rad/s.
_RUNAWAY_RAD, _OVERSPEED = 1.5, 40.0
_SPIN = 15.0
_GANTRY_INERTIA = 1e6
_CELSIUS = {None: (40, 50), "hot-casing": (90, 100), "hot-winding": (70, 125)}


class SimulatedRobot:
    """Physics on the wall clock, with the fault that the settings ask for."""

    def __init__(self, robot: Robot, actuation: Actuation, settings: SimulatedRobotSettings) -> None:
        if settings.fault in G1_FAULTS and not robot.floating:
            raise InputError(f"Only a G1 reports the fault {settings.fault}. Choose one of: {', '.join(FAULTS)}.")
        scene = build_scene(robot, load_scene_config(robot.default_scene), actuation)
        model = scene.physics_model()
        controller = ControllerInfo(name="hardware", steps_per_tick=1)
        self.physics = Physics(model, build_header(scene, model, controller, episode=0, robot=robot.name))
        self.start = _start_pose(robot, settings.pose)
        self.physics.data.qpos[self.physics.state().layout.qpos_index] = self.start
        self._settings, self._fault_at = settings, float("inf")
        self.fault: str | None = None
        self.faulty_joint = int(next(iter(arms_of(robot).values())).joints[0])
        """The joint that single-joint faults affect: the first of the first arm."""

    def commanded(self) -> None:
        self._fault_at = min(self._fault_at, time.monotonic() + self._settings.fault_after)

    def states(self) -> Iterator[State]:
        """Yield states in real time, with the servos' efforts."""
        pacer, data = Pacer(1.0), self.physics.data
        say("The simulated robot is ready.")
        while True:
            state = self.physics.state()
            pacer.wait_for(state.time)
            layout = state.layout
            if self._settings.fault and not self.fault and time.monotonic() >= self._fault_at:
                self.fault = self._settings.fault
                event(self.fault)
                data.qpos[layout.qpos_index] += _KNOCK_RAD * (self.fault == "jam")
                self._stuck_at = state.joint_pos[self.faulty_joint] - _RUNAWAY_RAD
            if self.fault == "runaway":
                data.qpos[layout.joint_qpos[self.faulty_joint]] = self._stuck_at
                data.qvel[layout.joint_qvel[self.faulty_joint]] = 0
            yield replace(self.physics.state(), effort=data.actuator_force.copy())

    def reported(self, state: State) -> State:
        """Return `state` as reported. Speed faults exist only here, so that no other watchdog trips first."""
        qvel, layout = state.qvel.copy(), state.layout
        if self.fault == "overspeed":
            qvel[layout.joint_qvel[self.faulty_joint]] = -_OVERSPEED
        if self.fault == "spin" and layout.root:
            qvel[layout.root.velocity][5] = _SPIN
        return replace(state, qvel=qvel)

    def advance(self, state: State, command: Command) -> None:
        self.physics.advance(Teleport(state.qpos, 0 * state.qvel) if self.fault == "jam" else command)


def _start_pose(robot: Robot, given: str | None) -> Array:
    pose = robot.home.copy()
    for item in given.split(",") if given else ():
        name, _, value = item.partition("=")
        try:
            position = float(value)
        except ValueError:
            raise InputError(f"--pose has {item!r}. Write each joint as NAME=RADIANS.") from None
        pose[robot.index([name.strip()], "--pose")] = position
    return pose


def event(what: str) -> None:
    """Print an event with the monotonic time, so that reaction times can be measured."""
    print(f"{time.monotonic():.4f} {what}\n", end="", flush=True)  # In one write, since several threads report.


def simulate_g1(robot: Robot, domain: int, settings: SimulatedRobotSettings) -> None:
    """Simulate a G1. A gantry holds its pelvis, feet on the floor, until a policy takes over with new gains."""
    body, link, g1 = SimulatedRobot(robot, Actuation(), settings), Link(domain), G1Adapter(robot)
    switcher, own = ModeServer(link), variants_with(robot.effort_limit)
    machine = next(iter(own), 0) if settings.mode_machine is None else settings.mode_machine
    data, layout = body.physics.data, body.physics.state().layout
    assert layout.root
    kinematics, first_gains, hanging, damping = Kinematics(robot), None, True, False
    data.qpos[layout.root.pose] = standing_pose(kinematics, body.start)
    for state in body.states():
        if body.fault != "silence":
            is_faulty = g1.body == body.faulty_joint
            health = {
                "temperatures": np.where(is_faulty[:, None], _CELSIUS.get(body.fault, _CELSIUS[None]), _CELSIUS[None]),
                "faults": is_faulty * (body.fault == "motor-fault"),
            }
            for topic, message in g1.messages(body.reported(state), machine=machine, **health).items():
                link.send(topic, message)
        switcher.answer("ai" if settings.fault == "built-in" else "")
        heard = g1.hear({"rt/lowcmd": message} if (message := link.newest("rt/lowcmd")) else {})  # type: ignore[assignment]
        command = g1.command(body.start, {})
        if heard:
            body.commanded()
            first_gains = command.kp if first_gains is None else first_gains
            if not g1.is_held and not damping:
                event("damping")
            damping = not g1.is_held
            hanging = damping or np.array_equal(command.kp, first_gains)
        # With so much inertia the pelvis stands still within a step too, and the links feel their weight.
        body.physics.model.dof_armature[layout.root.velocity] = _GANTRY_INERTIA * hanging
        body.advance(state, command)
        if hanging:
            data.qpos[layout.root.pose], data.qvel[layout.root.velocity] = state.root_pose, 0
        if hanging and not damping:
            data.qpos[layout.root.pose][2] = standing_pose(kinematics, data.qpos[layout.qpos_index])[2]
