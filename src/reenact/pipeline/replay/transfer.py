"""Transferring a demonstration to another arm, or to moved objects, through its gripper's path and command."""

from dataclasses import replace
from typing import Any

import numpy as np

from reenact.control import Controller
from reenact.control.pd import Pd
from reenact.data import CONTROL_HZ, Array, Episode, IkResult, Reference, SceneChoice
from reenact.errors import InputError
from reenact.geometry.poses import pose_errors
from reenact.kinematics.arms import arms_of, is_same_arm
from reenact.planning.picks.errand import Errand, Place, pose_of
from reenact.planning.picks.following import Follower
from reenact.planning.picks.rehearsal import Rehearsal
from reenact.planning.picks.search import PickSearch
from reenact.planning.picks.sources import recorded_errand, simulated_errand
from reenact.planning.picks.standing import Stand, stands
from reenact.planning.picks.warp import Grip
from reenact.retarget import retarget, with_episode
from reenact.retarget.columns import JointColumns
from reenact.retarget.names import match_joints
from reenact.retarget.resample import Resampler, played_frames
from reenact.retarget.tools.residuals import summarised
from reenact.robots import Robot, load_robot
from reenact.scenes import SceneConfig, choose_scene, load_scene_config
from reenact.scenes.build import place_in
from reenact.settings import StageSettings
from reenact.sim import Simulation, build_simulation
from reenact.sim.placing import with_object_at_grasp

TRIES = {"off": 8, "quick": 16, "thorough": 48}
"""Rehearsals for each carry, by --refine."""
_STANDS, _SPARE_LIFT_M, _STAND_M = 3, 0.025, 0.09


class Transfer:
    def __init__(self, episode: Episode, robot: Robot, settings: StageSettings) -> None:
        if robot.floating or not robot.arms or episode.hand or episode.skeleton:
            raise InputError(
                f"{episode.source} on {robot.name}: this needs an arm's demonstration, and a fixed-base arm to play it."
            )
        self.episode, self._robot, self._settings, self.notes = episode, robot, settings, list(episode.notes)
        self._source = load_robot(episode.origin.robot) if episode.origin.robot else robot
        self._is_own = not self._source.floating and is_same_arm(self._source, robot)
        self._bounds: dict[str, Array] = {}
        self.errand, self._scene, self._grip, self._joints = (
            self._simulated() if episode.scene and episode.scene.robot else self._recorded()
        )
        self.tries = TRIES[settings.control.refine] * max(1, len(self.errand.carries))

    def reference(self) -> Reference:
        """Return the reference. For a run in physics, it is rehearsed and adjusted until it succeeds."""
        control, tries = self._settings.control, 0
        if self.errand.carries and control.controller in ("auto", "pd"):
            search, best, tries = self.solved()
            made = best.reference
        else:
            search = self._search(self._stands()[0])
            made, _ = search.reference({}, search.grips)
        made = self.finished(
            made,
            {
                "transfer": {
                    "from": self._source.name,
                    "robot_place": list(search.follower.scene.robot or ()),
                    "rehearsals": tries,
                }
            },
        )
        return self._with_errors(made, search.follower)

    def solved(self) -> tuple[PickSearch, Rehearsal, int]:
        """Return the search with the best rehearsal's grips and joints, that rehearsal, and the rehearsal count."""
        found, total, random = [], 0, np.random.default_rng(0)
        for stand in self._stands()[:_STANDS]:
            search = self._search(stand)
            best, count, _ = search.run(self._start, {}, self.tries, random)
            total += count
            found.append((replace(search, grips=best.grips, hint=best.reference.joint_pos), best))
            if best.succeeds:
                break
        return *min(found, key=lambda each: each[1].rank), total

    def finished(self, made: Reference, report: dict[str, Any]) -> Reference:
        lead = np.zeros_like(made.joint_pos) if self.errand.carries or self.errand.is_recorded else None
        made = replace(made, episode=self.episode.index, lead=lead, report=report, notes=tuple(self.notes))
        return with_episode(made, self.episode)

    def _start(self, reference: Reference) -> tuple[Simulation, Controller]:
        controller = Pd(self._robot)
        return build_simulation(self._robot, reference, controller.info), controller

    def _simulated(self) -> tuple[Errand, SceneChoice, Grip, Array | None]:
        episode, robot, settings = self.episode, self._robot, self._settings
        assert episode.scene
        if settings.place or settings.model.scene not in (None, episode.scene.name):
            raise InputError(f"{episode.source} has its own table and objects. Leave out --scene and --place.")
        arm, joints = list(robot.arms)[-1], None
        if self._is_own and len(own := arms_of(robot)[arm].joints) == len(episode.joint_names):
            recorded = Resampler(episode.time).linear(episode.joint_pos)[played_frames(episode)]
            joints = np.tile(robot.home, (len(recorded), 1))
            joints[:, own] = recorded
        self._is_own = joints is not None
        return simulated_errand(episode, arm), episode.scene, Grip(is_tidy=not self._is_own), joints

    def _recorded(self) -> tuple[Errand, SceneChoice, Grip, Array | None]:
        episode, robot, settings = self.episode, self._robot, self._settings
        self._is_own |= bool(episode.tool_paths) or "columns" in episode.inputs or self._source.floating
        source = robot if self._is_own else self._source
        if len(source.arms) > len(robot.arms):
            raise InputError(
                f"{episode.source} has {len(source.arms)} arms, and {robot.name} has {len(robot.arms)}. Change --robot."
            )
        made = retarget(episode, source, settings.retarget, settings.model.scene)
        if self._is_own and any(unit.bounds for unit in episode.units.values()):
            self._bounds = JointColumns(episode, robot, match_joints(episode, robot)[0], []).bounds
        name = settings.model.scene or (episode.scene.name if episode.scene else source.default_scene)
        config, self.notes = choose_scene(source, name, episode.scene, None, episode.index).config, list(made.notes)
        if settings.place:
            config, notes = with_object_at_grasp(config, settings.place, source, made)
            self.notes += notes
        arms = dict(zip(reversed(source.arms), reversed(robot.arms), strict=False))
        errand, widest = recorded_errand(source, made, config, arms)
        place = place_in(source, load_scene_config(name))
        scene = SceneChoice(
            name, episode.scene.objects if episode.scene else {}, robot=(*place.position, place.yaw_deg)
        )
        grip = Grip(
            opening=widest if self._is_own else 1.0, lift_m=_missing_lift(errand, config), is_tidy=not self._is_own
        )
        return errand, scene, grip, made.joint_pos if self._is_own else None

    def _stands(self) -> list[Stand]:
        assert self._scene.robot
        if self._is_own:
            return [Stand(0.0, self._scene.robot, (self._grip,) * len(self.errand.carries), self._grip)]
        return stands(Follower(self._robot, self._scene, self.errand), self.errand, self._scene.robot, self._grip)

    def _search(self, stand: Stand) -> PickSearch:
        assert self._scene.robot
        scene = replace(self._scene, robot=stand.place)
        errand = self.errand.moved(pose_of(self._scene.robot)).seen_from(stand.place)
        if self.errand.is_recorded:
            scene = replace(scene, objects=scene.objects | {"stand": _stand_under(stand.place)})
        follower = Follower(self._robot, scene, errand, self._bounds)
        return PickSearch(follower, errand, stand.grips, stand.rest, self._joints)

    def _with_errors(self, made: Reference, follower: Follower) -> Reference:
        options, arms = self._settings.retarget, tuple(made.targets)
        errors = np.array([pose_errors(made.targets[arm], made.achieved[arm]) for arm in arms]).transpose(1, 2, 0)
        thresholds = options.max_ik_position_error_m, options.max_ik_rotation_error_deg
        contacts = follower.around.contacts(made.joint_pos)
        ik = IkResult(np.arange(made.frames) / CONTROL_HZ, errors[0], errors[1], *thresholds, *contacts, {}, arms)
        ik, notes = summarised(ik, arms)
        assert follower.scene.robot
        x, y, z, heading = follower.scene.robot
        # A simulated demonstration may be of an arm that reenact lacks.
        source = (self.errand.is_recorded and self.episode.origin.robot_type) or self._source.name
        how = f"{self._robot.name} follows the path and the command of the gripper" + f" of {source}" * (
            not self._is_own
        )
        where = (
            f"The arm stands where it reaches the task, at [{x:.2f}, {y:.2f}, {z:.2f}] and turned by {heading:.0f}°."
        )
        return replace(
            made, ik=ik, notes=(*made.notes, how + ".", *[where] * (follower.scene.robot != self._scene.robot), *notes)
        )


def _missing_lift(errand: Errand, config: SceneConfig) -> float:
    """Return the extra lift, in metres, that the recording needs to meet the task with a margin."""
    if not (task := config.success.task) or task.object not in errand.objects:
        return 0.0
    heights = np.sort(errand.objects[task.object][:, 2] - errand.objects[task.object][0, 2])[::-1]
    return max(
        0.0, task.lift_m + _SPARE_LIFT_M - float(heights[min(len(heights) - 1, round(task.seconds * CONTROL_HZ) + 10)])
    )


def _stand_under(place: Place) -> dict[str, Any]:
    x, y, z, _ = place
    half = max(z / 2, 1e-3)
    return {
        "shape": "cylinder",
        "size": (_STAND_M, half),
        "position": (x, y, z - half),
        "collides": False,
        "rgba": (0.3, 0.3, 0.32, 1),
    }
