"""Each fault gives exit 2 and one message, from the launch file as from the command line."""

import numpy as np
import pytest

from support.commands import assert_refused, reenact

ROW = ",".join(map(str, [0, 0, 0.78, 1, 0, 0, 0] + [0.0] * 29)) + "\n"
STATED = {"source_fps": 30, "quat_order": "wxyz"}


def written(path, text):
    path.write_text(text)
    return path


def with_unknown_joint(folder):
    robot = "model: asset:holosoma/robots/g1/g1_29dof.xml\nhome: {left_nee_joint: 0.5}\n"
    return {"robot": written(folder / "robot.yaml", robot)}, ["robot.yaml", "left_nee_joint", "'left_knee_joint'"]


def with_existing_output(folder):
    (folder / "out/episode_0").mkdir(parents=True)
    written(folder / "out/episode_0/report.json", "mine")
    return {}, ["episode_0", "exists"]


FAULTS = {
    "missing file": lambda folder: ({"dataset": folder / "nothing.csv"}, ["nothing.csv"]),
    "cut-off file": lambda folder: (
        {"dataset": written(folder / "cut.csv", ROW * 9 + ROW[:60]), **STATED},
        ["cut.csv", "line 10"],
    ),
    "NaN": lambda folder: (
        {"dataset": written(folder / "nan.csv", ROW * 5 + ROW.replace("0.78", "nan") + ROW), **STATED},
        ["nan.csv"],
    ),
    "unknown robot": lambda _: ({"robot": "g2"}, ["'g2'", "g1"]),
    "unknown joint": with_unknown_joint,
    "unknown controller": lambda _: ({"controller": "trakker"}, ["'trakker'", "'tracker'"]),
    "episode out of range": lambda _: ({"episode": 3}, ["no episode 3"]),
    "bad number": lambda _: ({"duration": "-1"}, ["duration", "above 0"]),
    "unknown setting": lambda _: ({"duraton": 3}, ["duraton"]),
    "existing output": with_existing_output,
}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


# A launch takes seconds, and the player refuses these as it does a missing file.
SLOW_TO_LAUNCH = ("NaN", "cut-off file", "episode out of range", "unknown robot")
CASES = [("command line", fault) for fault in FAULTS]
CASES += [pytest.param("launch file", each, marks=[pytest.mark.slow] * (each in SLOW_TO_LAUNCH)) for each in FAULTS]


@pytest.mark.parametrize(("way", "fault"), CASES)
def test_bad_input_is_refused_and_nothing_is_written(way, fault, tmp_path, graphs):
    given, words = FAULTS[fault](tmp_path)
    settings = {"dataset": "sample:dance", "duration": 1, "out": tmp_path / "out"} | given
    before = files_in(tmp_path / "out")
    if way == "command line":
        dataset = settings.pop("dataset")
        result = reenact("replay", dataset, *(f"--{key.replace('_', '-')}={value}" for key, value in settings.items()))
        assert_refused(result.returncode, result.stdout + result.stderr, *words)
    else:
        graph = graphs(*(f"{key}:={value}" for key, value in settings.items())).finish(status=None)
        assert_refused(graph.process.returncode, graph.output, *words)
    assert files_in(tmp_path / "out") == before


@pytest.mark.parametrize("verb", [["verify"], ["render"], ["export", "--to=npz", "--out=x.npz"], ["play"]])
def test_what_is_no_trace_is_refused(verb, tmp_path):
    (tmp_path / "junk.mcap").write_bytes(np.random.default_rng(0).bytes(500))
    junk = "cannot be read as a bag" if verb[0] in ("render", "export") else "not an MCAP file"
    for path, cause in ((tmp_path / "absent", "does not exist"), (tmp_path / "junk.mcap", junk)):
        result = reenact(verb[0], path, *verb[1:], cwd=tmp_path)
        assert_refused(result.returncode, result.stderr, str(path), cause)
    assert [path.name for path in tmp_path.iterdir()] == ["junk.mcap"]
