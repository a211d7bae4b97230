"""Making the controller that the settings ask for."""

import dataclasses
import inspect

from reenact.control.protocol import Controller
from reenact.data import ControllerInfo, Reference
from reenact.errors import InputError
from reenact.plugins import load_plugin
from reenact.robots import Robot
from reenact.settings import ReplaySettings

CONTROLLERS = {
    "tracker": "reenact.control.tracker:Tracker",
    "decoupled": "reenact.control.decoupled:Decoupled",
    "kinematic": "reenact.control.kinematic:Kinematic",
}


class Controllers:
    """Gives the controller for each episode of a run, loading each kind once."""

    def __init__(self, robot: Robot, settings: ReplaySettings) -> None:
        self._robot, self._settings = robot, settings
        self._loaded: dict[str, Controller] = {}

    def choose(self, reference: Reference) -> tuple[Controller, ControllerInfo]:
        if self._settings.controller != "auto":
            return self._load(self._settings.controller)
        name, reason = self._automatic(reference)
        controller, info = self._load(name)
        return controller, dataclasses.replace(info, notes=(f"Controller: {name}, {reason}.", *info.notes))

    def _automatic(self, reference: Reference) -> tuple[str, str]:
        if not self._robot.floating:
            return "kinematic", "as the robot is bolted down"
        if reference.whole_body:
            return "tracker", "as the episode moves the whole body"
        return "decoupled", "as the episode leaves the legs to us"

    def _load(self, name: str) -> tuple[Controller, ControllerInfo]:
        if name not in self._loaded:
            kind = load_plugin("controller", name, CONTROLLERS)
            if not all(callable(getattr(kind, method, None)) for method in ("reset", "step")):
                raise InputError(f"{name} is no controller: it needs reset(reference, state) and step(state).")
            offered = {"robot": self._robot, "settings": self._settings}
            self._loaded[name] = kind(
                **{key: offered[key] for key in inspect.signature(kind).parameters & offered.keys()}
            )
        controller = self._loaded[name]
        return controller, getattr(controller, "info", None) or ControllerInfo(name=name)
