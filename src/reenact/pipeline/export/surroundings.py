"""What a whole-body motion's export holds beside the robot: its objects, its terrain, and the contacts with them."""

import re
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Layout
from reenact.data.parts import TERRAIN
from reenact.geometry.rotations import rotate
from reenact.robots import posed
from reenact.robots.surfaces import world_vertices
from reenact.scenes.geoms import colliding_geoms
from reenact.scenes.stance import robot_bodies

TOUCH_M = 0.01
"""A link this near to something counts as touching it, since a reference's contacts are approximate."""


@dataclass(frozen=True)
class Surroundings:
    model: mujoco.MjModel
    poses: dict[str, Array]
    """(T, 7) poses of each free object. The one that moves furthest is first."""
    joints: dict[str, Array]
    """(T,) positions of each of the objects' hinge and slide joints."""
    links: list[str]
    on_objects: NDArray[np.bool_]
    on_ground: NDArray[np.bool_]
    """(T, links) each. The ground is the floor and all fixed objects."""

    @property
    def terrain(self) -> list[int]:
        """The fixed, solid geoms."""
        geoms = colliding_geoms(self.model)
        return list(geoms[self.model.body_weldid[self.model.geom_bodyid[geoms]] == 0].tolist())

    def write_shapes(self, folder: Path) -> dict[str, Path]:
        """Write a URDF for each object and for the terrain, with a mesh of the whole and one per convex part."""
        model, geoms, files = self.model, colliding_geoms(self.model), {}
        roots = {name: model.body(name).id for name in self.poses}
        solids = {
            name: geoms[model.body_rootid[model.geom_bodyid[geoms]] == root].tolist() for name, root in roots.items()
        }
        for name, own in ({TERRAIN: self.terrain} | solids).items():
            if own:
                folder.mkdir(exist_ok=True)
                files[name] = _write_urdf(model, own, roots.get(name, 0), folder / re.sub(r"[^\w-]", "_", name))
        return files


def surroundings_of(model: mujoco.MjModel, layout: Layout, qpos: Array) -> Surroundings | None:
    """Return the surroundings at `qpos` (T, nq), or None if there is only a floor. This changes `model`'s margins."""
    is_robot, geoms = robot_bodies(model), colliding_geoms(model)
    if is_robot[model.geom_bodyid[geoms]].all():
        return None
    poses = {name: qpos[:, body.pose] for name, body in layout.objects.items()}
    poses = dict(sorted(poses.items(), key=lambda each: -np.ptp(each[1][:, :3], axis=0).max()))
    links, data = np.unique([body for body in model.geom_bodyid[geoms] if is_robot[body]]), mujoco.MjData(model)
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
    model.opt.o_margin, touches = TOUCH_M, np.zeros((len(qpos), model.nbody, 2), bool)
    for row, data.qpos in enumerate(qpos):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        pairs = model.geom_bodyid[np.vstack([data.contact.geom, data.contact.geom[:, ::-1]])]
        link, other = pairs[~is_robot[pairs[:, 1]]].T
        touches[row, link, (model.body_weldid[other] == 0).astype(int)] = True
    joints = {name: qpos[:, joint.qpos] for name, joint in layout.object_joints.items()}
    return Surroundings(
        model, poses, joints, [model.body(link).name for link in links], *touches[:, links].transpose(2, 0, 1)
    )


def _write_urdf(model: mujoco.MjModel, geoms: list[int], body: int, stem: Path) -> Path:
    """Write a one-link URDF in the frame of `body`, with the object's joints at 0."""
    import trimesh

    data, robot = posed(model), ET.Element("robot", name=stem.name)
    link, hulls = ET.SubElement(robot, "link", name=f"{stem.name}_link"), list[Any]()
    for geom in geoms:
        corners = world_vertices(model, data, geom)
        hulls.append(trimesh.convex.convex_hull((corners - data.xpos[body]) @ data.xmat[body].reshape(3, 3)))
    meshes = [
        ("visual", "", trimesh.util.concatenate(hulls)),
        *(("collision", f"_{n}", hull) for n, hull in enumerate(hulls)),
    ]
    for tag, ending, mesh in meshes:
        mesh.export(file := stem.with_name(f"{stem.name}{ending}.obj"))
        ET.SubElement(ET.SubElement(ET.SubElement(link, tag), "geometry"), "mesh", filename=file.name)
    if body:
        axes, inertial = rotate(model.body_iquat[body], np.eye(3)), ET.SubElement(link, "inertial")
        inertia = axes.T @ np.diag(model.body_inertia[body]) @ axes
        ET.SubElement(inertial, "origin", xyz=" ".join(f"{each:.6g}" for each in model.body_ipos[body]))
        ET.SubElement(inertial, "mass", value=f"{model.body_subtreemass[body]:.6g}")
        ET.SubElement(
            inertial,
            "inertia",
            {f"i{'xyz'[a]}{'xyz'[b]}": f"{inertia[a, b]:.6g}" for a in range(3) for b in range(a, 3)},
        )
    ET.indent(robot)
    ET.ElementTree(robot).write(file := stem.with_suffix(".urdf"), "utf-8", xml_declaration=True)
    return file
