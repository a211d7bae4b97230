"""Retargeting a skeleton."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode, Finding, FindingKind, Reference, Skeleton
from reenact.data.skeleton import ARM, LEG, SIDES
from reenact.geometry.rotations import unit
from reenact.geometry.series import marked, runs
from reenact.kinematics.costs import NoSliding, OnPlanes
from reenact.kinematics.humanoid import humanoid_of
from reenact.kinematics.linkages import close_linkages
from reenact.kinematics.solver import Term
from reenact.kinematics.whole_body import Obstacles, WholeBodyIk
from reenact.retarget.body.costs import BodyCosts
from reenact.retarget.body.hands import finger_joints
from reenact.retarget.body.setting import Setting, setting_of
from reenact.retarget.body.standing import balance_cost
from reenact.retarget.body.touching import Touching
from reenact.retarget.resample import Resampler, played_frames, pose_velocity, velocity
from reenact.retarget.stage import Stage
from reenact.robots import Robot
from reenact.settings import RetargetSettings

_MOST_DRIFT_M = 0.3
"""The largest change of floor height within a second. Motion estimated from video drifts by a third of this."""


def retarget_skeleton(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None) -> Reference:
    """Retarget a person's motion to a humanoid."""
    assert episode.skeleton
    resampler, body = Resampler(episode.time), episode.skeleton
    points, hands = (
        {name: resampler.linear(path) for name, path in each.items()} for each in (body.points, body.hands)
    )
    rotations = {name: resampler.rotations(turns) for name, turns in body.rotations.items()}
    objects = {name: resampler.poses(path) for name, path in episode.objects.items()}
    played = replace(episode, notes=(*episode.notes, *[resampler.note] * (not resampler.unchanged)))
    humanoid, stage, infers = humanoid_of(robot), Stage(robot, episode, scene), settings.supports == "infer"
    skeleton = Skeleton(points, rotations, hands)
    return follow_skeleton(played, setting_of(skeleton, objects, humanoid, stage, infers=infers, may_move=True), robot)


def follow_skeleton(episode: Episode, setting: Setting, robot: Robot) -> Reference:
    humanoid, skeleton = humanoid_of(robot), setting.skeleton
    costs, touching = BodyCosts(humanoid, setting), Touching(humanoid, setting)
    terms: list[Term] = [NoSliding(costs.planted), OnPlanes(costs.planes + touching.planes)]
    # A learned tracker finds its own balance, and was trained on motion that follows the person's limbs.
    terms += [] if "tracker" in robot.config.policies else [balance_cost(humanoid, skeleton, setting.contacts)]
    objects = {name: each.placed.path for name, each in setting.objects.items()}
    obstacles = setting.model and Obstacles(setting.model, objects, costs.apart)
    solver = WholeBodyIk(humanoid, costs.vectors + touching.vectors, terms, obstacles)
    fingers, of_fingers = finger_joints(skeleton, robot)
    joint_pos, root_pose = solver.solve(costs.root_guess, fingers)
    joint_pos, wanted, scale = (
        close_linkages(robot, joint_pos, (*solver.joint_names, *fingers)),
        costs.points,
        costs.scale,
    )
    follows = dict(zip(robot.joint_names, (joint_pos != robot.home).any(axis=0), strict=True))
    driven = tuple(name for name in robot.joint_names if name in solver.joint_names or follows[name])
    del solver, costs, touching, terms  # Free the targets before the peak of memory use.
    reached, kept = humanoid.skeleton(joint_pos, root_pose).points, played_frames(episode)
    errors = limb_errors(wanted, reached)[kept]
    scaled = f"Scaled by {scale:.2f} to {robot.name}'s legs; limbs point {errors.mean():.1f}° off on average."
    notes = [*setting.notes, *humanoid.notes, scaled, *of_fingers]
    if absent := ", ".join(name for name in episode.objects if name not in objects):
        notes.append(f"These are not free objects of the scene, and are left out: {absent}.")
    return Reference(
        episode=episode.index,
        joint_names=robot.joint_names,
        joint_pos=joint_pos[kept],
        joint_vel=velocity(joint_pos)[kept],
        driven=driven,
        root_pose=root_pose[kept],
        root_vel=pose_velocity(root_pose)[kept],
        whole_body=True,
        skeleton_points={name: path[kept] for name, path in wanted.items()},
        objects={name: path[kept] for name, path in objects.items()},
        object_joints={
            name: Resampler(episode.time).linear(each)[kept] for name, each in episode.object_joints.items()
        },
        scene=setting.scene,
        data_findings=_missing_terrain(setting, robot, kept, len(errors)),
        report={
            "retargeting": {
                "scale": scale,
                "limb_error_mean_deg": float(errors.mean()),
                "limb_error_max_deg": float(errors.max()),
            }
        },
        notes=(*episode.notes, *notes),
    )


def _missing_terrain(setting: Setting, robot: Robot, kept: slice, frames: int) -> tuple[Finding, ...] | None:
    """Report rests on nothing, or else changes of height that are too fast to be drift, as in a drop from a bar."""
    lost = [rest for rest in (setting.terrain.lost if setting.terrain else ()) if rest.first < frames]
    if stretches := runs(marked([(rest.first, rest.last) for rest in lost], frames)):
        worst, value, limit = stretches[0][0], None, None
        text = f"the source's {lost[0].part.replace('_', ' ')} rests on ground that the scene lacks"
    elif stretches := runs((heights := setting.lost_height[kept]) > _MOST_DRIFT_M):
        worst, value, limit = int(heights.argmax()), float(heights.max()), _MOST_DRIFT_M
        text = f"the source climbs or drops {value:.2f} m on something that the scene lacks"
        text += ", and is played on level ground"
    else:
        return None
    return (
        Finding(
            kind=FindingKind.TERRAIN,
            subject=robot.base,
            value=value,
            unit="m",
            worst_time=worst / CONTROL_HZ,
            ranges=tuple((first / CONTROL_HZ, last / CONTROL_HZ) for first, last in stretches),
            limit=limit,
            text=text,
        ),
    )


def limb_errors(wanted: dict[str, Array], reached: dict[str, Array]) -> Array:
    """Return the angles (T, bones) in degrees between the two skeletons' thighs, shins, upper arms and forearms."""
    bones = [(f"{side}_{a}", f"{side}_{b}") for side in SIDES for limb in (LEG, ARM) for a, b in pairwise(limb)]
    bones = [(a, b) for a, b in bones if b in reached]
    cosines = [(unit(wanted[b] - wanted[a]) * unit(reached[b] - reached[a])).sum(axis=1) for a, b in bones]
    return np.degrees(np.arccos(np.clip(cosines, -1, 1))).T
