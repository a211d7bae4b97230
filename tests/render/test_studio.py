import dataclasses
import json

import mujoco
import numpy as np
import pytest
from PIL import Image

from reenact.data import Layout, Reference
from reenact.errors import InputError, ReenactError
from reenact.files import sha256_of
from reenact.render import RenderSession
from reenact.render.describe import Poser
from reenact.render.description import Material
from reenact.render.preview.preview import Preview
from reenact.render.schedule import with_approach
from reenact.render.studio.studio import Studio
from reenact.render.surfaces import linear
from reenact.scenes import Scene
from reenact.settings import RenderSettings
from reenact.trace import Trace
from support.foreign import falling_cloth, rendered, sliding
from support.render import BALL, decode, overlap, ray_cast, state

WORKER = "support.studio_worker:StudioWorker"


def is_red(rgb):
    return rgb[..., 0] > rgb[..., 2].astype(int) + 25


def still(out, name):
    return np.asarray(Image.open(out / "episode_0" / f"{name}.png"))


def test_a_studio_render_has_every_output_steps_no_physics_and_changes_no_input(tmp_path, monkeypatch):
    for name in ("mj_step", "mj_step1", "mj_step2"):
        monkeypatch.delattr(mujoco, name)
    source, out = sliding(tmp_path / "in"), tmp_path / "out/episode_0"
    before = {file.name: sha256_of(file) for file in source.iterdir()}
    record = rendered(source, out.parent, renderer="studio")
    assert before == {file.name: sha256_of(file) for file in source.iterdir()}
    assert before.items() <= record["inputs"].items()
    assert {"side.mp4", "side_first.png", "side_middle.png", "side_last.png", "usd/stage.usda"} <= set(
        record["outputs"]
    )
    assert all(sha256_of(out / name) == digest for name, digest in record["outputs"].items())
    assert record["frames"]["times"] == [k / 20 for k in range(11)]
    assert record["cameras"]["side"]["world_from_camera"][10][1][3] == -2
    assert (record["read_back"]["matrices"], len(decode(out / "side.mp4"))) == (22, 11)
    hashes = {file: sha256_of(file) for file in (out / "trace").iterdir()}
    rendered(out, tmp_path / "again")
    assert hashes == {file: sha256_of(file) for file in (out / "trace").iterdir()}


def test_the_studio_and_the_preview_draw_the_same_silhouette_of_the_g1(dance):
    trace, masks = Trace(dance), []
    pose = list(trace.states())[250]
    for kind in (Studio, Preview):
        poser = Poser(trace.header.scene, trace.asset_folders, ["follow"], 1, light=kind.light_meshes)
        black = Material(rgba=(0, 0, 0, 1), specular=0)
        shapes = tuple(dataclasses.replace(shape, material=black) for shape in poser.description.shapes)
        renderer = kind(dataclasses.replace(poser.description, shapes=shapes, ground=None), (360, 360))
        # With the panels off the robot is black, and a pixel is its own where it is under half the backdrop's light.
        frame = dataclasses.replace(poser.frame(pose.time, pose.qpos), lights=())
        light = (renderer.draw(frame)["follow"][..., 2] / 255) ** (2.2 if kind is Studio else 1)
        masks.append(light < light[:, :1] / 2)
        renderer.close()
    print("overlap", overlap(*masks))
    assert masks[0].mean() > 0.05
    assert overlap(*masks) >= 0.97


def test_a_picture_does_not_depend_on_the_frames_before_it():
    poser = Poser(BALL, [], ["side"], 1)
    here, there = poser.frame(0, [0]), poser.frame(1, [0.6])
    used, new = Studio(poser.description, (48, 48)), Studio(poser.description, (48, 48))
    used.draw(here)
    assert np.abs(used.draw(there)["side"].astype(int) - new.draw(there)["side"]).max() <= 1


def test_an_interrupted_render_goes_on_where_it_stopped(tmp_path, monkeypatch):
    source, draw, times = sliding(tmp_path / "in"), Studio.draw, []

    def interrupted(self, frame):
        times.append(frame.time)
        if len(times) == 7:
            raise KeyboardInterrupt
        return draw(self, frame)

    whole = rendered(source, tmp_path / "whole", renderer="studio")
    monkeypatch.setattr(Studio, "draw", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rendered(source, tmp_path / "out", renderer="studio")
    record = rendered(source, tmp_path / "out", renderer="studio", resume=True)
    assert (record["resumed_frames"], times[7:]) == (6, [k / 20 for k in range(6, 11)])
    assert record["outputs"]["side.mp4"] == whole["outputs"]["side.mp4"]
    with pytest.raises(InputError, match="other settings"):
        rendered(source, tmp_path / "out", renderer="studio", resume=True, quality="high")


def test_depth_and_segmentation_agree_with_mujocos_rays(tmp_path):
    record = rendered(sliding(tmp_path / "in"), tmp_path, depth=True, segmentation=True, pilot=True, size="128x72")
    depth, labels = (np.load(tmp_path / f"episode_0/side_{n}.npz")["frame_0"] for n in ("depth", "segmentation"))
    poser = Poser(Trace(tmp_path / "episode_0").header.scene, [], ["side"], 16 / 9)
    geoms = ray_cast(poser.model, [0], poser.frame(0, [0]).views["side"], (128, 72))
    assert overlap(labels == record["segmentation_labels"].index("ball"), geoms == 1) > 0.97
    assert (depth[35, 64], depth[0, 0]) == (pytest.approx(1.8, abs=0.003), 0)
    assert depth[-1, 0] == pytest.approx(0.5 / (np.tan(np.radians(22.5)) * 35.5 / 36), rel=1e-3)


@pytest.mark.parametrize("make", [sliding, falling_cloth])
def test_a_worker_draws_from_the_stage_what_the_studio_draws(tmp_path, make):
    source, options = make(tmp_path / "in"), {"pilot": True, "size": "128x72"}
    options["camera"] = camera = "side" if make is sliding else "overview"
    assert rendered(source, tmp_path / "worker", renderer=WORKER, **options)["read_back"]["frames"] == 3
    rendered(source, tmp_path / "studio", renderer="studio", **options)
    first, last = (is_red(still(tmp_path / "studio", f"{camera}_{name}")) for name in ("first", "last"))
    assert overlap(is_red(still(tmp_path / "worker", f"{camera}_last")), last) > 0.93 > overlap(first, last)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("raise", "out of video memory"), ("die", "status 7"), ("blank", "no picture"), ("drift", "'ball' at 0.050 s")],
)
def test_a_workers_fault_stops_the_render_and_leaves_no_video(tmp_path, monkeypatch, fault, message):
    monkeypatch.setenv("WORKER_FAULT", fault)
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path / "cache"))
    with pytest.raises(ReenactError, match=message):
        rendered(sliding(tmp_path / "in"), tmp_path / "out", renderer=WORKER)
    assert {path.name for path in (tmp_path / "out/episode_0").iterdir()} == {"trace", "report.json"}


def test_the_built_in_cameras_aim_at_the_body_and_the_orbit_turns(tmp_path):
    record = rendered(sliding(tmp_path / "in"), tmp_path, camera="orbit,track,closeup", size="320x180", fps=20)
    backs = np.array(record["cameras"]["orbit"]["world_from_camera"])[[0, -1], :2, 2]
    assert np.diff(np.degrees(np.arctan2(backs[:, 1], backs[:, 0]))) == pytest.approx([15])
    for camera in ("closeup", "track"):
        first = decode(tmp_path / f"episode_0/{camera}.mp4")[0]
        assert is_red(first)[90, 160]
        assert (first[-1, -1].max() < 50) == (camera == "track")
    assert "x +0.3000" in Poser(BALL, [], ["track"], 1).frame(0, [0.3]).captions["track"]


def test_panels_share_one_clock_and_a_short_trace_holds_its_last_frame(tmp_path):
    short, long = sliding(tmp_path / "short", 5), sliding(tmp_path / "long", 11)
    options = {"beside": f"{long},{long},{short}", "camera": "side", "size": "160x90", "fps": 20}
    record = rendered(short, tmp_path / "out", labels="a,b,c,d", **options)
    video = decode(tmp_path / "out/side.mp4")
    assert (len(video), video[0].shape, record["panels"][3]["label"]) == (11, (180, 320, 3), "d")
    pixels_per_metre = 45 / np.tan(np.radians(22.5)) / 2
    for frame, metres in ((4, (0.2, 0.2)), (10, (0.2, 0.5))):
        columns = [np.nonzero(is_red(half))[1].mean() - 79.5 for half in np.hsplit(video[frame][:90], 2)]
        assert columns == pytest.approx(np.multiply(metres, pixels_per_metre), abs=1)
    with pytest.raises(InputError, match="4 panels and 2 labels"):
        rendered(short, tmp_path / "other", labels="a,b", **options)


def reference(**more):
    rows = np.zeros((50, 1))
    return Reference(episode=0, joint_names=("x",), joint_pos=rows, joint_vel=rows, driven=(), **more)


@pytest.mark.parametrize("plain", [False, True])
def test_target_and_achieved_paths_are_tubes_of_two_colours(tmp_path, plain):
    def line(z):
        return np.linspace((-0.1, -1.8, z, 1, 0, 0, 0), (0.1, -1.8, z, 1, 0, 0, 0))

    paths = reference(targets={"left": line(0.55)}, achieved={"left": line(0.45)})
    settings = RenderSettings(camera="side", size="320x240", plain=plain)
    with RenderSession(BALL, [], settings, tmp_path, reference=paths) as session:
        rgb = session.add(state(0))["side"].rgb.astype(int)
    offset = round(0.25 * 120 / np.tan(np.radians(22.5)))
    (red, _, blue), (other_red, _, other_blue) = rgb[120 - offset, 160], rgb[119 + offset, 160]
    assert (red > blue + 80, other_blue > other_red + 80) == (not plain, not plain)


def test_the_approach_comes_before_the_first_state_and_is_marked_in_the_provenance(tmp_path):
    layout = Layout(nq=1, nv=1, joint_names=("x",), joint_qpos=(0,), joint_qvel=(0,))
    states = [dataclasses.replace(state(tick, [0.3]), layout=layout) for tick in range(2)]
    shown = list(with_approach(states, reference(approach=np.array([[0.1], [0.2]]))))
    assert [(each.time, each.qpos[0]) for each in shown] == [(-0.04, 0.1), (-0.02, 0.2), (0, 0.3), (0.02, 0.3)]
    with RenderSession(BALL, [], RenderSettings(size="64x36"), tmp_path, seconds=0.02) as session:
        for each in shown:
            session.add(each)
        provenance = session.finish(failed=False, provenance={})[-1]
    assert json.loads(provenance.read_text())["frames"]["ticks"] == [-2, 0]


def test_an_edge_between_surfaces_of_like_brightness_is_straight_and_keeps_still_as_the_camera_creeps():
    """Four samples with the denoiser alone leave it 0.12 pixel off, and it moves by 0.18 between frames."""
    mjcf = """<mujoco><worldbody><geom type="box" size="9 9 .1" pos="0 0 -.1" rgba=".35 .55 .7 1"/>
    <geom type="box" size="9 2 .001" pos="0 2 0" euler="0 0 3" rgba=".7 .5 .3 1"/>
    <body pos="0 0 3"><joint type="slide" axis="0 1 0"/><geom size=".1" group="3"/><camera name="c"/></body>
    </worldbody></mujoco>"""
    poser, errors = Poser(Scene(mjcf=mjcf, base=None, cameras=("c",)), [], ["c"], 2), []
    studio = Studio(poser.description, (128, 64))
    for shift in (0, 0.01, 0.02):
        frame = dataclasses.replace(poser.frame(0, [shift]), lights=())
        light = linear(studio.draw(frame)["c"] / 255)[20:44, 8:-8]
        warmth = light[..., 0] - light[..., 2]
        rows = ((warmth - warmth[-3:].mean(axis=0)) / (warmth[:3].mean(axis=0) - warmth[-3:].mean(axis=0))).sum(axis=0)
        errors.append(rows + np.tan(np.radians(3)) * np.arange(len(rows)) - shift * 32 / (3 * np.tan(np.pi / 8)))
    studio.close()
    assert np.std(errors) < 0.09 and np.diff(errors, axis=0).std() < 0.09
