"""Playing an errand in a private simulation, up to the first carry that fails."""

import math
from typing import NamedTuple

import numpy as np

from reenact.control import Controller
from reenact.data import CONTROL_HZ, Array, Reference
from reenact.geometry.poses import compose
from reenact.geometry.rotations import angle_deg
from reenact.kinematics.arms import IDENTITY, Arm
from reenact.planning.picks.errand import Errand
from reenact.planning.picks.warp import Grip, sag_of
from reenact.scenes.stance import robot_bodies
from reenact.sim import Simulation, Snapshot
from reenact.sim.termination import stays_down

# How far from its path an object may be while it is carried, and once it has been put down.
_CARRIED_M, _PUT_M, _MOST_SAG_DEG = 0.03, 0.025, 35.0
_MOST_LAG_M = 0.05
"""The largest gripper lag, as of a fitted arm, that is subtracted from a carried object's error."""


class Checkpoint(NamedTuple):
    frame: int
    snapshot: Snapshot
    scrapes: int


class Rehearsal(NamedTuple):
    reference: Reference
    grips: tuple[Grip, ...]
    succeeds: bool
    passed: int
    """The number of checks passed. Each carry has two: one for its pick and one for its placement."""
    error_m: float
    """The object's error at the first check that failed."""
    sag: Array
    """The `Grip.sag` measured in the carry that failed."""
    scrapes: int
    """The number of frames in which the robot touched a fixed object."""
    checkpoints: tuple[Checkpoint, ...]
    """A checkpoint after each carry that passed."""
    fault: str
    """A description of the failure, if there was one."""

    @property
    def rank(self) -> tuple[bool, int, float, int]:
        return not self.succeeds, -self.passed, self.error_m, self.scrapes


class Rehearser:
    def __init__(self, simulation: Simulation, controller: Controller, checkpoints: tuple[Checkpoint, ...]) -> None:
        """Continue from the last of the `checkpoints`. The reference must be unchanged up to that frame."""
        assert simulation.reference
        self._simulation, self._controller, self._checkpoints = simulation, controller, checkpoints
        self._reference, model, self._scrapes = simulation.reference, simulation.physics.model, 0
        bodies = model.geom_bodyid
        # These sum to 1 over a contact's two geoms if a link touches a fixed object.
        self._kinds = np.where(model.body_weldid[bodies] == 0, 0, np.where(robot_bodies(model)[bodies], 1, 2))
        controller.reset(self._reference, simulation.state)
        if checkpoints:
            simulation.restore(checkpoints[-1].snapshot)
            self._scrapes = checkpoints[-1].scrapes

    def played(
        self, errand: Errand, arms: dict[str, Arm], grips: tuple[Grip, ...], placements: dict[int, int]
    ) -> Rehearsal:
        """Play the errand. `placements` maps each carry's index to the first frame of its placement."""
        simulation, checkpoints, sag = self._simulation, list(self._checkpoints), IDENTITY

        def result(passed: int, error: float) -> Rehearsal:
            succeeds = not error and bool(simulation.outcome and simulation.outcome.success)
            fault = str(simulation.outcome and simulation.outcome.failure)
            if error:
                when = "once it is put down" if passed % 2 else "in the gripper"
                fault = f"the {errand.carries[passed // 2].object} is {100 * error:.1f} cm from its path {when}"
            rest = self._scrapes, tuple(checkpoints), fault
            return Rehearsal(self._reference, grips, succeeds, passed, error, sag, *rest)

        for number, carry in list(enumerate(errand.carries))[len(checkpoints) :]:
            path, places = errand.objects[carry.object], simulation.header.layout.objects
            highest = carry.close + int(path[carry.close : carry.release, 2].argmax())
            frame = self._play_to(
                min(placements.get(number, highest), carry.release - 1) if errand.is_recorded else highest
            )
            found, wanted = simulation.state.qpos[places[carry.object].pose].copy(), path[frame]
            is_down = stays_down(path[: frame + 1, 2], found[2])
            if not errand.is_recorded:
                found[:3] -= self._lag(arms[carry.arm], frame)
            if (error := math.dist(found[:3], wanted[:3])) > _CARRIED_M or is_down:
                return result(2 * number, error)
            if angle_deg(found[3:], wanted[3:]) > _MOST_SAG_DEG:  # A round object's rotation is irrelevant.
                found[3:] = wanted[3:]
            sag = compose(grips[number].sag, sag_of(errand.tools[carry.arm][frame], wanted, found))
            halfway = [(carry.release + each.close) // 2 for each in errand.carries[number + 1 :]]
            frame = self._play_to(min([carry.release + CONTROL_HZ, *halfway]))
            errors = {
                name: math.dist(simulation.state.qpos[places[name].pose][:3], each[frame, :3])
                for name, each in errand.objects.items()
                if errand.is_recorded
            }
            if (error := max(errors.values(), default=0)) > _PUT_M:
                # An object that was knocked over needs another grip, not a corrected placement.
                return result(2 * number + (error == errors[carry.object]), error)
            if len(errand.tools) == 1 and halfway and not simulation.outcome:
                checkpoints.append(Checkpoint(frame, simulation.snapshot(), self._scrapes))
        self._play_to(errand.frames)
        return result(2 * len(grips), 0.0)

    def _lag(self, arm: Arm, frame: int) -> Array:
        joints = np.array([self._simulation.state.joint_pos, self._reference.joint_pos[frame]])[:, arm.joints]
        lag = np.subtract(*arm.tool_pose(joints)[:, :3])
        return np.asarray(lag * _MOST_LAG_M / max(_MOST_LAG_M, float(np.linalg.norm(lag))))

    def _play_to(self, frame: int) -> int:
        """Play up to `frame` or the end of the episode, and return the frame reached."""
        simulation = self._simulation
        while simulation.state.frame < frame and not simulation.outcome:
            simulation.advance(self._controller.step(simulation.header.sensed(simulation.state)))
            self._scrapes += 1 in self._kinds[simulation.physics.data.contact.geom].sum(axis=1)
        return simulation.state.frame
