"""Making the controller that the settings ask for."""

import dataclasses
import inspect

from reenact.control.protocol import Controller
from reenact.data import ControllerInfo, Reference
from reenact.errors import InputError, ReenactError
from reenact.plugins import load_plugin
from reenact.robots import Robot
from reenact.settings import ReplaySettings

CONTROLLERS = {
    "sonic": "reenact.control.sonic.controller:Sonic",
    "external": "reenact.control.external.controller:External",
    "pd": "reenact.control.pd:Pd",
    "tracker": "reenact.control.tracker:Tracker",
    "decoupled": "reenact.control.decoupled:Decoupled",
    "kinematic": "reenact.control.kinematic:Kinematic",
}


class Controllers:
    """Gives the controller for each episode of a run, loading each kind once."""

    def __init__(self, robot: Robot, settings: ReplaySettings) -> None:
        self._robot, self._settings = robot, settings
        self._loaded: dict[str, Controller] = {}
        self._obstacle: str | None = None

    def choose(self, reference: Reference) -> tuple[Controller, ControllerInfo]:
        if self._settings.controller != "auto":
            return self._named(self._settings.controller, reference)
        name, reason = self._automatic(reference)
        stand_in_for = None
        if name == "sonic" and "token" not in reference.tracks and (obstacle := self._sonic_obstacle()):
            name, stand_in_for = "tracker", name
            reason = f"standing in for SONIC, which {obstacle}; a failure is inconclusive"
        controller, info = self._named(name, reference)
        notes = (f"Controller: {name}, {reason}.", *info.notes)
        return controller, dataclasses.replace(info, notes=notes, stand_in_for=stand_in_for)

    def _named(self, name: str, reference: Reference) -> tuple[Controller, ControllerInfo]:
        controller = self._load(name)
        if describe := getattr(controller, "info_for", None):
            return controller, describe(reference)
        return controller, getattr(controller, "info", None) or ControllerInfo(name=name)

    def _automatic(self, reference: Reference) -> tuple[str, str]:
        policy = self._settings.policy or ""
        if not self._robot.floating:
            return "kinematic", "as the robot is bolted down"
        if "token" in reference.tracks:
            return "sonic", "as the episode is a recording of its tokens"
        if self._settings.sonic_mode or (policy and not policy.endswith(".onnx")):
            return "sonic", "as the settings are SONIC's"
        if not reference.whole_body:
            return "decoupled", "as the episode leaves the legs to us"
        return "tracker" if policy else "sonic", "as the episode moves the whole body"

    def _sonic_obstacle(self) -> str | None:
        """Why SONIC can't be had, unless the user's settings ask for it: then its own error is the answer."""
        if self._settings.policy or self._settings.sonic_mode or self._settings.device != "cpu":
            return None
        if self._obstacle is None:
            from reenact.control.sonic.weights import is_to_be_had

            self._obstacle = (
                "" if is_to_be_had() else "cannot be downloaded (`reenact assets fetch sonic-v1_1` says why)"
            )
            try:
                if not self._obstacle:
                    self._load("sonic")
            except ReenactError as error:
                self._obstacle = f"does not start ({error})"
        return self._obstacle

    def _load(self, name: str) -> Controller:
        if name not in self._loaded:
            kind = load_plugin("controller", name, CONTROLLERS)
            if not all(callable(getattr(kind, method, None)) for method in ("reset", "step")):
                raise InputError(f"{name} is no controller: it needs reset(reference, state) and step(state).")
            offered = {"robot": self._robot, "settings": self._settings}
            self._loaded[name] = kind(
                **{key: offered[key] for key in inspect.signature(kind).parameters & offered.keys()}
            )
        return self._loaded[name]
