"""A robot in MuJoCo that runs in real time and takes a real one's commands."""

import time
from collections.abc import Iterator

import numpy as np

from reenact.control.external.g1_adapter import G1Adapter
from reenact.control.sonic.standing import standing_reference
from reenact.data import Actuation, Command, ControllerInfo, State, Teleport
from reenact.pipeline.timing import Pacer
from reenact.progress import say
from reenact.robots import Robot
from reenact.scenes import build_scene, load_scene_config
from reenact.settings import SimulatedRobotSettings
from reenact.sim import Physics
from reenact.wire.header import build_header
from reenact.wire.unitree.link import Link

_KNOCK_RAD = 0.5


class SimulatedRobot:
    """Physics on the wall clock, with the fault that the settings ask for."""

    def __init__(self, robot: Robot, actuation: Actuation, settings: SimulatedRobotSettings) -> None:
        scene = build_scene(robot, load_scene_config(robot.default_scene), actuation)
        model = scene.physics_model()
        controller = ControllerInfo(name="hardware", steps_per_tick=1)
        self.physics = Physics(model, build_header(scene, model, controller, episode=0, robot=robot.name))
        self.physics.data.qpos[self.physics.state().layout.qpos_index] = robot.home
        self._settings, self._fault_at = settings, float("inf")
        self.fault: str | None = None

    def commanded(self) -> None:
        self._fault_at = min(self._fault_at, time.monotonic() + self._settings.fault_after)

    def states(self) -> Iterator[State]:
        pacer = Pacer(1.0)
        say("The simulated robot is ready.")
        while True:
            state = self.physics.state()
            pacer.wait_for(state.time)
            if self._settings.fault and not self.fault and time.monotonic() >= self._fault_at:
                self.fault = self._settings.fault
                event(self.fault)
                if self.fault == "jam":
                    self.physics.data.qpos[state.layout.qpos_index] += _KNOCK_RAD
                    state = self.physics.state()
            yield state

    def advance(self, state: State, command: Command) -> None:
        self.physics.advance(Teleport(state.qpos, 0 * state.qvel) if self.fault == "jam" else command)


def event(what: str) -> None:
    """On stdout, with the machine's monotonic clock, so that reaction times can be measured."""
    print(f"{time.monotonic():.4f} {what}", flush=True)


def simulate_g1(robot: Robot, domain: int, settings: SimulatedRobotSettings) -> None:
    """A gantry holds the pelvis until the commanded gains change, as they do when a policy takes over."""
    body, link, g1 = SimulatedRobot(robot, Actuation(), settings), Link(domain), G1Adapter(robot)
    standing = standing_reference(robot).teleport_to(0, body.physics.state())
    data, root = body.physics.data, body.physics.state().layout.root
    assert root
    data.qpos, first_gains, hanging, damping = standing.qpos, None, True, False
    for state in body.states():
        if body.fault != "silence":
            for topic, message in g1.messages(state).items():
                link.send(topic, message)
        heard = g1.hear({"rt/lowcmd": message} if (message := link.newest("rt/lowcmd")) else {})  # type: ignore[assignment]
        command = g1.command(robot.home, {})
        if heard:
            body.commanded()
            first_gains = command.kp if first_gains is None else first_gains
            if not g1.is_held and not damping:
                event("damping")
            damping = not g1.is_held
            hanging = damping or np.array_equal(command.kp, first_gains)
        body.advance(state, command)
        if hanging:
            data.qpos[root.pose], data.qvel[root.velocity] = state.root_pose, 0
