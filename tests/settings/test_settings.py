import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reenact
from reenact.cli.main import main
from reenact.errors import InputError
from reenact.settings.batch import ReplayJobSettings
from reenact.settings.episodes import format_episodes, select_episodes
from reenact.settings.graph import ReplayGraphSettings
from support.commands import report_of
from support.surface import plain_names


@given(st.sets(st.integers(0, 40), min_size=1))
def test_a_formatted_selection_selects_the_same_episodes(episodes):
    assert select_episodes(format_episodes(list(episodes)), range(41), "data") == sorted(episodes)


def test_a_range_passes_over_numbers_that_the_dataset_lacks():
    assert select_episodes("9, 0-5,0", [0, 2, 5, 9], "data") == [9, 0, 2, 5]


@pytest.mark.parametrize("selection", ["-1", "3-1", "one", "0,", "0-999999999999", "1"])
def test_a_bad_selection_is_refused(selection):
    with pytest.raises(InputError, match="Write it as|Choose from: 0,2-3"):
        select_episodes(selection, [0, 2, 3], "data")


def test_text_becomes_typed_values():
    settings = ReplayGraphSettings.of(**{"rate": "1e-1", "pilot": "True", "episode": 3, "duration": ""})
    assert (settings.rate, settings.video.pilot, settings.data.episode, settings.data.duration) == (
        0.1,
        True,
        "3",
        None,
    )


@pytest.mark.parametrize(
    "given", [{"rate": "fast"}, {"rate": "nan"}, {"rate": -1}, {"render": "ofline"}, {"namespace": "my lab"}]
)
def test_a_bad_value_is_refused_by_name(given):
    with pytest.raises(InputError, match=next(iter(given))):
        ReplayGraphSettings.of(**given)


def test_settings_nest_by_stage_and_flatten_to_the_same():
    settings = ReplayJobSettings.of(robot="t1", placement="auto", size="64x36", jobs=2)
    assert (settings.model.robot, settings.retarget.placement, settings.workers.jobs) == ("t1", "auto", 2)
    assert ReplayJobSettings.of(**settings.values()) == settings


@pytest.mark.parametrize("name", [name for name, each in ReplayJobSettings.options().items() if each.path])
def test_every_path_is_made_absolute_for_a_cluster(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "given").touch()
    assert ReplayJobSettings.of(**{name: "given"}).with_absolute_paths().values()[name] == str(tmp_path / "given")


def test_the_settings_that_name_files_are_marked_as_paths():
    marked = {name for name, each in ReplayJobSettings.options().items() if each.path}
    assert marked >= {"dataset", "robot", "hands", "scene", "policy", "rig", "object", "clip_keys", "worker_python"}
    assert marked >= {"deployment_calibration", "controller_tcp_calibration"}


@pytest.mark.parametrize(
    ("controller", "flag", "value"),
    [
        ("tracker", "--device", "cuda"),
        ("kinematic", "--camera", "x"),
        ("kinematic", "--max-drift-m", 1),
        ("tracker", "--solver", "pyroki"),
        ("tracker", "--collision", "parts"),
    ],
)
def test_a_flag_without_effect_is_named_in_a_note(controller, flag, value, tmp_path):
    given = {flag[2:].replace("-", "_"): value}
    [folder] = reenact.replay("sample:box_lift", controller=controller, duration=0.1, out=tmp_path, **given)
    assert [note.split()[0] for note in report_of(folder)["notes"] if "has no effect" in note] == [flag]


@pytest.mark.parametrize("name", ["policy", "rig", "object", "deployment_calibration"])
def test_a_missing_file_is_refused_even_where_it_would_not_be_read(name, tmp_path):
    with pytest.raises(InputError, match="nosuch.onnx: no such file"):
        reenact.replay("sample:box_lift", controller="kinematic", out=tmp_path, **{name: "nosuch.onnx"})


def help_of(capsys, *arguments):
    with pytest.raises(SystemExit):
        main(arguments)
    return capsys.readouterr().out


def test_help_all_lists_the_common_flags_first_and_the_rest_by_job(capsys):
    text = help_of(capsys, "replay", "--help-all")
    order = ["--robot", "--controller ", "reading the dataset:", "--quat-order", "for gripper recordings:", "--solver"]
    assert sorted(order, key=text.index) == order
    assert all(f"\n  {each.flag}" in text for name, each in ReplayJobSettings.options().items() if name != "dataset")


def test_each_command_is_listed_by_its_job_and_has_a_short_help(capsys):
    commands = {line.split()[1] for line in plain_names() if re.fullmatch(r"reenact \w[\w-]*", line)}
    assert set(re.findall(r"^  (\w[\w-]*)  ", help_of(capsys, "--help"), re.MULTILINE)) == commands
    for command in commands - {"ros2"}:
        flags = re.findall(r"^  (--[\w-]+)", help_of(capsys, command, "--help"), re.MULTILINE)
        assert "--config" in flags and len(flags) <= 20, command


def test_each_of_several_paths_is_made_absolute_for_a_cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("left.json", "right.json"):
        (tmp_path / name).touch()
    settings = ReplayJobSettings.of(motor_calibration="left.json,right.json").with_absolute_paths()
    assert settings.data.motor_calibration == f"{tmp_path}/left.json,{tmp_path}/right.json"
