"""The physical parameters in which one simulation of a scene may differ from another."""

from dataclasses import dataclass, field, replace

import mujoco
import numpy as np

from reenact.data import Command


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Empty fields keep the scene's values. Per-joint values are in the order of the servos."""

    kp_factors: tuple[float, ...] = ()
    kd_factors: tuple[float, ...] = ()
    """For each joint, a factor on the gain that a command asks for."""
    damping: tuple[float, ...] = ()
    """For each joint, in N m s/rad or N s/m."""
    joint_friction: tuple[float, ...] = ()
    """For each joint, its dry friction in N m or N."""
    armature: tuple[float, ...] = ()
    """For each joint, in kg m² or kg."""
    friction: float = 1.0
    """A factor on every contact's sliding friction."""
    masses: tuple[float, ...] = ()
    """A factor on the mass and inertia of each of the first bodies, which are the robot's links."""
    latency_steps: int = 0
    """Physics steps from a state to the moment at which its command takes effect."""
    object_poses: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """By name, the world pose (7,) in which a free object starts."""

    def change(self, model: mujoco.MjModel) -> None:
        model.geom_friction[:, 0] *= self.friction
        model.pair_friction[:, :2] *= self.friction
        for name, values in joint_parameters(model).items():
            if own := getattr(self, name):
                values[servo_dofs(model)] = own
        for name, pose in self.object_poses.items():
            model.qpos0[model.jnt_qposadr[model.body(name).jntadr[0]] :][:7] = pose
        if factors := self.masses[: model.nbody - 1]:
            model.body_mass[1 : 1 + len(factors)] *= factors
            model.body_inertia[1 : 1 + len(factors)] *= np.array(factors)[:, None]
        if factors or self.armature:
            mujoco.mj_setConst(model, mujoco.MjData(model))

    def as_served(self, command: Command) -> Command:
        """Return the command with its gains scaled by `kp_factors` and `kd_factors`."""
        kp, kd = np.multiply(command.kp, self.kp_factors or 1), np.multiply(command.kd, self.kd_factors or 1)
        return replace(command, kp=kp, kd=kd)


def joint_parameters(model: mujoco.MjModel) -> dict[str, np.ndarray]:
    """Return the model's arrays (nv,) for the per-joint fields of `Parameters`, by field name."""
    return {"damping": model.dof_damping, "joint_friction": model.dof_frictionloss, "armature": model.dof_armature}


def servo_dofs(model: mujoco.MjModel) -> np.ndarray:
    """Return the index (J,) of the degree of freedom that each servo drives."""
    return np.asarray(model.jnt_dofadr[model.actuator_trnid[:, 0]])
