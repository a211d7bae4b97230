import numpy as np
import pytest
import trimesh

import reenact
from reenact.errors import InputError
from reenact.robots import layout_of, posed
from reenact.scenes import SceneConfig, build_scene, load_scene_config
from reenact.scenes.config import with_objects
from reenact.scenes.objects import load_object
from support.clips import chest_episode, write_chest
from support.commands import report_of
from support.models import pendulum

OPENING = np.linspace(0.8, 1.4, 31)


def scene_with(folder, path, **options):
    config = with_objects(SceneConfig(), {"object": load_object(path, **options).keys}, "The test")
    scene = build_scene(pendulum(folder), config)
    return (model := scene.physics_model()), layout_of(model, scene.base)


def test_a_urdfs_lid_turns_about_its_hinge_which_follows_the_free_joint_and_is_not_the_robots(tmp_path):
    model, layout = scene_with(tmp_path, write_chest(tmp_path))
    assert layout.object_joints["object/hinge"].qpos == layout.objects["object"].qpos + 7
    assert len(layout.joint_names) == model.nu == 1
    assert model.joint("object/hinge").range == pytest.approx([0, 2])
    qpos = model.qpos0.copy()
    qpos[-1] = np.pi / 2
    data = posed(model, qpos)
    assert data.body("object/lid").xipos - data.body("object").xpos == pytest.approx([-0.055, 0, 0.09], abs=1e-6)


@pytest.mark.parametrize(("mass", "shares"), [(None, [0.3, 0.05]), (0.7, [0.6, 0.1])])
def test_links_keep_their_masses_or_share_the_stated_one(tmp_path, mass, shares):
    model, _ = scene_with(tmp_path, write_chest(tmp_path), mass=mass)
    assert model.body_mass[-2:] == pytest.approx(shares)


def test_a_fixed_lid_is_merged_and_a_planar_joint_is_refused(tmp_path):
    model, layout = scene_with(tmp_path, write_chest(tmp_path, "fixed"))
    assert not layout.object_joints and model.body("object").mass == pytest.approx([0.35])
    with pytest.raises(InputError, match="hinge is a planar joint"):
        load_object(write_chest(tmp_path, "planar"))


def test_a_scenes_file_gives_an_object_a_drawer(tmp_path):
    trimesh.creation.box((0.04, 0.04, 0.01)).export(tmp_path / "drawer.stl")
    drawer = "{joint: rail, type: slide, mesh: drawer.stl, mass: 0.1, range: [0, 0.03]}"
    (file := tmp_path / "desk.yaml").write_text(
        f"objects: {{desk: {{size: [0.1, 0.1, 0.1], mass: 1, links: {{drawer: {drawer}}}}}}}"
    )
    model = build_scene(pendulum(tmp_path), load_scene_config(str(file))).physics_model()
    assert model.joint("desk/rail").range == pytest.approx([0, 0.03])


def test_a_kinematic_run_follows_the_recorded_angle(tmp_path):
    (run,) = reenact.replay(
        chest_episode(tmp_path, OPENING), controller="kinematic", no_settle=True, out=tmp_path / "a"
    )
    assert reenact.Trace(run).arrays().object_joints["object/hinge"] == pytest.approx(OPENING)


def test_in_physics_a_lid_starts_as_recorded_and_falls_shut_which_the_report_says(tmp_path):
    (run,) = reenact.replay(chest_episode(tmp_path, OPENING), controller="pd", no_settle=True, out=tmp_path / "run")
    angles, report = reenact.Trace(run).arrays().object_joints["object/hinge"], report_of(run)
    assert angles[[0, -1]] == pytest.approx([0.8, 0], abs=0.005)
    error = report["tracking"]["objects"]["object"]["joints"]["object/hinge"]
    assert (error["max"], error["unit"]) == (pytest.approx(np.degrees(1.4), abs=0.5), "deg")
    (finding,) = (each for each in report["findings"] if each["kind"] == "object")
    assert finding["subject"] == "object/hinge" and "--refine quick" in finding["text"]
    assert reenact.verify(run) == len(OPENING)
