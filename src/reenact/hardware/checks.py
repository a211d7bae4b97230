"""What must hold before a real robot moves."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reenact.config import find_config
from reenact.data import PLANNER, FindingKind, Reference, Teleport
from reenact.errors import DamageError, InputError, ReenactError, UnknownNameError
from reenact.files import sha256_of
from reenact.hardware.model_changes import model_changes
from reenact.hardware.rig import HardwareConfig, read_hardware
from reenact.hardware.timing import Pace, peaks, slowdown
from reenact.kinematics.arms import arms_of
from reenact.pipeline.analysis.verify import MismatchError, verify
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.verdict import check_trace
from reenact.retarget.tools.table import find_table
from reenact.robots import Robot, check_stored_robot, is_same_robot
from reenact.robots.g1 import is_g1
from reenact.settings import HardwareSettings, ReplaySettings, RetargetSettings
from reenact.trace import Trace

_G1_CONTROLLERS = ("sonic", "twist2", "tracker", "decoupled")
_LIMIT_SLACK = 1e-6
_NEVER_ACCEPTED = (FindingKind.FALL, FindingKind.FAILURE, FindingKind.STALL)
_MOVES = {
    "mount": "the robot was moved onto the scene's table; say where it stands, with `robot:` in the scene, "
    "and replay again",
    "reach": "the robot was placed for a transferred or generated task, so the real objects are elsewhere",
    "table": "the scene's table was moved to the calibration's height; give it that height in the scene, "
    "and replay again",
}


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    text: str

    def __str__(self) -> str:
        return f"{'ok     ' if self.passed else 'REFUSED'}  {self.name}: {self.text}"


class Rehearsal:
    """The trace of a simulated episode. The robot runs this trace's own reference, so the two cannot differ."""

    def __init__(self, settings: HardwareSettings) -> None:
        acceptable = [kind for kind in FindingKind if kind not in _NEVER_ACCEPTED]
        for kind in sorted(settings.accepted - set(acceptable)):
            raise UnknownNameError("kind of finding to accept", kind, acceptable)
        self.settings, self.trace = settings, Trace(settings.trace)
        header, reference = self.trace.header, self.trace.reference()
        if header.source != "sim" or reference is None or reference.frames < 2:
            raise InputError(f"{self.trace.file} is not a rehearsal. Make one with `reenact replay`, in physics.")
        self.reference: Reference = reference
        self.replay = ReplaySettings.picked_from(header.settings)
        # A trace may come from anyone, and must not choose code to import.
        if ":" in self.replay.control.controller:
            raise InputError(f"{self.trace.file} ran under your own controller class, which the robot cannot take.")
        rehearsed = self.replay.model.robot_for(reference.origin.robot)
        if settings.robot and not is_same_robot(settings.robot, rehearsed):
            raise InputError(f"{self.trace.file} was rehearsed on {rehearsed}, not {settings.robot}. Correct --robot.")
        check_stored_robot(rehearsed, self.trace.file, settings.robot)
        self.robot: Robot = ModelCache(self.replay).robot(reference)
        if self.robot.joint_names != reference.joint_names:
            raise ReenactError(f"The robot will not move: {self.robot.path} has other joints than in the rehearsal.")
        self.is_g1 = is_g1(self.robot.joint_names)
        if self.robot.floating and not self.is_g1:
            raise InputError(f"{self.robot.name} has a floating base, and the G1 is the only such robot supported.")
        self.hardware: HardwareConfig = read_hardware(settings.rig, self.robot)
        self.arms = {} if self.is_g1 else {side: arms_of(self.robot)[side].joints for side in self.hardware.arms}
        self.joints: NDArray[np.intp] = (
            np.concatenate([*self.arms.values()]) if self.arms else np.arange(len(reference.joint_names))
        )
        """The indices of the joints that will be commanded."""
        driven = [*self.joints, *self.robot.index([*self.robot.fingers, *self.robot.couplings])]
        self.idle = np.setdiff1d(np.arange(len(reference.joint_names)), driven)
        """The indices of the uncommanded joints: an arm that the rig leaves out, a waist or a lift."""
        self.pace = Pace(self.hardware.speed_limits(self.robot)[self.joints], self.hardware.limits.acceleration)
        self.positions = reference.joint_pos[:, self.joints]
        self.digest = hashlib.sha256(reference.joint_pos).hexdigest()

    def require(self, checks: list[Check]) -> None:
        if refused := [check.name for check in checks if not check.passed]:
            raise ReenactError(f"The robot will not move, because of: {', '.join(refused)}.")

    def checks(self) -> Iterator[Check]:
        """Yield the checks that need no connection to the robot."""
        yield self._physics()
        yield self._robot()
        yield self._scene()
        yield from self._verdict()
        if ik := self.reference.ik:
            yield self._calibration(ik.table_sha256)
            asked, rehearsed = self.settings.orientation, ik.orientation or self.replay.retarget.absolute_orientation
            text = f"the rehearsal's is {rehearsed}" + (
                "" if asked == rehearsed else "; say so with --orientation, if you mean it"
            )
            yield Check("orientation", asked == rehearsed, text)
        yield from self._limits()
        if self.settings.move:
            missing = "name the robot's interface with --network (lo for the simulated one)"
            yield Check("network", bool(self.settings.network), self.settings.network or missing)

    def _physics(self) -> Check:
        controller, outcome = self.trace.header.controller, self.trace.contents.outcome
        if any(isinstance(answer.action, Teleport) for answer in self.trace.commands()):
            other = "auto" if self.is_g1 else "pd"
            return Check("physics", False, f"the rehearsal was only kinematic; replay with --controller {other}")
        if not outcome or not outcome.success:
            return Check("physics", False, f"the rehearsal failed: {outcome.failure if outcome else 'it is cut off'}")
        if controller.name == PLANNER:
            return Check(
                "physics",
                False,
                "the planner's commands have no feedback, so a real robot would fall; replay under a policy",
            )
        if self.is_g1 and (controller.name not in _G1_CONTROLLERS or len(self.joints) != 29):
            return Check("physics", False, f"a G1 runs {', '.join(_G1_CONTROLLERS)}, with --hands none")
        if controller.refined:
            return Check(
                "physics", False, "the rehearsal was refined, and a robot cannot look ahead; replay without --refine"
            )
        if self.trace.header.perturbation:
            return Check(
                "physics", False, "the rehearsal was perturbed, which widens its limits; replay without --perturb"
            )
        if controller.needs_odometry:
            terms = ", ".join(controller.needs_odometry)
            return Check("physics", False, f"the policy observes {terms}, which a real G1 does not report")
        if self.digest != self.trace.header.inputs.get("reference"):
            return Check("physics", False, "the trace's reference is not the one that was rehearsed")
        try:
            verify(self.trace.file)
        except (MismatchError, DamageError) as error:
            return Check("physics", False, str(error))
        return Check("physics", True, f"trajectory {self.digest[:12]} passed under {controller.name}, and verifies")

    def _robot(self) -> Check:
        path, changed = self.robot.path, next(model_changes(self.robot, self.trace), None)
        if changed or sha256_of(path) != self.trace.header.inputs["robot"]:
            part = f": its model has changed in {changed}" if changed else ""
            return Check("robot", False, f"{path} is not as it was in the rehearsal{part}; replay again")
        return Check("robot", True, f"{path} is as it was in the rehearsal, and so is its model")

    def _scene(self) -> Check:
        for move in self.trace.header.moves or ():
            return Check("scene", False, f"in the rehearsal, {_MOVES.get(move, 'the scene was changed')}")
        own = self.reference.scene
        try:
            path = find_config("scene", self.replay.model.scene or (own.name if own else self.robot.default_scene))
        except InputError as error:
            return Check("scene", False, str(error))
        if not path.is_file() or sha256_of(path) != self.trace.header.inputs["scene"]:
            return Check("scene", False, f"{path} is not as it was in the rehearsal; replay again")
        return Check("scene", True, f"the rehearsal took place in {path}, as it is written")

    def _verdict(self) -> Iterator[Check]:
        """Yield a check for each kind of finding. A failure is refused by `_physics`, and cannot be accepted."""
        outcome = check_trace(self.trace, self.robot, self.replay.checks, self.reference)
        if FindingKind.COLLISION not in outcome.checks:
            remedy = "give its links some, or set `shapes: visual` in its file"
            yield Check("collision", False, f"not checked, as {self.robot.name} has no collision shapes; {remedy}")
        elif outcome.verdict == "faithful":
            unchecked = "" if FindingKind.TIMESTAMP_GAPS in outcome.checks else "; the source's data was not checked"
            yield Check("verdict", True, f"faithful{unchecked}")
        if own := self.replay.checks.changed():
            flags = " ".join(f"{option.flag} {self.replay.values()[option.name]}" for option in own)
            yield Check("thresholds", True, f"the rehearsal was judged by its own {flags}")
        for kind in dict.fromkeys(finding.kind for finding in outcome.findings if not finding.is_failure):
            worst, *others = (finding for finding in outcome.findings if finding.kind == kind)
            text = worst.details + (f", and {len(others)} more" if others else "")
            if kind in _NEVER_ACCEPTED:
                yield Check(kind, False, f"{text}; that can damage a real motor, so correct the motion or the scene")
            elif kind in self.settings.accepted:
                yield Check(kind, True, f"{text}; accepted")
            else:
                yield Check(kind, False, f"{text}; to run anyway, add --accept {kind}")

    def _calibration(self, rehearsed_sha256: str | None) -> Check:
        try:
            table = find_table(self.robot, RetargetSettings(rig=self.settings.rig, deployment_profile="local"))
        except InputError as error:
            return Check("calibration", False, str(error).replace(", or pass --deployment-profile sim", ""))
        assert table
        if not table.verified:
            return Check("calibration", False, f"{table.file} is not verified; run `reenact robot calibrate`")
        if rehearsed_sha256 != table.sha256:
            return Check("calibration", False, f"the rehearsal did not use {table.file} as it is now; replay again")
        return Check("calibration", True, f"{table.file} ({str(table.sha256)[:12]}) is physical and verified")

    def _limits(self) -> Iterator[Check]:
        limits, (low, high) = self.pace, self.hardware.position_limits(self.robot)[self.joints].T
        beyond = np.maximum(low - self.positions, self.positions - high).max(axis=0)
        worst = self.joints[beyond.argmax()]
        inside = beyond.max() <= _LIMIT_SLACK
        excess = f"{beyond.max():.3f} {'m' if self.robot.slides[worst] else 'rad'}"
        text = "all hold" if inside else f"{self.robot.joint_names[worst]} goes {excess} past its limit"
        yield Check("position limits", inside, text)
        (speeds, acceleration), factor = peaks(self.positions), slowdown(self.positions, limits)
        allowed = np.broadcast_to(limits.velocity, speeds.shape)
        fastest = (speeds / allowed).argmax()
        text = f"the motion peaks at {speeds[fastest]:.2f} rad/s and {acceleration:.1f} rad/s²"
        text += f", against {allowed[fastest]:g} and {limits.acceleration:g}"
        if factor > 1:
            text += (
                "; a balancing robot cannot be slowed down" if self.is_g1 else f", so it runs {factor:.2f} times slower"
            )
        yield Check("speed limits", factor == 1 or not self.is_g1, text)
