"""An object's MJCF file, read into the links that a URDF would have."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import trimesh

from reenact.data import Array
from reenact.geometry.rotations import rotate, to_matrix
from reenact.robots.description import read_mjcf
from reenact.robots.specs import blank_textures
from reenact.robots.surfaces import geom_vertices
from reenact.robots.urdf_links import UrdfJoint, UrdfLink
from reenact.scenes.geoms import colliding_geoms

_KINDS = {"mjJNT_HINGE": "revolute", "mjJNT_SLIDE": "prismatic", "mjJNT_BALL": "ball"}


def mjcf_links(path: Path) -> tuple[dict[str, UrdfLink], float | None, float | None]:
    """Return the links with the hulls of their collision geoms, the radius and the friction.

    The radius is None unless the only collision geom is a sphere about the origin.
    """
    spec = read_mjcf(path)
    blank_textures(spec)  # Each shape gets one colour, so a missing image does no harm.
    model = spec.compile()
    solids, anchors, links = colliding_geoms(model), np.zeros((model.nbody, 3)), {}
    names = [model.body(body).name or f"body {body}" for body in range(model.nbody)]
    for body in range(1, model.nbody):
        parent, joint = model.body_parentid[body], None
        if parent:
            joint, anchors[body] = _joint(model, body, names[parent], anchors[parent])
        shapes = [_hull(model, geom, anchors[body]) for geom in solids[model.geom_bodyid[solids] == body]]
        links[names[body]] = UrdfLink([], shapes, float(model.body_mass[body]), joint)
    is_ball = len(solids) == 1 and model.geom_type[solids[0]] == mujoco.mjtGeom.mjGEOM_SPHERE
    radius = float(model.geom_size[solids[0], 0]) if is_ball and not model.geom_pos[solids[0]].any() else None
    return links, radius, float(model.geom_friction[solids[0], 0]) if len(solids) else None


def _joint(model: mujoco.MjModel, body: int, parent: str, parents_anchor: Array) -> tuple[UrdfJoint, Array]:
    """Return the body's joint and its anchor (3,) in the body's frame, which becomes the link's origin."""
    if (count := model.body_jntnum[body]) > 1:
        raise ValueError(f"the body {model.body(body).name} has {count} joints, and only one is read")
    joint = model.joint(model.body_jntadr[body]) if count else None
    anchor, frame = joint.pos if joint else np.zeros(3), np.eye(4)
    frame[:3, :3] = to_matrix(model.body_quat[body])
    frame[:3, 3] = model.body_pos[body] + frame[:3, :3] @ anchor - parents_anchor
    if not joint:
        return UrdfJoint("", "fixed", parent, frame, np.zeros(3), None, 0.0, 0.0), anchor
    kind, limits = _KINDS[mujoco.mjtJoint(joint.type[0]).name], tuple(joint.range.tolist()) if joint.limited else None
    losses = float(joint.damping[0]), float(joint.frictionloss[0])
    return UrdfJoint(joint.name, kind, parent, frame, joint.axis.copy(), limits, *losses), anchor


def _hull(model: mujoco.MjModel, geom: int, origin: Array) -> Any:
    corners = model.geom_pos[geom] - origin + rotate(model.geom_quat[geom], geom_vertices(model, geom))
    hull, material = trimesh.convex.convex_hull(corners), model.geom_matid[geom]
    hull.visual.face_colors = 255 * (model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom])
    return hull
