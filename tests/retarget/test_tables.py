import numpy as np
import pytest

from reenact.assets.download import copy_from_mirror
from reenact.errors import InputError
from reenact.paths import config_dir
from reenact.retarget.tools.table import find_table
from reenact.robots import load_robot
from reenact.settings import RetargetSettings
from support.handumi import write_table, write_yaml


def found(robot="piper", **options):
    return find_table(load_robot(robot), RetargetSettings.of(**options))


@pytest.fixture
def rig(tmp_path):
    return write_yaml(tmp_path / "configs/rig.yaml", {"cameras": {}, "deployment": {"lab": "north"}})


@pytest.fixture
def local(rig):
    return rig.parent / "calibration/table/local/piper.yaml"


def test_auto_is_sim_until_the_lab_has_measured_and_a_given_file_beats_both(rig, local, tmp_path):
    assert (found(rig=rig).profile, found(rig=rig).scope) == ("sim", "simulation")
    write_table(local, position=(0.4, 0, 0), scope="physical", lab="north", verified=True)
    table = found(rig=rig)
    assert (table.profile, table.lab, table.verified, table.robot_from_table[0]) == ("local", "north", True, 0.4)
    assert found(rig=rig, deployment_profile="sim").robot_from_table[0] == 0.3
    given = write_table(tmp_path / "given.yaml", position=(0.5, 0, 0))
    assert found(rig=rig, deployment_profile="local", deployment_calibration=given).robot_from_table[0] == 0.5


def test_the_rig_may_name_a_copy_of_the_example_anywhere(rig, tmp_path):
    write_yaml(rig, {"deployment": {"lab": "my_lab", "table_calibrations": {"piper": "ours.yaml"}}})
    (tmp_path / "ours.yaml").write_text((config_dir() / "calibration/table/local/example.yaml").read_text())
    assert found(rig=rig).file == str(tmp_path / "ours.yaml")


def test_a_missing_local_profile_is_refused_with_the_remedy(rig):
    with pytest.raises(InputError, match="local/piper.yaml does not exist. Copy .*example.yaml"):
        found(rig=rig, deployment_profile="local")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scope": "simulation"}, "simulation file cannot stand for a lab"),
        ({"scope": None}, "scope: physical"),
        ({"lab": "south"}, "'south'.*'north'"),
        ({"robot": "axol"}, "for axol, not piper"),
        ({"quaternion": [0, 0, 0, 0]}, "is zero.*0, 0, 0, 1"),
        ({"position": [300, 0, 0]}, "in metres"),
        ({"position": [0.3, float("nan"), 0]}, "in metres"),
        ({"position": [0.3, 0]}, "length 3"),
    ],
)
def test_a_wrong_local_file_is_never_passed_over(rig, local, keys, message):
    write_table(local, **{"scope": "physical", "lab": "north"} | keys)
    with pytest.raises(InputError, match=message):
        found(rig=rig)


def test_handumis_own_files_load_and_agree_with_the_sim_profiles(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("REENACT_ASSETS", str(samples / "models.tar.xz"))
    assert copy_from_mirror(lambda path: tmp_path / path.name if path.match("*_table.yaml") else None) == 5
    for file in tmp_path.iterdir():
        robot = file.name.removesuffix("_table.yaml")
        theirs, ours = found(robot, deployment_calibration=file), found(robot, deployment_profile="sim")
        # HandUMI puts Axol's table behind its column.
        assert np.array_equal(theirs.robot_from_table, ours.robot_from_table) == (robot != "axol")
