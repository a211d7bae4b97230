import shutil

import mujoco
import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdLux, UsdUtils, UsdValidation

from reenact import export
from reenact.render.usd import stage as writer
from reenact.trace import Trace
from support.commands import succeed
from support.foreign import ARM, CLOTH, falling_cloth, sliding


def exported(source, out):
    return export(source, to="usd", out=out)


def opened(folder):
    stage = Usd.Stage.Open(str(folder / "stage.usda"))
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    assert [error.GetMessage() for error in context.Validate(stage)] == []
    return stage


def test_the_stages_poses_are_mujocos_within_a_micrometre(dance, tmp_path):
    succeed("export", dance, "--to", "usd", "--out", tmp_path / "usd")
    stage, trace = opened(tmp_path / "usd"), Trace(dance)
    assert (UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage)) == (1, "Z")
    assert sum(prim.IsA(UsdLux.RectLight) for prim in stage.Traverse()) == 3
    model = trace.header.scene.spec(trace.asset_folders).compile()
    data, geoms = mujoco.MjData(model), {model.geom(g).name or f"geom_{g}": g for g in range(model.ngeom)}
    prims = stage.GetPrimAtPath("/World/Shapes").GetChildren()
    assert len(prims) > 30
    for state in list(trace.states())[::7]:
        data.qpos[:] = state.qpos
        mujoco.mj_forward(model, data)
        cache = UsdGeom.XformCache(state.time * stage.GetTimeCodesPerSecond())
        for prim in prims:
            pose, geom = np.array(cache.GetLocalToWorldTransform(prim)).T, geoms[prim.GetDisplayName()]
            assert np.abs(pose[:3] - np.c_[data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]]).max() < 1e-6
        eye = cache.GetLocalToWorldTransform(
            stage.GetPrimAtPath("/World/Cameras/head_stereo_left")
        ).ExtractTranslation()
        assert list(eye) == pytest.approx(data.camera("head_stereo_left").xpos, abs=1e-6)


def test_a_moved_stage_still_has_its_textures(tmp_path):
    look = '<asset><texture name="t" builtin="checker" width="8"/><material name="m" texture="t"/></asset><worldbody>'
    source = sliding(tmp_path / "in", model=ARM.replace("<worldbody>", look).replace('rgba="1 0 0 1"', 'material="m"'))
    moved = shutil.move(exported(source, tmp_path / "usd"), tmp_path / "moved")
    opened(moved)
    _, assets, unresolved = UsdUtils.ComputeAllDependencies(str(moved / "stage.usda"))
    assert (assets, unresolved) == ([str(moved / "textures/0.png")], [])


@pytest.mark.parametrize("clip_bytes", [writer.CLIP_BYTES, 1])
def test_a_cloth_deforms_in_the_stage_however_its_motion_is_split(tmp_path, monkeypatch, clip_bytes):
    monkeypatch.setattr(writer, "CLIP_BYTES", clip_bytes)
    source = falling_cloth(tmp_path / "in")
    stage, model = opened(exported(source, tmp_path / "usd")), mujoco.MjModel.from_xml_string(CLOTH)
    data, cloth = mujoco.MjData(model), UsdGeom.Mesh.Get(stage, "/World/Shapes/flex_0")
    for code, data.qpos in enumerate(np.load(source / "trajectory.npz")["qpos"]):
        mujoco.mj_forward(model, data)
        distances = np.linalg.norm(np.array(cloth.GetPointsAttr().Get(code))[:, None] - data.flexvert_xpos, axis=2)
        assert distances.min(axis=1).max() < 0.0041  # the cloth's radius
