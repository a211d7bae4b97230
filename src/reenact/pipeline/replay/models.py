"""The robot and the controller of each episode in a run, each loaded once."""

from dataclasses import replace
from typing import TYPE_CHECKING

from reenact.data import PLANNER, ControllerInfo, Episode, Reference
from reenact.errors import InputError
from reenact.robots import FloatingHand, HandedRobot, Robot, ServoedHands, hand_of, load_robot
from reenact.robots.hands import has_gripper
from reenact.settings import StageSettings

if TYPE_CHECKING:
    from reenact.control import Controller, Controllers


class ModelCache:
    """Loads robots and controllers lazily, so that in the graph only the player reports a bad robot."""

    def __init__(self, settings: StageSettings, earlier_tracker: str | None = None) -> None:
        self._settings, self._earlier_tracker = settings, earlier_tracker
        self._robots: dict[tuple[str, str | None, tuple[str, ...]], Robot] = {}
        self._controllers: dict[Robot, Controllers] = {}

    def robot(self, motion: Episode | Reference) -> Robot:
        """The robot and hands that the settings name, else the motion's."""
        model = self._settings.model
        key = model.robot_for(motion.origin.robot), model.hands or motion.hands, motion.hand_sides * motion.is_hand_clip
        if key not in self._robots:
            self._robots[key] = self._for_clip(*key) if motion.is_hand_clip else load_robot(*key[:2])
        return self._robots[key]

    def _for_clip(self, name: str, hands: str | None, sides: tuple[str, ...]) -> Robot:
        """Return the robot for a hand clip.

        An arm keeps its own gripper. A humanoid without a balancing controller is reduced to its floating hands.
        """
        robot, controller = load_robot(name), self._settings.control.controller
        if hands in (None, "none") or (not self._settings.model.hands and has_gripper(robot)):
            return robot
        if robot.floating and not robot.arms:
            raise InputError(f"A hand clip is played by a G1 or a fixed-base arm, and {robot.name} is neither.")
        robot, is_humanoid = HandedRobot(robot, str(hands), sides), robot.floating
        if controller not in ("kinematic", "pd") or not is_humanoid:
            return robot
        alone = {side: hand_of(robot, side) for side in sides}
        if controller == "kinematic" and len(sides) == 1:
            return FloatingHand(robot, *alone.values())
        return ServoedHands(robot, alone, is_kinematic=controller == "kinematic")

    def controller(self, reference: Reference) -> "tuple[Controller, ControllerInfo]":
        from reenact.control import Controllers  # It imports ONNX Runtime, which only the controller's node needs.

        if (robot := self.robot(reference)) not in self._controllers:
            self._controllers[robot] = Controllers(
                robot, self._settings.control, self._earlier_tracker, handles_objects=bool(self._settings.place)
            )
        controller, info = self._controllers[robot].choose(reference)
        if reference.lead is not None and info.name != PLANNER:
            from reenact.control.leading import Leading

            refine = self._settings.control.refine
            return Leading(controller), replace(info, refined=None if refine == "off" else refine)
        if self._settings.control.refine == "off":
            return controller, info
        from reenact.pipeline.replay.refining import can_refine

        return controller, replace(info, refined=self._settings.control.refine if can_refine(controller) else None)
