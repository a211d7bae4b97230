"""The object drops onto the table with its XY fixed, and the hand stays attached to it."""

from typing import Any

import mujoco
import numpy as np

from reenact.assets.blobs import locate
from reenact.config import convert_config
from reenact.data import CONTROL_HZ, Array, Finding, FindingKind
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import angle_deg, conjugate, rotate
from reenact.retarget.clips.motion import ClipMotion
from reenact.robots import compile_bare, posed
from reenact.robots.surfaces import world_vertices
from reenact.scenes.config import ObjectConfig, with_files
from reenact.scenes.rigid_bodies import add_object

_STEPS = 20
_SAME_CENTRE_M = 1e-4
_CLEARANCE, _HIGHEST_DROP, _IN_THE_AIR_M, _TIPPED_DEG = 0.02, 0.3, 0.04, 20.0


def settled(
    motion: ClipMotion, keys: dict[str, Any], table_z: float, seconds: float, notes: list[str]
) -> tuple[ClipMotion, int, tuple[Finding, ...]]:
    """Return the clip with the object settled on the table, the number of frames of the drop, and any findings."""
    assert motion.object is not None
    frames = round(seconds * CONTROL_HZ)
    corners, centre = _shape(keys, {name: each[0] for name, each in motion.object_joints.items()})
    model, ups = _model(corners, centre, table_z), rotate(conjugate(motion.object[:, 3:]), (0, 0, 1))
    heights = motion.object[:, 2] + [(corners @ up).min() for up in ups]
    # An object that is later put down lower starts in the air.
    resting = int(heights.argmin()) if heights[0] - heights.min() > _IN_THE_AIR_M else 0
    first = motion.object[resting]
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
    findings = (_tipped(float(turn)),) if turn > _TIPPED_DEG else ()
    if findings:
        notes.append(
            "Warning: the object tipped over as it settled. Check that Z is up, and that the clip shows it at rest."
        )
    if resting:
        notes.append(f"The object starts in the air. It was settled as it is at {resting / CONTROL_HZ:.2f} s.")
        return motion.moved(compose(path[-1], invert(first))), 0, findings
    rows = np.arange(frames + motion.frames)
    moves = compose(path, invert(first))[rows.clip(max=frames)]
    return motion.take(np.maximum(rows - frames, 0)).moved(moves), frames, findings


def _tipped(turn_deg: float) -> Finding:
    """Return the finding for a tipped object, whose clip no longer has its recorded orientation to gravity."""
    return Finding(
        kind=FindingKind.UNSUPPORTED,
        subject="object",
        value=turn_deg,
        unit="deg",
        worst_time=0.0,
        ranges=((0.0, 0.0),),
        limit=_TIPPED_DEG,
        text=f"the object does not stand as it was recorded, so the whole clip is tilted by {turn_deg:.0f}°",
    )


def _shape(keys: dict[str, Any], joints: dict[str, float]) -> tuple[Array, Array]:
    """Return the vertices (V, 3) of all the object's geoms, and its centre of mass (3,), in the object's frame."""
    spec, item = mujoco.MjSpec(), convert_config(keys | {"position": (0, 0, 0)}, ObjectConfig, "The object")
    add_object(spec, "object", with_files(item, locate), 0.0, "The object")
    model = compile_bare(spec, "The object")
    qpos = model.qpos0.copy()
    qpos[[model.joint(name).qposadr[0] for name in joints]] = list(joints.values())
    data = posed(model, qpos)
    corners = [world_vertices(model, data, geom) for geom in range(model.ngeom)]
    return np.vstack(corners), np.average(data.xipos, axis=0, weights=model.body_mass)


def _model(corners: Array, centre: Array, table_z: float) -> mujoco.MjModel:
    """Return the model for the drop. It is frictionless, as the object cannot slide and friction would jam it."""
    spec = mujoco.MjSpec()
    spec.option.timestep = 1 / (CONTROL_HZ * _STEPS)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    contact = {"condim": 1, "solref": (0.004, 1)}
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, table_z), **contact)
    spec.add_mesh(name="object", uservert=corners.ravel(), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX)
    body = spec.worldbody.add_body()
    body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 0, 1), damping=5)
    body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, damping=0.02)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="object", mass=1, **contact)
    model = spec.compile()
    if np.linalg.norm(centre - (hull := model.body(1)).ipos) < _SAME_CENTRE_M:
        return model
    # The hull of an object with an open lid is largely air, and would topple where the object stands firm.
    body.explicitinertial, body.ipos = True, centre
    body.mass, body.iquat, body.inertia = hull.mass[0], hull.iquat, hull.inertia
    return spec.compile()
