"""The object drops onto the table with its XY fixed, and the hand stays attached to it."""

import mujoco
import numpy as np

from reenact.assets.blobs import locate
from reenact.data import CONTROL_HZ, Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import angle_deg, rotate
from reenact.retarget.clips.motion import ClipMotion

_STEPS = 20
_CLEARANCE, _HIGHEST_DROP = 0.02, 0.3


def settled(motion: ClipMotion, mesh: str, table_z: float, seconds: float, notes: list[str]) -> tuple[ClipMotion, int]:
    """The drop, then the whole clip carried along by it; and how many frames the drop takes."""
    assert motion.object is not None
    first, frames = motion.object[0], round(seconds * CONTROL_HZ)
    model, corners = _model(mesh, table_z)
    gap = first[2] + rotate(first[3:], corners)[:, 2].min() - table_z
    raised = 0.0 if -0.001 <= gap <= _HIGHEST_DROP else _CLEARANCE - gap
    if raised:
        side = "above" if gap > 0 else "below"
        notes.append(f"The object starts {abs(gap):.3f} m {side} the table, so the clip is moved by {raised:+.3f} m.")

    data, path = mujoco.MjData(model), np.tile(first, (frames + 1, 1))
    data.qpos = first[2] + raised, *first[3:]
    for pose in path:
        pose[2:] = data.qpos
        mujoco.mj_step(model, data, _STEPS)
    turn = angle_deg(path[-1, 3:], first[3:])
    notes.append(
        f"Settled the object on the table at {table_z:g} m: it dropped {100 * (path[0, 2] - path[-1, 2]):.1f} cm and "
        f"turned {turn:.1f}°, and the clip with it (--no-settle to skip)."
    )
    rows = np.arange(frames + motion.frames)
    return motion.take(np.maximum(rows - frames, 0)).moved(compose(path, invert(first))[rows.clip(max=frames)]), frames


def _model(mesh: str, table_z: float) -> tuple[mujoco.MjModel, Array]:
    """Also the mesh's vertices. With friction, an object that cannot slide could not right itself."""
    spec = mujoco.MjSpec()
    spec.option.timestep = 1 / (CONTROL_HZ * _STEPS)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    contact = {"condim": 1, "solref": (0.004, 1)}
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, table_z), **contact)
    spec.add_mesh(name="object", file=str(locate(mesh)), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX)
    body = spec.worldbody.add_body()
    body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 0, 1), damping=5)
    body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, damping=0.02)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="object", mass=1, **contact)
    model = spec.compile()
    return model, model.geom_pos[1] + rotate(model.geom_quat[1], model.mesh_vert)
