"""The exact state of a scene at one tick."""

from dataclasses import dataclass

from reenact.data.layout import Layout
from reenact.data.units import DEFAULT_RATES, Array, Rates


@dataclass(frozen=True, slots=True)
class State:
    """MuJoCo's qpos and qvel for the whole scene, with views of them by meaning."""

    episode: int
    tick: int
    step: int
    """Physics steps since the start."""
    time: float
    qpos: Array
    qvel: Array
    layout: Layout
    rates: Rates = DEFAULT_RATES
    effort: Array | None = None
    """(J,) as a real robot measured it, in N m or N; NaN for a joint of which it says nothing."""

    @property
    def frame(self) -> int:
        """The row of the reference that belongs to this moment."""
        return self.step // self.rates.steps_per_frame

    @property
    def joint_pos(self) -> Array:
        """(J,) in the order of `layout.joint_names`, which is the reference's."""
        return self.qpos[self.layout.qpos_index]

    @property
    def joint_vel(self) -> Array:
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
