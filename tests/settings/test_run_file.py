"""`--config`, and the run.yaml that repeats a run."""

import pytest
import yaml

import reenact
from reenact.cli.main import build_parser, main
from reenact.errors import InputError
from reenact.pipeline.run_file import with_run_file
from reenact.settings import HardwareSettings, ReplayJobSettings, ViewSettings
from reenact.settings.batch import AuditSettings, EvaluateSettings, ExportJobSettings
from support.commands import assert_refused, report_of
from support.swing import ARM, write_swing


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The working folder, with a motion and its robot."""
    (folder := tmp_path / "lab").mkdir()
    (folder / "arm.xml").write_text(ARM)
    write_swing(folder / "swing.csv", 1, 0.5)
    monkeypatch.chdir(folder)
    return folder


def read(folder, text, kind=ReplayJobSettings, **given):
    (folder / "given.yaml").write_text(text)
    return kind.of(**with_run_file(given | {"config": folder / "given.yaml"}, kind.options()))


def test_a_runs_file_repeats_it_from_any_folder_and_flags_win(lab, monkeypatch):
    flags = ["--robot", "arm.xml", "--controller", "pd", "--perturb", "mass", "--perturb", "latency", "--seed", "3"]
    assert main(["replay", "swing.csv", *flags, "--out", "first"]) == 0
    monkeypatch.chdir(lab.parent)
    assert main(["replay", "--config", "lab/first/run.yaml", "--out", "again"]) == 0
    [by_api] = reenact.replay(config="again/run.yaml", out="by_api")
    [other] = reenact.replay(config="by_api/run.yaml", seed=0, out="other")
    first, *same, changed = map(report_of, (lab / "first/episode_0", lab.parent / "again/episode_0", by_api, other))
    assert first["perturbation"]["sizes"].keys() == {"mass", "latency"}
    assert {each["trace_digest"] for each in same} == {first["trace_digest"]} != {changed["trace_digest"]}


def test_another_run_into_the_folder_gets_a_file_of_its_own_and_a_resumed_one_does_not(lab):
    write_swing(lab / "wide.csv", 1, 0.8)
    for flags in ({"episode": 0}, {"episode": 0, "resume": True, "jobs": 2}, {"episode": 1}):
        reenact.replay(".", robot="arm.xml", out=".", **flags)
    files = {file.name: yaml.safe_load(file.read_text()) for file in lab.glob("*.yaml")}
    first = {"dataset": str(lab), "robot": str(lab / "arm.xml")}
    assert files == {"run.yaml": first, "run_2.yaml": first | {"episode": "1"}}


def test_an_audits_file_repeats_the_audit(lab):
    first = reenact.audit("swing.csv", robot="arm.xml", max_joint_speed=0.1, out="first")
    again = reenact.audit(config="first/run.yaml", out="again")
    assert [row.reasons for row in again.rows] == [row.reasons for row in first.rows] == [["speed"]]


def test_a_run_of_objects_in_memory_gets_no_file(lab):
    reenact.replay(reenact.open_dataset("swing.csv")[0], robot="arm.xml", out="run")
    assert not list(lab.glob("run/*.yaml"))


def test_values_are_read_as_they_would_be_typed(tmp_path):
    settings = read(tmp_path, "refine: off\nepisode: [010, 3]\nrate: 1e-1\npilot: yes\nduration:\nhands: none")
    expected = {"episode": "010,3", "rate": 0.1, "pilot": True, "hands": "none"}
    assert settings == ReplayJobSettings.of(**expected)


def test_paths_are_relative_to_the_file_and_a_name_is_not_taken_for_a_folder(tmp_path):
    for name in ("motions", "g1", "twist2", "mine"):
        (tmp_path / name).mkdir()
    values = read(tmp_path, "dataset: motions\nrobot: g1\npolicy: [twist2, mine]\nout: new", EvaluateSettings).values()
    assert [values[name] for name in ("dataset", "out")] == [str(tmp_path / "motions"), str(tmp_path / "new")]
    assert (values["robot"], values["policy"]) == ("g1", f"twist2,{tmp_path}/mine")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("robto: g1", "unknown setting 'robto'. Did you mean 'robot'?"),
        ("duration: long", "duration must be a number"),
        ("duration: -1", "duration must be above 0"),
        ("robot: [g1, t1]", "robot takes one plain value"),
        ("robot: {name: g1}", "robot takes one plain value"),
        ("render: ofline", "Did you mean 'offline'?"),
        ("robot: g1\nrobot: t1", "line 2: 'robot' is given twice"),
        ("robot: [g1", "not valid YAML"),
        ("- robot", "holds no settings"),
        ("", "is empty"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_nothing_is_written(lab, capsys, text, words):
    (lab / "bad.yaml").write_text(text)
    status = main(["replay", "swing.csv", "--config", "bad.yaml", "--out", "run"])
    assert_refused(status, capsys.readouterr().err, "bad.yaml", words)
    assert not (lab / "run").exists()


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *((ReplayJobSettings, name, "mine:Class") for name in ("controller", "format", "renderer")),
        (ReplayJobSettings, "controller", "asset:Class"),
        (ReplayJobSettings, "worker_python", "other_python"),
        (ReplayJobSettings, "scheduler", "tcp://127.0.0.1:1"),
        (EvaluateSettings, "policy", "twist2,mine:Class"),
        (ExportJobSettings, "renderer", "mine:Class"),
        *((ViewSettings, name, "mine:Class") for name in ("controller", "renderer")),
        (ViewSettings, "host", "0.0.0.0"),
        *((HardwareSettings, name, "lab") for name in ("trace", "network", "accept", "rig")),
        (HardwareSettings, "move", True),
    ],
)
def test_only_the_user_names_code_networks_and_hardware(tmp_path, kind, name, value):
    with pytest.raises(InputError, match=f"given.yaml: `{name}: .*`{name}` on the command line"):
        read(tmp_path, f"{name}: {value}", kind)
    assert read(tmp_path, f"{name}: {value}", kind, **{name: value}).values()[name] == value


@pytest.mark.parametrize("robot", ["a.xacro", "macros.urdf", "arm.yaml", "gripper.yaml", "g1, arm.yaml"])
def test_a_file_does_not_choose_a_robot_that_is_a_program(tmp_path, robot):
    files = {"a.xacro": "<robot/>", "macros.urdf": "<robot><xacro:if/></robot>", "arm.yaml": "model: a.xacro"}
    files |= {"arm.xml": ARM, "gripper.yaml": "model: arm.xml\ngripper: {model: macros.urdf, at: fore}"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="xacro file, which is a program.*on the command line"):
        read(tmp_path, f"robot: {robot}", AuditSettings)


def test_a_command_with_arguments_of_its_own_takes_them_from_a_file(lab, capsys):
    reenact.replay("swing.csv", robot="arm.xml", out="run")
    (lab / "verify.yaml").write_text("trace: run")
    (lab / "export.yaml").write_text("trace: run\nto: npz\nout: run.npz")
    assert main(["verify", "--config", "verify.yaml"]) == main(["export", "--config", "export.yaml"]) == 0
    assert (lab / "run.npz").is_file()
    assert_refused(main(["export", "--config", "verify.yaml"]), capsys.readouterr().err, "--to is required")


def test_a_repeated_flag_that_takes_a_list_adds_to_it():
    flags = ["--policy", "twist2", "--policy", "sonic,tracker", "--perturb", "none", "--perturb", "push"]
    settings = EvaluateSettings.picked_from(vars(build_parser().parse_args(["evaluate", "motions", *flags])))
    assert (settings.control.policy, settings.perturb) == ("twist2,sonic,tracker", "none,push")
