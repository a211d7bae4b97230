"""Small robots and references that tests write themselves."""

import numpy as np

from reenact.control import Controllers
from reenact.data import Command, Reference
from reenact.kinematics.forward import Kinematics
from reenact.pipeline.replay.stepping import lock_step, start_simulation
from reenact.pipeline.replay.verdict import checked_outcome
from reenact.robots import load_robot
from reenact.settings import ReplaySettings

PENDULUM = """<mujoco><worldbody><body name="rod" pos="0 0 1">
  <joint name="swing" axis="0 1 0" actuatorfrcrange="-30 30"/>
  <geom pos="0.5 0 0" size="0.05" mass="2"/>
</body></worldbody></mujoco>"""


def pendulum(folder):
    """2 kg at the end of a level rod of 0.5 m."""
    (folder / "pendulum.xml").write_text(PENDULUM)
    (folder / "pendulum.yaml").write_text("model: pendulum.xml\n")
    return load_robot(str(folder / "pendulum.yaml"))


def resting(robot, seconds, **changes):
    """A reference in which the robot keeps its home pose."""
    frames = round(seconds * 50)
    fields = {"joint_pos": np.tile(robot.home, (frames, 1)), "joint_vel": np.zeros((frames, len(robot.home)))}
    if robot.floating:
        pose = [0, 0, -Kinematics(robot).lowest_point(robot.home), 1, 0, 0, 0]
        fields |= {"root_pose": np.tile(pose, (frames, 1)), "root_vel": np.zeros((frames, 6))}
    return Reference(**{"episode": 0, "joint_names": robot.joint_names, "driven": robot.joint_names} | fields | changes)


def run(robot, reference, **settings):
    """The states and the outcome of a reference under a controller, with no trace."""

    chosen = ReplaySettings.of(**settings)
    controller, info = Controllers(robot, chosen.control).choose(reference)
    simulation = start_simulation(robot, reference, info, chosen)
    states = [state for state, _ in lock_step(simulation, controller, reference)]
    return states, checked_outcome(simulation, robot, reference, chosen.checks)


class Wave:
    """A user's controller, with no more than the protocol asks for."""

    def reset(self, reference, state):
        self.start = state.joint_pos

    def step(self, state):
        gain = np.full(len(self.start), 100, dtype=np.float32)
        return Command(position=(self.start + state.time / 7).astype(np.float32), kp=gain, kd=gain / 30)
