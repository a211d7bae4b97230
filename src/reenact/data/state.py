"""The exact state of a scene at one tick."""

from dataclasses import dataclass

from reenact.data.layout import Layout
from reenact.data.units import DEFAULT_RATES, Array, Rates


@dataclass(frozen=True, slots=True)
class State:
    """The state of the whole scene at one tick."""

    episode: int
    """The episode's number."""
    tick: int
    """Control ticks since the start."""
    step: int
    """Physics steps since the start."""
    time: float
    """Simulated seconds since the start."""
    qpos: Array
    """(nq,) MuJoCo's positions for the whole scene."""
    qvel: Array
    """(nv,) MuJoCo's velocities for the whole scene."""
    layout: Layout
    """The joint names, and the indices of joints and objects in `qpos` and `qvel`."""
    rates: Rates = DEFAULT_RATES
    effort: Array | None = None
    """(J,) efforts measured on a real robot, in N m or N. NaN for a joint that it does not report."""

    @property
    def frame(self) -> int:
        """The row of the reference that belongs to this moment."""
        return self.step // self.rates.steps_per_frame

    @property
    def joint_pos(self) -> Array:
        """(J,) joint positions, in the order of the reference's `joint_names`."""
        return self.qpos[self.layout.qpos_index]

    @property
    def joint_vel(self) -> Array:
        """(J,) joint velocities."""
        return self.qvel[self.layout.qvel_index]

    @property
    def root_pose(self) -> Array:
        """(7,) world pose of the floating base."""
        if self.layout.root is None:
            raise AttributeError("This robot has no floating base.")
        return self.qpos[self.layout.root.pose]

    @property
    def root_vel(self) -> Array:
        """(6,) linear velocity in the world frame, then angular velocity in the base's."""
        if self.layout.root is None:
            raise AttributeError("This robot has no floating base.")
        return self.qvel[self.layout.root.velocity]
