"""Links whose collision shapes overlap in every pose, as the hulls of a pelvis and a thigh may."""

from collections import Counter

import mujoco
import numpy as np

from reenact.robots.couplings import couplings_of, with_followers
from reenact.robots.specs import compile_bare

_POSES, _LASTING_SHARE = 40, 0.9


def exclude_lasting_overlaps(spec: mujoco.MjSpec, where: str, notes: list[str]) -> None:
    """Disable collisions between the links that overlap in nearly all of a fixed sample of poses.

    No motion separates them, so their contact would only throw the joints between them against their stops.
    """
    model = compile_bare(spec.copy(), where)
    data, couplings, random = mujoco.MjData(model), couplings_of(model), np.random.default_rng(0)
    joints = [joint for joint in map(model.joint, range(model.njnt)) if len(joint.qpos0) == 1]
    leaders = {each.name: each.range if each.limited[0] else (-np.pi, np.pi) for each in joints}
    leaders = {name: limits for name, limits in leaders.items() if name not in couplings}
    counts = Counter[tuple[int, int]]()
    for _ in range(_POSES):
        pose = {name: random.uniform(*limits) for name, limits in leaders.items()}
        for name, position in with_followers(pose, couplings).items():
            data.joint(name).qpos = position
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        bodies = np.sort(model.geom_bodyid[data.contact.geom[data.contact.dist < 0]])
        counts.update({(first, second) for first, second in bodies.tolist() if first})
    pairs = [
        (model.body(first).name, model.body(second).name)
        for (first, second), count in sorted(counts.items())
        if count >= _LASTING_SHARE * _POSES
    ]
    for first, second in pairs:
        spec.add_exclude(bodyname1=first, bodyname2=second)
    if pairs:
        listed = ", ".join(" / ".join(pair) for pair in pairs)
        notes.append(f"These links overlap in nearly every pose, so they do not collide with each other: {listed}.")
