import numpy as np
import pytest

from reenact.render.describe.decimate import cached, decimated
from reenact.render.describe.meshes import grid_faces


@pytest.mark.parametrize("radius", [0.005, 0.1, 2])
def test_a_fine_sphere_loses_triangles_but_not_its_form(radius):
    around, up = np.meshgrid(np.linspace(0, 2 * np.pi, 200), np.linspace(-np.pi / 2, np.pi / 2, 100))
    unit = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=-1).reshape(-1, 3)
    faces = grid_faces(np.arange(len(unit)).reshape(up.shape))
    vertices, kept = decimated(radius * unit, faces, 0.0015)
    assert len(kept) < len(faces) / (10 if radius < 1 else 1.5)
    assert np.linalg.det(vertices[kept]).sum() / 6 == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.03)
    assert np.abs(np.linalg.norm(vertices, axis=1) - radius).max() < 0.0015


def test_a_mesh_is_made_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path))
    calls = []

    def make():
        calls.append(1)
        return np.eye(3), np.array([[0, 1, 2]])

    cached(b"key", make)
    assert np.array_equal(cached(b"key", make)[0], np.eye(3)) and len(calls) == 1
    (file,) = tmp_path.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:100])
    assert np.array_equal(cached(b"key", make)[0], np.eye(3)) and len(calls) == 2
