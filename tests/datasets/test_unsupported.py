"""Formats that are not read. Their files are laid out as zarr, LeRobot's Lance backend and TFDS write them."""

import json

import pytest

from reenact.cli.main import main
from support.commands import assert_refused
from support.datasets import load, sway, write_csv, write_lerobot

ZARR_2 = (".zgroup", "data/.zgroup", "data/action/.zarray", "data/action/0.0", "meta/episode_ends/.zarray")
RLDS = ("1.0.0/dataset_info.json", "1.0.0/features.json", "1.0.0/picks-train.tfrecord-00000-of-00002")


@pytest.mark.parametrize(
    ("given", "files", "words"),
    [
        ("pusht.zarr", [f"pusht.zarr/{name}" for name in ZARR_2], ("zarr store", "CSV")),
        ("buffer", [f"buffer/{name}" for name in ZARR_2], ("zarr store", "CSV")),
        ("buffer", ["buffer/zarr.json", "buffer/action/zarr.json", "buffer/action/c/0/0"], ("zarr store",)),
        ("cups.zarr.zip", ["cups.zarr.zip"], ("zarr store",)),
        ("table", ["table/_versions/1.manifest", "table/data/0.lance"], ("Lance dataset", "Parquet")),
        ("picks", [f"picks/{name}" for name in RLDS], ("RLDS", "LeRobot")),
        ("picks/1.0.0", [f"picks/{name}" for name in RLDS], ("RLDS",)),
        (f"picks/{RLDS[2]}", [f"picks/{RLDS[2]}"], ("RLDS",)),
        ("Walk.FBX", ["Walk.FBX"], ("FBX", "BVH", "Blender")),
        ("mixamo", ["mixamo/walk.fbx", "mixamo/run.fbx"], ("FBX", "BVH")),
    ],
)
def test_the_format_is_named_with_the_way_to_convert_it(tmp_path, capsys, given, files, words):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{}")
    status = main(["replay", str(tmp_path / given), "--out", str(tmp_path / "out")])
    assert_refused(status, capsys.readouterr().err, f"{given} holds", *words)


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_lerobot_dataset_in_lance_is_named(tmp_path, capsys, is_stated):
    write_lerobot(root := tmp_path / "picks", "v3.0")
    (root / "data").rename(tmp_path / "removed")
    if is_stated:  # From the hub, the metadata is all that has been downloaded.
        info = root / "meta/info.json"
        info.write_text(json.dumps(json.loads(info.read_text()) | {"storage_format": "lance"}))
    else:
        (root / "frames.lance").mkdir()
    assert_refused(main(["info", str(root)]), capsys.readouterr().err, "picks holds a Lance dataset")


def test_motions_are_still_played_from_a_folder_that_has_their_fbx_sources(tmp_path):
    (tmp_path / "walk.fbx").write_text("Kaydara FBX Binary")
    write_csv(tmp_path / "walk.csv", sway(frames=10).qpos("xyzw"))
    assert load(tmp_path, quat_order="xyzw").frames == 10
