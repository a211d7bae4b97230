"""Retargeting a skeleton."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from reenact.data import Array, Episode, Reference, Skeleton
from reenact.data.skeleton import ARM, LEG, SIDES, middle
from reenact.geometry.rotations import Y, about_z, multiply, rotate, unit
from reenact.kinematics.costs import NoSliding
from reenact.kinematics.humanoid import humanoid_of
from reenact.kinematics.linkages import close_linkages
from reenact.kinematics.whole_body import WholeBodyIk
from reenact.retarget.body.contacts import find_contacts
from reenact.retarget.body.costs import BodyCosts
from reenact.retarget.body.standing import balance_cost
from reenact.retarget.resample import Resampler, played_frames, pose_velocity, velocity
from reenact.robots import Robot
from reenact.settings import RetargetSettings

_NOTED_RISE_M = 0.05


def retarget_skeleton(episode: Episode, robot: Robot, _settings: RetargetSettings, _scene: str | None) -> Reference:
    """A person's motion, from the origin and facing +X."""
    assert episode.skeleton
    resampler, notes = Resampler(episode.time), ["Moved to start at the origin, facing +X."]
    if not resampler.unchanged:
        notes.append(resampler.note)
    points = {name: resampler.linear(path) for name, path in episode.skeleton.points.items()}
    rotations = {name: resampler.rotations(turns) for name, turns in episode.skeleton.rotations.items()}
    played = replace(episode, notes=(*episode.notes, *notes))
    return follow_skeleton(played, _at_origin(Skeleton(points, rotations)), robot)


def follow_skeleton(episode: Episode, skeleton: Skeleton, robot: Robot) -> Reference:
    """The skeleton is at the control rate."""
    humanoid, contacts = humanoid_of(robot), find_contacts(skeleton)
    costs = BodyCosts(humanoid, skeleton, contacts)
    # A learned tracker finds its own balance, and was trained on motion that follows the person's limbs.
    balance = [] if "tracker" in robot.config.policies else [balance_cost(humanoid, skeleton, contacts)]
    solver = WholeBodyIk(humanoid, costs.vectors, [NoSliding(costs.planted), *balance])
    joint_pos, root_pose = solver.solve(costs.root_guess)
    joint_pos, wanted, scale = close_linkages(robot, joint_pos, solver.joint_names), costs.points, costs.scale
    follows = dict(zip(robot.joint_names, (joint_pos != robot.home).any(axis=0), strict=True))
    driven = tuple(name for name in robot.joint_names if name in solver.joint_names or follows[name])
    del solver, costs, balance  # Their targets would add to the peak of memory, which comes next.
    reached, kept = humanoid.skeleton(joint_pos, root_pose).points, played_frames(episode)
    errors = limb_errors(wanted, reached)[kept]
    scaled = f"Scaled by {scale:.2f} to {robot.name}'s legs; limbs point {errors.mean():.1f}° off on average."
    notes = [*humanoid.notes, scaled]
    if (rise := np.ptp(contacts.floor[kept])) > _NOTED_RISE_M:
        notes.append(f"The ground under the source rises and falls by {rise:.2f} m, and is taken as a level floor.")
    if episode.objects:
        notes.append(
            f"The paths of these objects do not fit another body, and are left out: {', '.join(episode.objects)}."
        )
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
        scene=None if episode.objects else episode.scene,
        report={
            "retargeting": {
                "scale": scale,
                "limb_error_mean_deg": float(errors.mean()),
                "limb_error_max_deg": float(errors.max()),
            }
        },
        notes=(*episode.notes, *notes),
    )


def limb_errors(wanted: dict[str, Array], reached: dict[str, Array]) -> Array:
    """(T, bones) degrees between the thighs, shins, upper arms and forearms that both skeletons have."""
    bones = [(f"{side}_{a}", f"{side}_{b}") for side in SIDES for limb in (LEG, ARM) for a, b in pairwise(limb)]
    bones = [(a, b) for a, b in bones if b in reached]
    cosines = [(unit(wanted[b] - wanted[a]) * unit(reached[b] - reached[a])).sum(axis=1) for a, b in bones]
    return np.degrees(np.arccos(np.clip(cosines, -1, 1))).T


def _at_origin(skeleton: Skeleton) -> Skeleton:
    left = rotate(skeleton.rotations["pelvis"][0], Y)
    turn, start = about_z(np.arctan2(left[0], left[1])), middle(skeleton.points, "hip")[0] * (1, 1, 0)
    points = {name: rotate(turn, path - start) for name, path in skeleton.points.items()}
    return Skeleton(points, {name: multiply(turn, turns) for name, turns in skeleton.rotations.items()})
