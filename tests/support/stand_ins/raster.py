"""A picture of a USD stage in flat colours, for the stand-ins of NVIDIA's packages."""

import numpy as np
from PIL import Image, ImageDraw
from pxr import Usd, UsdGeom


def world_matrix(prim):
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default()))


def picture(stage, camera, size, samples, matrix_of=world_matrix):
    """(height, width, 4). The red meshes alone are drawn, and the background's green tells the number of samples."""
    image = Image.new("RGBA", tuple(size), (0, min(samples, 255), 0, 255))
    camera, pen = stage.GetPrimAtPath(camera), ImageDraw.Draw(image)
    projection = np.array(UsdGeom.Camera(camera).GetCamera().frustum.ComputeProjectionMatrix())
    for mesh in filter(None, map(UsdGeom.Mesh, stage.Traverse())):
        if tuple(mesh.GetDisplayColorAttr().Get()[0]) == (1, 0, 0):
            points = np.insert(np.array(mesh.GetPointsAttr().Get()), 3, 1, axis=1)
            clip = points @ matrix_of(mesh.GetPrim()) @ np.linalg.inv(matrix_of(camera)) @ projection
            pixels = (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) / 2 * tuple(size)
            for face in pixels[np.array(mesh.GetFaceVertexIndicesAttr().Get())].reshape(-1, 6).tolist():
                pen.polygon(face, fill=(255, 0, 0, 255))
    return np.array(image)
