import mujoco
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from reenact.assets.blobs import locate
from reenact.errors import InputError
from reenact.learn.table import scattered, table_scene
from reenact.scenes import build_scene, load_scene_config
from reenact.scenes.config import with_objects
from reenact.scenes.objects import load_object
from support.clips import HEIGHT, write_can


def turned(quaternion, vectors):
    return Rotation.from_quat(quaternion, scalar_first=True).apply(vectors)


def model_with(g1, rigid_object):
    return build_scene(g1, table_scene(rigid_object)).physics_model()


@pytest.mark.parametrize(("name", "sections"), [("can.obj", 16), ("can.obj", 256), ("can.glb", 32)])
def test_a_y_up_can_rests_upright_on_its_lowest_vertex_and_keeps_its_texture(tmp_path, g1, name, sections):
    rigid_object = load_object(write_can(tmp_path, name, sections))
    rest = rigid_object.resting()
    assert turned(rest.quaternion, (0, 1, 0)) == pytest.approx((0, 0, 1), abs=1e-6)
    assert rest.height == pytest.approx(HEIGHT / 2 - 0.01, abs=1e-6)
    model = build_scene(g1, table_scene(rigid_object)).spec().compile()
    texture = model.mat_texid[model.geom("object").matid[0], 1]
    pixels = model.tex_data[model.tex_adr[texture] :][: 8 * 8 * 3].reshape(8, 8, 3)
    assert pixels[0, 0].tolist() == [0, 0, 255] and pixels[-1, 0].tolist() == [255, 255, 0]


def test_a_thousand_seeded_resets_never_tip_a_y_up_can(tmp_path):
    item = table_scene(load_object(write_can(tmp_path))).objects["object"]
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option timestep="0.005"/><asset><mesh name="can" file="{item.mesh}"/></asset><worldbody>'
        '<geom type="box" size="1 1 0.02" pos="0 0 0.7"/><body><freejoint/><geom type="mesh" mesh="can" mass="0.1"/>'
        "</body></worldbody></mujoco>"
    )
    data, ends = mujoco.MjData(model), []
    for seed in range(1000):
        mujoco.mj_resetData(model, data)
        data.qpos = scattered(np.r_[item.position, item.quaternion], np.random.default_rng(seed))
        mujoco.mj_step(model, data, 100)
        ends.append(data.qpos.copy())
    ends = np.array(ends)
    assert turned(ends[:, 3:], (0, 1, 0))[:, 2].min() > np.cos(np.radians(1))
    assert np.abs(ends[:, 2] - item.position[2]).max() < 0.001
    assert np.ptp(turned(ends[:, 3:], (1, 0, 0))[:, 0]) > 1.99


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10_000))
def test_any_lump_rests_where_trimesh_finds_it_stable(tmp_path_factory, seed):
    random = np.random.default_rng(seed)
    lump = trimesh.convex.convex_hull(random.normal(size=(12, 3)) * random.uniform(0.02, 0.06, 3) + 0.1)
    lump.export(path := tmp_path_factory.mktemp("lump") / "lump.stl")
    rest = load_object(path).resting()
    up = Rotation.from_quat(rest.quaternion, scalar_first=True).inv().apply((0, 0, 1))
    assert (lump.compute_stable_poses()[0][:, 2, :3] @ up).max() > np.cos(np.radians(3))
    assert turned(rest.quaternion, np.array(lump.vertices))[:, 2].min() == pytest.approx(-rest.height, abs=1e-6)


def test_a_rough_scan_of_a_y_up_can_rests_upright(tmp_path):
    can = trimesh.load_mesh(write_can(tmp_path)).subdivide_to_size(0.01)
    rough = can.vertices + np.random.default_rng(0).normal(0, 0.0003, can.vertices.shape)
    trimesh.Trimesh(rough, can.faces).export(tmp_path / "scan.ply")
    assert turned(load_object(tmp_path / "scan.ply").resting().quaternion, (0, 1, 0))[2] > np.cos(np.radians(2))


def test_a_slender_z_up_bottle_is_not_laid_down(tmp_path):
    trimesh.creation.cylinder(0.025, 0.3, sections=64).export(tmp_path / "bottle.stl")
    assert load_object(tmp_path / "bottle.stl").resting().height == pytest.approx(0.15, abs=1e-6)


def test_a_urdf_gives_its_scale_its_origin_and_its_mass(tmp_path):
    write_can(tmp_path)
    (tmp_path / "can.urdf").write_text(
        '<robot name="can"><link name="can"><inertial><mass value="0.3"/></inertial><visual><origin xyz="0 0.02 0"/>'
        '<geometry><mesh filename="can.obj" scale="2 2 2"/></geometry></visual></link></robot>'
    )
    rigid_object = load_object(tmp_path / "can.urdf")
    assert rigid_object.resting().height == pytest.approx(0.08, abs=1e-6)
    assert rigid_object.keys["mass"] == 0.3 and rigid_object.keys["texture"]


def test_a_ring_in_parts_keeps_the_hole_that_its_hull_fills(tmp_path, g1):
    trimesh.creation.annulus(0.04, 0.05, 0.03, sections=16).export(tmp_path / "ring.stl")
    for collision, is_hit in (("hull", True), ("auto", False)):
        model = model_with(g1, load_object(tmp_path / "ring.stl", collision, 0.25))
        mujoco.mj_forward(model, data := mujoco.MjData(model))
        solid = np.flatnonzero((model.geom_bodyid == model.body("object").id) & (model.geom_contype > 0))
        data.geom_xpos[ball := model.geom("pelvis_collision").id] = data.body("object").xipos + 0.002
        model.geom_size[ball] = 0.005
        assert any(mujoco.mj_geomDistance(model, data, ball, geom, 1, None) < 0 for geom in solid) == is_hit
        assert len(solid) <= 16 and model.body("object").mass == pytest.approx(0.25)
    # The middle of the hull's flat side is as far from the ring as the apothem of its inner 16-gon.
    assert f"hull is up to {4 * np.cos(np.pi / 16):.1f} cm" in " ".join(load_object(tmp_path / "ring.stl").notes)


def test_a_dent_under_15_mm_deep_is_left_to_the_hull_even_on_a_large_object(tmp_path):
    for depth, has_parts in ((0.012, False), (0.02, True)):
        profile = [(0, 0), (0.3, 0), (0.3, 0.03), (0.15, 0.03), (0, 0.03 - depth)]
        trimesh.creation.revolve(profile, sections=12).export(tmp_path / "dish.stl")
        assert bool(load_object(tmp_path / "dish.stl").keys["parts"]) == has_parts


def test_parts_are_the_same_from_the_cache_and_after_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path / "cache"))
    bars = [trimesh.creation.box(size) for size in ((0.2, 0.01, 0.01), (0.01, 0.2, 0.01))]
    trimesh.util.concatenate(bars).export(cross := tmp_path / "cross.stl")
    first = load_object(cross).keys
    [file] = (tmp_path / "cache/convex_parts").iterdir()
    written = file.stat().st_mtime_ns
    assert load_object(cross).keys == first and file.stat().st_mtime_ns == written
    file.write_bytes(file.read_bytes()[:100])
    assert load_object(cross).keys == first and len(first["parts"]) > 1


@pytest.mark.slow
def test_the_handle_of_a_scanned_mug_stays_open(samples):
    mug = load_object(path := samples / "clips/dexycb/meshes/025_mug.stl")
    # The handle stands out along X. The point is halfway between it and the cup's wall.
    hole = (trimesh.load_mesh(path).bounds[1, 0] - 0.018, -0.002, 0.005)
    parts = [trimesh.load_mesh(locate(name)) for name in mug.keys["parts"]]
    assert min(trimesh.proximity.closest_point_naive(part, [hole])[1][0] for part in parts) > 0.005
    assert not any(part.contains([hole])[0] for part in parts)


def test_a_bad_object_is_refused_with_its_cause(tmp_path):
    trimesh.creation.box((60, 60, 120)).export(tmp_path / "millimetres.stl")
    trimesh.Trimesh([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)], [(0, 1, 2)]).export(tmp_path / "sheet.stl")
    (tmp_path / "cut.glb").write_bytes(b"glTF")
    for name, cause in {
        "millimetres.stl": "metres",
        "sheet.stl": "flat",
        "cut.glb": "Cannot",
        "no.obj": "exist",
    }.items():
        with pytest.raises(InputError, match=f"(?=.*{name}).*{cause}"):
            load_object(tmp_path / name)


def test_an_episode_cannot_name_a_texture_by_its_path(tmp_path):
    keys = load_object(write_can(tmp_path)).keys | {"texture": str(tmp_path / "material_0.png")}
    with pytest.raises(InputError, match="names a mesh"):
        with_objects(load_scene_config("table_can"), {"object": keys}, "Episode 0")
