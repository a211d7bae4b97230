"""Making the controller that the settings ask for."""

import dataclasses
import inspect
from functools import cached_property

from reenact.assets import resolve
from reenact.assets.store import is_available
from reenact.control.protocol import Controller, check_controller, info_of
from reenact.control.sonic.weights import DEFAULT, is_sonic
from reenact.data import ControllerInfo, Reference
from reenact.errors import ReenactError, WrongControllerError
from reenact.plugins import load_plugin
from reenact.robots import Robot
from reenact.robots.g1 import is_g1
from reenact.settings import ControlSettings

CONTROLLERS = {
    "sonic": "reenact.control.sonic.controller:Sonic",
    "twist2": "reenact.control.tracker:Twist2",
    "tracker": "reenact.control.tracker:Tracker",
    "decoupled": "reenact.control.decoupled:Decoupled",
    "planner": "reenact.control.planned:PlannedServos",
    "pd": "reenact.control.pd:Pd",
    "kinematic": "reenact.control.kinematic:Kinematic",
    "external": "reenact.control.external.controller:External",
}
_WITHOUT_POLICY = ("planner", "pd", "kinematic", "external")


@dataclasses.dataclass(frozen=True)
class _Choice:
    name: str
    reason: str
    stand_in_for: str | None = None


class Controllers:
    """Chooses the controller for each episode of a run, and keeps each kind loaded for the next."""

    def __init__(
        self,
        robot: Robot,
        settings: ControlSettings,
        earlier_tracker: str | None = None,
        *,
        handles_objects: bool = False,
    ) -> None:
        """`earlier_tracker` is the controller that `auto` chose in the run that is being resumed."""
        self._robot, self._settings, self._earlier_tracker = robot, settings, earlier_tracker
        self._handles_objects = handles_objects
        self._loaded: dict[str, tuple[str | None, Controller]] = {}

    def choose(self, reference: Reference) -> tuple[Controller, ControllerInfo]:
        if self._settings.controller != "auto":
            return self._named(self._settings.controller, reference)
        choice = self._automatic(reference)
        controller, info = self._named(choice.name, reference)
        notes = (f"Controller: {choice.name}, {choice.reason}.", *info.notes)
        return controller, dataclasses.replace(info, notes=notes, stand_in_for=choice.stand_in_for)

    def _named(self, name: str, reference: Reference) -> tuple[Controller, ControllerInfo]:
        if self._settings.policy and name in _WITHOUT_POLICY:
            raise WrongControllerError(
                f"--policy {self._settings.policy} would not be used: the controller is {name}, which runs no policy. "
                "reenact runs policies that track a motion or walk, on a floating-base robot.",
                "Leave out --policy to replay the demonstration itself, or wrap the policy in a controller of your own "
                "(docs/guides/controllers.md).",
            )
        if reference.tokens and not reference.driven and name in CONTROLLERS and name != "sonic":
            raise WrongControllerError(
                f"The episode holds SONIC's tokens and no joints, so the {name} controller has nothing to play.",
                "Use --controller sonic.",
            )
        episodes_own = {"tracker": reference.policy, "sonic": reference.tokens.model if reference.tokens else None}
        controller = self._load(name, self._settings.policy or episodes_own.get(name))
        return controller, info_of(controller, name, reference)

    def _automatic(self, reference: Reference) -> _Choice:
        settings = self._settings
        if not self._robot.floating and self._handles_objects:
            return _Choice("pd", "as --place asks for physics")
        if not self._robot.floating and settings.refine != "off":
            return _Choice("pd", "as --refine asks for physics")
        if not self._robot.floating and reference.lead is not None:
            return _Choice("pd", "as the episode moves objects")
        if not self._robot.floating:
            return _Choice("kinematic", "as the robot has a fixed base")
        if reference.tokens:
            return _Choice("sonic", "as the episode is a recording of its tokens")
        if settings.sonic_mode or (settings.policy and is_sonic(settings.policy)):
            return _Choice("sonic", "as the settings are SONIC's")
        if settings.policy:
            return self._for_the_policy
        if reference.policy:
            return _Choice("tracker", "with the policy that the motion came with")
        if not reference.whole_body:
            return _Choice("decoupled", "as the episode does not move the legs")
        return self._best_tracker

    @cached_property
    def _for_the_policy(self) -> _Choice:
        from reenact.control.policy.formats import load_spec
        from reenact.control.policy.observation import Observation

        if Observation(load_spec(resolve(str(self._settings.policy)), self._robot), self._robot).tracks:
            return _Choice("tracker", "as the policy tracks a motion")
        return _Choice("decoupled", "as the policy walks at a commanded velocity")

    @cached_property
    def _best_tracker(self) -> _Choice:
        name, has_own = self._robot.name, "tracker" in self._robot.config.policies
        if not (has_own or is_g1(self._robot.joint_names)):
            return _Choice("planner", f"as the episode moves the whole body, and {name} has no tracking policy")
        if self._settings.refine == "thorough" and self._settings.device == "cpu" and not self._earlier_tracker:
            return _Choice("planner", "as --refine thorough asks for the closest motion")
        if not is_g1(self._robot.joint_names):
            return _Choice("tracker", f"as the episode moves the whole body, and {name} has a tracking policy")
        if earlier := self._earlier_tracker:
            return _Choice(earlier, "as in the run's finished episodes", "sonic" if earlier == "tracker" else None)
        # Only SONIC takes --device. With that flag, its error is shown in place of a fallback.
        if self._settings.device != "cpu" or not (no_sonic := self._obstacle("sonic", f"sonic-{DEFAULT}")):
            return _Choice("sonic", "as the episode moves the whole body")
        if not (no_twist2 := self._obstacle("twist2", "twist2")):
            return _Choice("twist2", f"as the episode moves the whole body, and SONIC {no_sonic}")
        reason = f"which knows one dance, so a failure is inconclusive: SONIC {no_sonic}, and TWIST2 {no_twist2}"
        return _Choice("tracker", reason, stand_in_for="sonic")

    def _obstacle(self, name: str, asset: str) -> str | None:
        """Return why a controller is not available, or None if it is."""
        if not is_available(asset):
            return f"cannot be downloaded (`reenact assets fetch {asset}` says why)"
        try:
            self._load(name, None)
        except ReenactError as error:
            return f"does not start ({error})"
        return None

    def _load(self, name: str, policy: str | None) -> Controller:
        if name not in self._loaded or self._loaded[name][0] != policy:
            kind = load_plugin("controller", name, CONTROLLERS)
            check_controller(kind, name)
            offered = {"robot": self._robot, "settings": dataclasses.replace(self._settings, policy=policy)}
            wanted = inspect.signature(kind).parameters
            self._loaded[name] = policy, kind(**{key: value for key, value in offered.items() if key in wanted})
        return self._loaded[name][1]
