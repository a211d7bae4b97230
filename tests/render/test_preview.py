import dataclasses
import hashlib
import io
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from reenact.render.describe import Poser
from reenact.render.description import Material
from reenact.render.preview.preview import Preview
from reenact.scenes import Scene, build_scene, load_scene_config
from support.render import BALL, draw, overlap, ray_cast

RED = 'rgba="1 0 0 1"'
WEDGE = "v 0 0 0\nv .6 0 0\nv 0 .4 0\nv 0 0 .5\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def scene(body, assets="", camera='pos="0 0 2"', extra=""):
    mjcf = f'<mujoco><asset>{assets}</asset><worldbody><camera name="c" {camera}/>{body}</worldbody>{extra}</mujoco>'
    return Scene(mjcf=mjcf, base=None, cameras=("c",))


def is_red(rgb):
    return rgb[..., 0] > rgb[..., 2].astype(int) + 20


def blob(folder, content, suffix):
    name = hashlib.sha256(content).hexdigest() + suffix
    (folder / name).write_bytes(content)
    return name


@pytest.mark.parametrize(
    "geom",
    [
        'type="sphere" size=".4"',
        'type="ellipsoid" size=".5 .3 .2"',
        'type="capsule" size=".2 .4"',
        'type="cylinder" size=".3 .4"',
        'type="box" size=".5 .3 .2"',
        'type="plane" size=".5 .3 1"',
        'type="hfield" hfield="hill"',
        'type="mesh" mesh="wedge"',
        'type="mesh" mesh="mirrored"',
    ],
)
def test_each_kind_of_geom_covers_what_mujocos_rays_hit(geom, tmp_path):
    file = blob(tmp_path, WEDGE.encode(), ".obj")
    assets = f"""<hfield name="hill" nrow="2" ncol="3" size=".5 .3 .4 .1" elevation="0 1 0 1 0 0"/>
        <mesh name="wedge" file="{file}" refpos=".2 .1 0"/><mesh name="mirrored" file="{file}" scale="-1.5 1 1"/>"""
    made = scene(f'<geom {geom} euler="35 20 10" {RED}/>', assets)
    exact = Poser(made, [tmp_path], ["c"], 4 / 3)
    expected = ray_cast(exact.model, [], exact.frame(0, np.zeros(0)).views["c"], (320, 240)) >= 0
    assert overlap(is_red(draw(made, folders=[tmp_path])), expected) > 0.96


@pytest.mark.parametrize("light", [True, False])
@pytest.mark.parametrize("suffix", [".obj", ".stl"])
def test_a_mirrored_mesh_shows_its_outside(light, suffix, tmp_path):
    corners = np.array([(0, 0, 0), (0.6, 0, 0), (0, 0.4, 0), (0, 0, 0.5)])
    faces = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    stl = struct.pack("<80xI", 4) + b"".join(struct.pack("<12x9f2x", *corners[list(f)].ravel()) for f in faces)
    file = blob(tmp_path, stl if suffix == ".stl" else WEDGE.encode(), suffix)
    made = scene('<geom type="mesh" mesh="m"/>', f'<mesh name="m" file="{file}" scale="-1 1 1"/>')
    mesh = Poser(made, [tmp_path], [], 1, light=light).description.shapes[0].mesh
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(0.6 * 0.4 * 0.5 / 6, rel=1e-4)


@pytest.mark.parametrize("geom", ['type="plane" size=".6 .6 1"', 'type="mesh" mesh="tile"'])
def test_a_texture_lies_the_right_way_up(geom, tmp_path):
    pixels, png = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 0)]], np.uint8), io.BytesIO()
    Image.fromarray(pixels.repeat(32, 0).repeat(32, 1)).save(png, "png")
    assets = f"""<texture name="t" type="2d" file="{blob(tmp_path, png.getvalue(), ".png")}"/>
        <material name="m" texture="t" specular="0"/>
        <mesh name="tile" vertex="-.6 -.6 0 .6 -.6 0 .6 .6 0 -.6 .6 0 0 0 -1" texcoord="0 1 1 1 1 0 0 0 .5 .5"
              face="0 1 2 0 2 3 1 0 4 2 1 4 3 2 4 0 3 4"/>"""
    rgb = draw(scene(f'<geom {geom} material="m"/>', assets), folders=[tmp_path])
    assert np.array_equal(rgb[np.ix_([80, 160], [120, 200])] > 100, pixels > 100)


def test_a_cloth_is_drawn_from_both_sides_where_its_state_puts_it():
    cloth = f"""<flexcomp name="f" type="grid" dim="2" count="5 5 1" spacing=".1 .1 .1" radius=".001" {RED}>
        <edge equality="true"/></flexcomp>"""
    pixels_a_metre = 120 / np.tan(np.radians(22.5)) / 2
    for camera, sign in (('pos="0 0 2"', 1), ('pos="0 0 -2" euler="0 180 0"', -1)):
        rows, columns = np.nonzero(is_red(draw(scene(cloth, camera=camera), np.tile([0.3, 0, 0], 25))))
        assert len(rows) == pytest.approx((0.4 * pixels_a_metre) ** 2, rel=0.08)
        assert columns.mean() == pytest.approx(159.5 + sign * 0.3 * pixels_a_metre, abs=1)


def test_a_rope_is_as_thick_as_its_radius_says():
    rope = f"""<flexcomp name="f" type="grid" dim="1" count="6 1 1" spacing=".2 .2 .2" radius=".05" {RED}>
        <edge equality="true"/></flexcomp>"""
    assert is_red(draw(scene(rope))).sum() == pytest.approx(1 * 0.1 * 145**2, rel=0.12)


def test_a_skin_moves_with_its_bone():
    skin = f"""<deformable><skin {RED} vertex="-.2 -.2 0 .2 -.2 0 .2 .2 0 -.2 .2 0" face="0 1 2 0 2 3">
        <bone body="b" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2 3" vertweight="1 1 1 1"/></skin></deformable>"""
    body = '<body name="b"><joint type="slide" axis="0 1 0"/><geom size=".5" group="3"/></body>'
    rows, _ = np.nonzero(is_red(draw(scene(body, extra=skin), [0.4])))
    assert len(rows) == pytest.approx((0.4 * 145) ** 2, rel=0.08)
    assert rows.mean() == pytest.approx(119.5 - 0.4 * 145, abs=1)


def test_glass_shows_what_is_behind_it():
    pane = '<geom type="box" size=".5 .5 .01" pos="0 0 .5" rgba="0 1 0 .4"/>'
    red, green, _ = draw(scene(f'{pane}<geom size=".3" {RED}/>'))[120, 160]
    assert red > 80 and green > 60


def test_a_ball_casts_a_shadow_has_smooth_edges_and_is_hidden_below_the_ground():
    rgb, bare = (
        draw(BALL, [0], "top").astype(int),
        draw(dataclasses.replace(BALL, mjcf=BALL.mjcf.replace('size="0.2"', 'size="0.001"')), [0], "top"),
    )
    darker = (rgb.sum(axis=2) < 0.8 * bare.sum(axis=2)) & ~is_red(rgb)
    # A sphere's shadow is an ellipse: its cross-section over the sine of the light's 50 degrees.
    assert darker.sum() == pytest.approx(np.pi * (0.2 * 96.6) ** 2 / np.sin(np.radians(50)), rel=0.25)
    assert ((rgb[..., 2] > 0.55 * bare[..., 2]) & is_red(rgb)).sum() > 10
    sunk = dataclasses.replace(BALL, mjcf=BALL.mjcf.replace('pos="0 0 0.5"', 'pos="0 0 -0.3"'))
    assert not is_red(draw(sunk, [0], "top")).any()


def test_a_scene_with_nothing_in_it_shows_the_backdrop():
    assert draw(scene("")).min() > 0


@pytest.fixture(scope="module")
def g1_scene(g1):
    return build_scene(g1, load_scene_config("floor"))


def test_the_decimated_g1_has_the_silhouette_of_the_exact_one(g1_scene):
    posers, masks = [Poser(g1_scene, [], ["follow"], 16 / 9, light=light) for light in (True, False)], []
    frame = posers[0].frame(0, posers[0].qpos)
    for poser in posers:
        paint = Material(rgba=(1, 0, 0, 1), specular=0)
        shapes = tuple(dataclasses.replace(shape, material=paint) for shape in poser.description.shapes)
        preview = Preview(dataclasses.replace(poser.description, shapes=shapes), (640, 360))
        own = dataclasses.replace(poser.frame(0, poser.qpos), views=frame.views)
        masks.append(is_red(preview.draw(own)["follow"]))
        preview.close()
    assert overlap(*masks) > 0.985


@pytest.mark.parametrize("camera", ["head_stereo_left", "head_stereo_right"])
def test_a_head_camera_sees_both_hands_and_not_the_head(g1_scene, camera):
    poser = Poser(g1_scene, [], [camera], 16 / 9, light=True)
    model = poser.model
    geoms = np.unique(ray_cast(model, poser.qpos, poser.frame(0, poser.qpos).views[camera], (96, 54)))
    meshes = {model.mesh(model.geom_dataid[geom]).name for geom in geoms if geom >= 0 and model.geom_dataid[geom] >= 0}
    assert {"left_rubber_hand", "right_rubber_hand"} <= meshes
    assert "head_link" not in meshes


def test_two_previews_take_turns_on_another_thread():
    poser = Poser(BALL, [], ["side"], 4 / 3)
    previews = [Preview(poser.description, (320, 240)) for _ in range(2)]
    with ThreadPoolExecutor(1) as thread:
        pictures = list(thread.map(lambda preview: preview.draw(poser.frame(0, [0]))["side"], previews * 2))
    for preview in previews:
        preview.close()
    assert all(np.array_equal(picture, draw(BALL, [0], "side")) for picture in pictures)
