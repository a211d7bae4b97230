import contextlib
import dataclasses
import itertools
import json
import shutil

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pxr import Usd, UsdGeom, UsdLux

import reenact
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.render.describe import Poser
from reenact.render.studio.variant import mitsuba
from reenact.render.variation import VariedCameras
from reenact.robots import load_robot
from reenact.robots.meshes import obj_text
from reenact.robots.pictures import read_picture
from reenact.scenes import build_scene, load_scene_config
from reenact.scenes.dressing import dressed
from reenact.scenes.hdri import read_hdri
from reenact.scenes.textures import TEXTURES, procedural_texture
from reenact.settings import RenderSettings
from support.arms import SHAPES, arm_urdf, gripper_urdf, saved
from support.commands import succeed
from support.render import BALL
from support.rooms import (
    FACING_THE_WALL,
    QUARTERS,
    WALL,
    picture_of,
    quartered,
    quarters_of,
    scene_file,
    scene_of,
    wall_mesh,
    write_hdr,
    write_wall,
)

BOTH = pytest.mark.parametrize("renderer", ["preview", "studio"])
FROM_ABOVE = {"position": [0.6, 0, 1], "look_at": [0.6, 0, 0], "fovy_deg": 50}


@BOTH
@pytest.mark.parametrize("name", ["room.glb", "room.usda", "room.xml"])
def test_a_backdrop_stands_upright_in_metres_with_its_texture(tmp_path, name, renderer):
    write_wall(tmp_path / name)
    scene = scene_of(tmp_path, backdrop=name, bench=False, cameras={"c": FACING_THE_WALL})
    assert quarters_of(picture_of(scene, renderer)) == QUARTERS
    [wall] = [shape.mesh.vertices for shape in Poser(scene, (), (), 1).description.shapes if shape.is_backdrop]
    assert np.array([wall.min(axis=0), wall.max(axis=0)]) == pytest.approx(WALL[[1, 3]], abs=0.011)


def test_nothing_of_a_look_is_simulated(tmp_path):
    keys = {"backdrop": write_wall(tmp_path / "room.xml").name, "floor": {"texture": "tiles"}, "ambient": 2}
    assert scene_of(tmp_path, **keys).mjcf == scene_of(tmp_path, bench=False).mjcf


@BOTH
@pytest.mark.parametrize("file", ["label.png", "label.jpg"])
def test_a_picture_is_upright_on_the_side_of_a_box(tmp_path, renderer, file):
    quartered(tmp_path / file)
    box = {"size": [0.1, 1, 1], "position": [-2.1, 0, 1], "texture": file}
    scene = scene_of(tmp_path, objects={"poster": box}, cameras={"c": FACING_THE_WALL})
    assert quarters_of(picture_of(scene, renderer)) == QUARTERS


@BOTH
def test_a_floors_texture_repeats_at_its_size(tmp_path, renderer):
    quartered(tmp_path / "tile.png")
    above = {"position": [3, 1, 2], "look_at": [3, 1.001, 0], "fovy_deg": 53.13}  # It sees 2 m, with +Y up.
    scene = scene_of(tmp_path, floor={"texture": "tile.png", "texture_m": 2}, bench=False, cameras={"c": above})
    assert quarters_of(picture_of(scene, renderer)) == QUARTERS


def test_a_picture_is_wrapped_once_round_a_can(tmp_path):
    quartered(tmp_path / "label.png")
    can = {"shape": "cylinder", "size": [0.9, 1], "position": [-3, 0, 1], "texture": "label.png"}
    scene = scene_of(tmp_path, objects={"can": can}, cameras={"c": FACING_THE_WALL | {"fovy_deg": 50}})
    assert quarters_of(picture_of(scene)) == QUARTERS


@pytest.mark.parametrize("kind", ["glb", "obj", "dae", "material"])
def test_a_urdf_keeps_its_textures(tmp_path, kind):
    (tmp_path / "meshes").mkdir()
    material, mesh = "", tmp_path / "meshes" / f"wall.{'obj' if kind == 'material' else kind}"
    write_wall(mesh) if kind == "dae" else wall_mesh().export(mesh)
    if kind == "material":
        (mesh.parent / "material.mtl").unlink()
        quartered(tmp_path / "skin.jpg")
        material = '<material name="skin"><texture filename="skin.jpg"/></material>'
    visual = f'<visual><geometry><mesh filename="meshes/{mesh.name}"/></geometry>{material}</visual>'
    robot = load_robot(saved(tmp_path / "arm.urdf", arm_urdf(base=SHAPES + visual)))
    assert quarters_of(picture_of(scene_of(tmp_path, robot, cameras={"c": FACING_THE_WALL}))) == QUARTERS


def test_a_changed_picture_beside_an_unchanged_mesh_is_read_again(tmp_path):
    box = trimesh.creation.box((1, 2, 2))
    box.visual = trimesh.visual.TextureVisuals(uv=box.vertices[:, 1:] / 2 + 0.5, image=quartered())
    box.export(tmp_path / "box.obj")
    keys = {"objects": {"box": {"shape": "mesh", "mesh": "box.obj", "position": [-2.5, 0, 1]}}}
    assert quarters_of(picture_of(scene_of(tmp_path, **keys, cameras={"c": FACING_THE_WALL}))) == QUARTERS
    quartered().rotate(180).save(next(tmp_path.glob("*.png")))
    assert quarters_of(picture_of(scene_of(tmp_path, **keys, cameras={"c": FACING_THE_WALL})))[0][0] == QUARTERS[1][1]


def test_a_glb_object_stands_with_its_y_up_and_collides(tmp_path):
    trimesh.creation.box((0.1, 0.4, 0.2)).export(tmp_path / "box.glb")
    scene = scene_of(tmp_path, objects={"box": {"shape": "mesh", "mesh": "box.glb", "position": [1, 0, 0], "mass": 1}})
    body = scene.physics_model().body("box")
    assert (body.mass[0], body.geomnum[0]) == (1, 1)
    poser = Poser(scene, (), (), 1)
    index = list(poser.model.geom_bodyid[poser.geoms]).index(poser.model.body("box").id)
    drawn = poser.description.shapes[index].mesh.vertices @ poser.frame(0, poser.qpos).world_from_shape[index, :3, :3].T
    assert np.ptp(drawn, axis=0) == pytest.approx([0.1, 0.2, 0.4], abs=1e-5)


@BOTH
def test_a_light_has_its_colour_and_the_strength_that_its_intensity_says(tmp_path, renderer):
    light = {"position": [0.6, 0.8, 8], "look_at": [0.6, 0, 0], "intensity": 0.25, "colour": [1, 0, 0]}
    keys = {"lights": {"lamp": light}, "ambient": 0, "floor": {"rgba": [1, 1, 1, 1], "shininess": 0}, "bench": False}
    middle = picture_of(scene_of(tmp_path, **keys, cameras={"c": FROM_ABOVE}), renderer)[20:28, 20:28].mean(axis=(0, 1))
    assert middle == pytest.approx([255 * 0.25 ** (1 / 2.2), 0, 0], abs=12)


def sunny(azimuth_deg):
    """A blue sky, with a sun 45° up and a red patch on the horizon under it."""
    light, column = np.full((32, 64, 3), (0.02, 0.04, 0.1)), round((0.5 - azimuth_deg / 360) * 64)
    light[7:9, column - 1 : column + 1], light[12:16, column - 3 : column + 3] = 100, (0.6, 0.01, 0.01)
    return light


@BOTH
def test_an_hdri_is_the_background_and_casts_the_shadows(tmp_path, renderer):
    write_hdr(tmp_path / "sky.hdr", sunny(30))
    keys = {"hdri": {"file": "sky.hdr", "yaw_deg": 60}, "bench": False}  # The sun is along +Y.
    ahead = {"position": [3, 0, 1], "look_at": [3, 5, 1.8], "fovy_deg": 10}
    red, green, blue = picture_of(scene_of(tmp_path, **keys, cameras={"c": ahead}), renderer)[24, 24]
    assert red > 180 and max(green, blue) < 50
    post = {"size": [0.15, 0.15, 0.4], "position": [0.6, 0, 0.4]}
    above = {"position": [0.6, 0, 3], "look_at": [0.6, 0.001, 0], "fovy_deg": 40}
    floor = picture_of(scene_of(tmp_path, **keys, objects={"post": post}, cameras={"c": above}), renderer).sum(axis=2)
    assert floor[36, 24] < 0.75 * floor[12, 24]


@pytest.mark.parametrize("kind", ["Float16", "Float32"])
def test_an_exr_of_another_library_keeps_its_range_and_its_channels(tmp_path, kind):
    mi, light = mitsuba(), sunny(0).astype(np.float32) * (1, 2, 3)
    bitmap = mi.Bitmap(light.astype(np.float32))
    bitmap.convert(component_format=getattr(mi.Struct.Type, kind)).write(str(tmp_path / "sky.exr"))
    assert read_hdri(tmp_path / "sky.exr") == pytest.approx(light, rel=1e-3)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "I;16", "CMYK"])
def test_a_picture_reads_alike_however_it_was_saved(tmp_path, mode):
    grey = np.full((4, 4), 102, np.uint8)
    picture = Image.fromarray(grey.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    picture.save(path := tmp_path / ("p.tif" if mode == "CMYK" else "p.png"))
    assert np.asarray(read_picture(path)).tolist() == np.dstack([grey] * 3).tolist()


@pytest.mark.parametrize("name", TEXTURES)
def test_a_built_in_texture_has_no_seam(name):
    texture = procedural_texture(name).astype(int)
    for axis in (0, 1):
        steps = np.abs(np.roll(texture, 1, axis) - texture).mean(axis=(1 - axis, 2))
        assert steps[0] <= 1.3 * steps[1:].max()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"floor": {"texture": "wod"}}, "wood"),
        ({"floor": {"texture": "gone.png"}}, "Cannot read the picture .*gone.png"),
        ({"hdri": "square.hdr"}, "8x8. An HDRI is a panorama"),
        ({"hdri": "sky.jpg"}, "Convert it to .hdr or .exr"),
        ({"backdrop": "labb"}, "is not lab, studio, or an MJCF"),
        ({"backdrop": "packed.gltf"}, "compressed with KHR_draco"),
        ({"backdrop": "gone.glb"}, "does not exist"),
        ({"backdrop": "lost.usda"}, "incomplete.*walls.usd"),
        ({"lights": {"a": {"position": [0, 0, 0]}}}, "a different point"),
        ({"robot": {"position": [0, float("nan"), 0]}}, "robot.position"),
    ],
)
def test_a_bad_look_is_refused_with_its_cause(tmp_path, keys, message):
    write_hdr(tmp_path / "square.hdr", np.ones((8, 8, 3)))
    saved(tmp_path / "packed.gltf", '{"extensionsRequired": ["KHR_draco_mesh_compression"]}')
    saved(tmp_path / "lost.usda", '#usda 1.0\ndef "a" (references = @walls.usd@) {}')
    with pytest.raises(InputError, match=message):
        scene_of(tmp_path, **keys)


@given(
    st.sampled_from(["room.glb", "room.usda", "room.xml", "sky.hdr", "tile.png"]),
    st.floats(0, 1),
    st.binary(max_size=6),
)
def test_a_damaged_file_of_a_look_is_read_or_refused(tmp_path_factory, name, place, noise):
    path = tmp_path_factory.mktemp("look") / name
    key, write = {"s": ("hdri", lambda p: write_hdr(p, sunny(0))), "t": ("floor", quartered)}.get(
        name[0], ("backdrop", write_wall)
    )
    write(path)
    at, sound = int(place * path.stat().st_size), path.read_bytes()
    path.write_bytes(sound[:at] + (noise and noise + sound[at + len(noise) :]))
    with contextlib.suppress(InputError):
        scene = scene_of(path.parent, **{key: {"texture": name} if key == "floor" else name})
        assert all(np.isfinite(shape.mesh.vertices).all() for shape in Poser(scene, (), (), 1).description.shapes)


@pytest.fixture(scope="module")
def swing(tmp_path_factory):
    """The run folder of a small arm that swings far forward and back."""
    folder = tmp_path_factory.mktemp("swing")
    frames = [{"time": time, "joints": {"shoulder": angle}} for time, angle in enumerate((0.3, 1.2, -1.2))]
    motion = saved(folder / "swing.yaml", json.dumps({"keyframes": frames}))
    reenact.replay(motion, robot=saved(folder / "arm.urdf", gripper_urdf()), out=folder / "run")
    return folder / "run"


def test_a_trace_is_dressed_in_another_look_and_stays_as_it_was(swing, tmp_path):
    before = {file: sha256_of(file) for file in swing.rglob("*.*")}
    keys = {"backdrop": write_wall(tmp_path / "room.glb").name, "bench": False, "cameras": {"c": FACING_THE_WALL}}
    look = scene_file(tmp_path, **keys, objects={"cube": {"size": [0.1] * 3, "mass": 1}})
    flags = ("render", swing, "--at", 1, "--camera", "c", "--size", "48x48", "--out", tmp_path / "out")
    assert "The trace has no cube" in succeed(*flags, "--scene", look).stderr
    assert quarters_of(np.asarray(Image.open(tmp_path / "out/episode_0/c_1s.png"))) == QUARTERS
    assert before == {file: sha256_of(file) for file in swing.rglob("*.*")}
    settings = {"at": "1", "camera": "c", "size": "48x48", "out": tmp_path / "out", "resume": True}
    assert reenact.render_trace(swing, scene=look, **settings) == []
    with pytest.raises(InputError, match="other settings"):
        reenact.render_trace(swing, scene=scene_file(tmp_path, **keys, ambient=2), **settings)


def test_a_run_carries_its_look_and_its_stage_has_all_of_it(swing, tmp_path, monkeypatch):
    (files := tmp_path / "files").mkdir()
    quartered(files / "tile.jpg")
    keys = {"backdrop": write_wall(files / "room.usda").name, "hdri": write_hdr(files / "sky.hdr", sunny(0)).name}
    keys |= {"floor": {"texture": "tile.jpg"}, "lights": {"ambient": {"position": [1, 2, 3], "size": 0.5}}}
    robot, motion = swing.parent / "arm.urdf", swing.parent / "swing.yaml"
    reenact.replay(motion, robot=robot, scene=scene_file(files, **keys), duration=0.1, out=tmp_path / "run")
    shutil.rmtree(files)
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path / "empty"))
    succeed("export", tmp_path / "run", "--to", "usd", "--out", tmp_path / "usd")
    stage = Usd.Stage.Open(str(tmp_path / "usd/stage.usda"))
    [dome], [lamp] = (
        [kind(p) for p in stage.Traverse() if p.IsA(kind)] for kind in (UsdLux.DomeLight, UsdLux.RectLight)
    )
    assert read_hdri(tmp_path / "usd" / dome.GetTextureFileAttr().Get().path) == pytest.approx(
        sunny(0), rel=0.5, abs=0.01
    )
    # USD puts the middle of a panorama along the dome's +Z, and its top along +Y.
    assert np.array(dome.GetLocalTransformation())[1:3, :3].tolist() == [[0, 0, 1], [1, 0, 0]]
    assert (lamp.GetWidthAttr().Get(), list(lamp.GetLocalTransformation(0).ExtractTranslation())) == (0.5, [1, 2, 3])
    names = {prim.GetDisplayName().split("/")[0] for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)}
    assert {"backdrop", "floor", "bench"} <= names
    assert len(list((tmp_path / "usd/textures").glob("*.png"))) == 3


def test_variations_have_other_rooms_and_table_tops_and_repeat_by_their_seed(swing):
    trace, settings = reenact.Trace(swing / "episode_0"), RenderSettings(size="64x36")
    state, pictures = next(trace.states()), []
    for seed in (0, 1, 2, 3, 0):
        with contextlib.closing(VariedCameras(trace.header.scene, (), settings, [seed], [state])) as cameras:
            pictures.append(cameras.draw(state)["front"].astype(int))
    assert np.array_equal(pictures[0], pictures[-1])
    for part in (np.s_[:6], np.s_[-4:]):  # The room, and the bench.
        assert min(np.abs(a[part] - b[part]).mean() for a, b in itertools.pairwise(pictures[:4])) > 5


@pytest.mark.parametrize("room", ["lab", "studio"])
def test_a_built_in_room_keeps_clear_of_a_long_walk_and_of_its_camera(g1, room):
    scene = build_scene(g1, load_scene_config(room))
    start = scene.physics_model().qpos0
    moments = [[np.r_[x, -x / 2, start[2:]]] for x in (0, 12)]
    poser = Poser(scene, (), ["front"], 16 / 9, light=True, moments=moments)
    standing = np.vstack([shape.mesh.vertices for shape in poser.scenery.shapes])
    standing = standing[standing[:, 2] > 0.02, :2]
    for [qpos] in moments:
        poser.forget()
        eye = poser.frame(0, qpos).views["front"].world_from_camera[:2, 3]
        assert np.linalg.norm(standing - qpos[:2], axis=1).min() > np.linalg.norm(eye - qpos[:2])
        assert (standing.min(axis=0) < eye).all() and (eye < standing.max(axis=0)).all()


@pytest.mark.parametrize("size", [(160, 90), (90, 160)])
def test_the_default_camera_is_filled_by_an_arms_motion_and_never_crops_it(swing, tmp_path, size):
    reenact.render_trace(swing, size="{}x{}".format(*size), segmentation=True, out=tmp_path)
    record = json.loads((tmp_path / "episode_0/provenance.json").read_text())
    own = [k for k, name in enumerate(record["segmentation_labels"]) if name.startswith("geom")]
    with np.load(tmp_path / "episode_0/front_segmentation.npz") as frames:
        rows, columns = np.nonzero(np.any([np.isin(frames[name], own) for name in frames], axis=0))
    assert min(rows.min(), columns.min(), size[1] - 1 - rows.max(), size[0] - 1 - columns.max()) >= 2
    assert max(np.ptp(rows) / size[1], np.ptp(columns) / size[0]) > 0.8
    assert np.ptp(record["cameras"]["front"]["world_from_camera"], axis=0).max() == 0


WALLS = "".join(
    f'<geom type="box" size="{size}" pos="{place}" rgba="0 0 1 1"/>'
    for size, place in [(".05 2 1.3", f"{x} 0 1.3") for x in (-1.6, 1.6)]
    + [("2 .05 1.3", f"0 {y} 1.3") for y in (-1.6, 1.6)]
)


def test_a_default_camera_stays_inside_a_small_room_and_holds_the_robot(g1, tmp_path):
    saved(tmp_path / "room.xml", f"<mujoco><worldbody>{WALLS}</worldbody></mujoco>")
    poser = Poser(scene_of(tmp_path, g1, backdrop="room.xml", cameras={"c": {"fit": True}}), (), ["c"], 1, light=True)
    frame = poser.frame(0, poser.qpos)
    view, camera_from_world = frame.views["c"], np.linalg.inv(frame.views["c"].world_from_camera)
    assert np.abs(view.world_from_camera[:2, 3]).max() < 1.55
    x, y, z = (camera_from_world @ frame.world_from_shape[: len(poser.geoms), :, 3].T)[:3]
    assert 0.6 < (np.maximum(abs(x), abs(y)) / -z).max() / np.tan(np.radians(view.fovy) / 2) < 1


def test_the_walls_of_an_imported_model_give_way_to_a_room():
    scene = dataclasses.replace(BALL, mjcf=BALL.mjcf.replace("<worldbody>", "<worldbody>" + WALLS))
    in_lab, notes = dressed(scene, (), np.zeros(1), "lab")
    assert [len(Poser(each, (), (), 1).geoms) for each in (scene, in_lab)] == [5, 1] and "own walls" in notes[0]


def test_a_cube_texture_lies_on_a_turned_box_of_a_backdrop_as_on_one_of_the_scene(tmp_path):
    room = write_wall(tmp_path / "room.xml")
    room.write_text(room.read_text().replace('type="2d"', 'type="cube"'))
    scene = scene_of(tmp_path, backdrop="room.xml", bench=False, cameras={"c": FACING_THE_WALL})
    assert quarters_of(picture_of(scene, "studio")) == QUARTERS


@pytest.mark.parametrize("file", ["new.png", "new.jpg"])
def test_a_mesh_takes_a_picture_of_any_kind_when_it_is_played_and_when_it_is_dressed(tmp_path, file):
    box = trimesh.creation.box((100, 200, 200))
    (tmp_path / "box.obj").write_bytes(obj_text(box.vertices, box.faces, box.vertices[:, 1:] / 200 + 0.5))
    quartered(tmp_path / file)
    plain = {"shape": "mesh", "mesh": "box.obj", "scale": 0.01, "position": [-2.5, 0, 1]}
    keys = {"cameras": {"c": FACING_THE_WALL}, "bench": False}
    bare = scene_of(tmp_path, objects={"box": plain}, **keys)
    played = scene_of(tmp_path, objects={"box": plain | {"texture": file}}, **keys)
    in_look, _ = dressed(bare, (), bare.physics_model().qpos0, str(tmp_path / "scene.yaml"))
    assert quarters_of(picture_of(played)) == quarters_of(picture_of(in_look)) == QUARTERS
