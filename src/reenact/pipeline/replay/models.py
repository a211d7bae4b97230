"""The robot and the controller of each episode in a run, each loaded once."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reenact.data import ControllerInfo, Reference
from reenact.robots import Robot, robot_for
from reenact.robots.hands import hands_for
from reenact.settings import ReplaySettings

if TYPE_CHECKING:
    from reenact.control import Controller, Controllers


class ModelCache:
    """Nothing is loaded before it is asked for. By then the graph's player has told of any fault, just once."""

    def __init__(self, settings: ReplaySettings, earlier_tracker: str | None = None) -> None:
        self._settings, self._earlier_tracker = settings, earlier_tracker
        self._robots: dict[str, Robot] = {}
        self._controllers: dict[Robot, Controllers] = {}

    def robot(self, meta: Mapping[str, Any]) -> Robot:
        hands = hands_for(self._settings, meta)
        if hands not in self._robots:
            self._robots[hands] = robot_for(self._settings, meta)
        return self._robots[hands]

    def controller(self, reference: Reference) -> "tuple[Controller, ControllerInfo]":
        from reenact.control import Controllers

        robot = self.robot(reference.meta)
        fresh = Controllers(robot, self._settings, self._earlier_tracker)
        return self._controllers.setdefault(robot, fresh).choose(reference)
