"""Standing a fixed-base URDF robot on the floor. A URDF has no floor, so its root link may be at any height."""

import mujoco
import numpy as np

from reenact.data import Array
from reenact.robots.couplings import joints_above
from reenact.robots.specs import add_floor, compile_bare

_CLEARANCE_M = 0.001
# A wheel's mesh has corners, so it is tried at several angles.
_WHEEL_ANGLES = np.arange(16.0)


def stand_on_floor(spec: mujoco.MjSpec, where: str, notes: list[str]) -> float:
    """Remove the overlaps with the floor that no motion can change. Return how far the root was raised, in metres."""
    probe = spec.copy()
    solids = [geom for geom in spec.geoms if geom.contype]
    for number, geom in enumerate(geom for geom in probe.geoms if geom.contype):
        geom.name = f"solid {number}"
    floor_name = add_floor(probe).name
    model = compile_bare(probe, where)
    if (model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)).any():
        return 0.0
    data, floor = mujoco.MjData(model), model.geom(floor_name).id
    geoms = [model.geom(f"solid {number}").id for number in range(len(solids))]
    chains = [joints_above(model, model.geom_bodyid[geom]) for geom in geoms]

    def depths() -> Array:
        mujoco.mj_kinematics(model, data)
        return -np.array([mujoco.mj_geomDistance(model, data, floor, geom, 1.0, None) for geom in geoms])

    at_rest, is_hinge = depths(), model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
    upward = np.abs(data.xaxis[:, 2])
    inner = {joint for body in range(model.nbody) for joint in joints_above(model, body)[:-1]}
    rolling = set(np.flatnonzero(is_hinge & (upward < 0.1) & (model.jnt_limited == 0)).tolist()) - inner
    sunk = [place for place, chain in enumerate(chains) if chain and at_rest[place] > _CLEARANCE_M]
    on_wheels, lift = [place for place in sunk if chains[place][-1] in rolling], 0.0
    if len(wheels := list({chains[place][-1] for place in on_wheels})) > 1:
        for angle in _WHEEL_ANGLES:
            data.qpos[model.jnt_qposadr[wheels]] = angle
            lift = max(lift, float(depths()[on_wheels].max()) + _CLEARANCE_M)
        for body in spec.worldbody.bodies:
            body.pos[2] += lift
        notes.append(
            f"The robot is raised by {100 * lift:.1f} cm, so that it stands on its wheels. Its base stays fixed."
        )
    turning = [place for place in sunk if len(chains[place]) == 1 and (is_hinge & (upward > 0.9999))[chains[place][0]]]
    buried = [solids[place] for place in turning if at_rest[place] - lift > _CLEARANCE_M]
    for geom in buried:
        geom.contype = geom.conaffinity = 0
    if links := ", ".join(dict.fromkeys(geom.parent.name for geom in buried)):
        notes.append(f"Shapes of {links} reach into the floor however the first joint turns, so they do not collide.")
    return lift
