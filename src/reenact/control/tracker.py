"""A single ONNX policy that tracks whole-body motion."""

from reenact.assets import resolve
from reenact.control.holosoma import Family, HolosomaPolicy
from reenact.control.servos import Servos, require_floating
from reenact.data import Command, ControllerInfo, Reference, State
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.settings import ControlSettings

TRACKING = Family(
    "tracking",
    sizes=lambda joints: {
        "actions": joints,
        "base_ang_vel": 3,
        "dof_pos": joints,
        "dof_vel": joints,
        "motion_command": 2 * joints,
        "motion_ref_ori_b": 6,
    },
    scales={},
    scaled_by_effort=True,
)
_ANCHOR = ("command", "setup_terms", "motion_command", "params", "motion_config", "body_name_ref")


class Tracker:
    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, "tracker")
        path = resolve(settings.policy) if settings.policy else robot.policy("tracker")
        self._policy = policy = HolosomaPolicy(path, robot, TRACKING)
        self._servos = Servos(robot, policy.joints, policy.kp, policy.kd)
        self._kinematics = Kinematics(robot)
        anchor = self._kinematics.body_id((policy.trained_with(*_ANCHOR) or ["torso_link"])[0])
        self._world_from_anchor = self._kinematics.data.xmat[anchor].reshape(3, 3)
        self.info = ControllerInfo(
            name="tracker", actuation=policy.actuation, tracked=policy.joint_names, weights=policy.weights
        )

    def reset(self, reference: Reference, state: State) -> None:
        self._reference = reference
        self._policy.reset()

    def follow(self, reference: Reference) -> None:
        """Go on with another reference, as a stream of motion needs."""
        self._reference = reference

    def step(self, state: State) -> Command:
        policy, terms, joints, reference = self._policy, self._policy.terms, self._policy.joints, self._reference
        assert reference.root_pose is not None
        wanted, joint_pos = reference.joint_pos[state.frame], state.joint_pos

        self._kinematics.update(wanted, reference.root_pose[state.frame])
        world_from_wanted = self._world_from_anchor[:, :2].copy()
        self._kinematics.update(joint_pos, state.root_pose)
        # Row-wise: the policy was trained on R[:, :2].ravel().
        terms["motion_ref_ori_b"][:] = (self._world_from_anchor.T @ world_from_wanted).ravel()
        terms["motion_command"][: len(joints)] = wanted[joints]
        terms["motion_command"][len(joints) :] = reference.joint_vel[state.frame][joints]
        terms["base_ang_vel"][:] = state.root_vel[3:]
        terms["dof_pos"][:] = joint_pos[joints] - policy.default
        terms["dof_vel"][:] = state.joint_vel[joints]
        return self._servos.command(wanted, policy.act())
