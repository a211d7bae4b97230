"""Fixing the face normals of convex hulls.

MuJoCo 3.12 merges a hull's nearly coplanar triangles into faces, and takes each face's normal from its first three
corners. On a scan, that normal can point inwards. A contact on such a face pulls a finger into the object.
"""

import mujoco
import numpy as np

from reenact.geometry.rotations import unit

OUTWARD_FACES = "outward_faces"
"""Only a scene with a custom text of this name is fixed, so that stored scenes without it reproduce their states."""


def turn_faces_outwards(model: mujoco.MjModel) -> None:
    for mesh in range(model.nmesh):
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)
        vertices -= vertices.mean(axis=0)
        faces = model.mesh_polyadr[mesh] + np.arange(model.mesh_polynum[mesh])
        heights = (model.mesh_polynormal[faces] * vertices[model.mesh_polyvert[model.mesh_polyvertadr[faces]]]).sum(1)
        for face in faces[heights < 0]:
            corners = vertices[model.mesh_polyvert[model.mesh_polyvertadr[face] :][: model.mesh_polyvertnum[face]]]
            normal = unit(np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0))
            model.mesh_polynormal[face] = normal * np.sign(normal @ corners[0])
