"""The robot and the controller of each episode in a run, each loaded once."""

from dataclasses import replace
from typing import TYPE_CHECKING

from reenact.data import ControllerInfo, Episode, Reference
from reenact.robots import FloatingHand, HandedRobot, Robot, load_robot
from reenact.settings import StageSettings

if TYPE_CHECKING:
    from reenact.control import Controller, Controllers


class ModelCache:
    """Nothing is loaded before it is asked for, so that in the graph only the player reports a bad robot."""

    def __init__(self, settings: StageSettings, earlier_tracker: str | None = None) -> None:
        self._settings, self._earlier_tracker = settings, earlier_tracker
        self._robots: dict[tuple[str, str | None, bool], Robot] = {}
        self._controllers: dict[Robot, Controllers] = {}

    def robot(self, motion: Episode | Reference) -> Robot:
        """The robot and hands that the settings name, else the motion's. A kinematic clip has the hand alone."""
        model, is_kinematic = self._settings.model, self._settings.control.controller == "kinematic"
        key = model.robot_for(motion.origin.robot), model.hands or motion.hands, motion.is_hand_clip and is_kinematic
        name, hands, is_alone = key
        if key not in self._robots:
            robot = load_robot(name, hands)
            self._robots[key] = FloatingHand(robot) if is_alone and isinstance(robot, HandedRobot) else robot
        return self._robots[key]

    def controller(self, reference: Reference) -> "tuple[Controller, ControllerInfo]":
        from reenact.control import Controllers  # It imports ONNX Runtime, which only the controller's node needs.

        if (robot := self.robot(reference)) not in self._controllers:
            self._controllers[robot] = Controllers(
                robot, self._settings.control, self._earlier_tracker, handles_objects=bool(self._settings.place)
            )
        controller, info = self._controllers[robot].choose(reference)
        if self._settings.control.refine == "off":
            return controller, info
        from reenact.pipeline.replay.refining import can_refine

        return controller, replace(info, refined=self._settings.control.refine if can_refine(controller) else None)
