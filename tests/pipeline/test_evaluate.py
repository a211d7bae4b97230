import csv
import re
import shutil

import numpy as np
import pytest

import reenact
from reenact.assets import resolve
from reenact.errors import InputError
from reenact.kinematics.forward import Kinematics
from reenact.pipeline.analysis.evaluation.ranking import conclusions
from reenact.pipeline.analysis.evaluation.results import Result, tables
from reenact.robots.g1 import TRACKED_LINKS
from support.commands import report_of, succeed
from support.motions import write_motions
from support.person import walking, write_bvh


@pytest.fixture
def motions(tmp_path):
    (folder := tmp_path / "motions").mkdir()
    write_bvh(folder / "=a<b>.bvh", walking(1.6))
    write_bvh(folder / "walk.bvh", walking(1.8))
    return folder


def test_every_cell_has_a_row_and_a_resumed_evaluation_adds_to_them(motions, tmp_path, g1):
    policy, out = str(g1.policy("tracker")), tmp_path / "eval"
    arguments = ["evaluate", motions, "--policy", f"twist2,{policy}", "--perturb", "none,push=9+mass", "--out", out]
    succeed(*arguments, "--jobs", 2)
    made = (first := out / "twist2/none/seed_0/episode_1/report.json").stat().st_mtime_ns
    printed = succeed(*arguments, "--seeds", 2, "--resume").stdout
    with (out / "results.csv").open(encoding="utf-8") as file:
        rows = {(row["motion"], row["policy"], row["perturbation"], row["seed"]): row for row in csv.DictReader(file)}
    assert len(rows) == 16 and first.stat().st_mtime_ns == made
    row, tracking = rows["walk.bvh", "twist2", "none", "1"], report_of(first.parent)["tracking"]
    assert (row["success"], float(row["mpjpe_local_mm"])) == ("True", round(tracking["mpjpe_local_mm"], 3))
    assert rows["'=a<b>.bvh", policy, "push=9+mass", "1"]["success"] == "False"
    assert "every policy finished" in printed
    assert ["none", "twist2", "2"] in [line.split()[:3] for line in printed.splitlines()]
    page = (out / "results.html").read_text()
    assert page.count("<img") == 4 and "=a&lt;b&gt;.bvh" in page and "<b>" not in page


def test_velocity_and_acceleration_errors_are_those_of_the_links(dance):
    arrays, report, robot = reenact.Trace(dance).arrays(), report_of(dance), reenact.load_robot("g1")
    places = [arrays.body_names.index(name) for name in TRACKED_LINKS]
    wanted = Kinematics(robot).poses(TRACKED_LINKS, arrays.reference_joint_pos, arrays.reference_qpos[:, :7])
    for order, key in enumerate(("mpjpe_global_mm", "velocity_error_mm", "acceleration_error_mm")):
        error = np.diff(arrays.body_pos[:, places] - wanted[..., :3], order, axis=0)
        assert report["tracking"][key] == pytest.approx(1000 * np.linalg.norm(error, axis=2).mean())


def test_a_policy_that_falls_early_does_not_win_by_its_small_error():
    runs = [
        ("a", "falls", False, 10),
        ("b", "falls", True, 300),
        ("a", "stands", True, 500),
        ("b", "stands", True, 100),
    ]
    rows = [
        Result(motion, policy, "none", 0, ok, error, 1, 1, 1, 0, 9, "", "", "") for motion, policy, ok, error in runs
    ]
    every, common = tables(rows).values()
    assert [row[1:5] for row in every[1:]] == [["stands", "2", "100%", "300.0"], ["falls", "2", "50%", "155.0"]]
    assert [row[1:4] for row in common[1:]] == [["stands", "1", "100.0"], ["falls", "1", "300.0"]]


def result(motion, policy, verdict, error):
    return Result(motion, policy, "none", 0, verdict != "failed", error, 1, 1, 1, 0, 9, verdict, "", "")


def test_runs_that_finish_far_off_count_as_review_and_the_better_policy_is_named_with_its_margin():
    runs = [("a", "far", "review", 1800), ("b", "far", "review", 200)]
    runs += [("a", "near", "faithful", 200), ("b", "near", "review", 300)]
    heading, *lines = next(iter(tables(rows := [result(*run) for run in runs]).values()))
    assert "success" not in heading and heading[-3:] == ["faithful", "review", "failed"]
    assert [(line[1], *line[-3:]) for line in lines] == [("near", "1", "1", "0"), ("far", "0", "2", "0")]
    [sentence] = conclusions(rows)
    assert "near is better than far" in sentence and "1 faithful against 0" in sentence
    assert "250 mm against 1000 mm (75% lower)" in sentence and "closer in 1 of 2" in sentence


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([("x", "failed", 5), ("y", "failed", 9)], "neither x nor y finishes"),
        ([("x", "failed", 5), ("y", "review", 900)], "y is better than x. It finishes 1 of 1 runs against 0"),
        ([("x", "faithful", 0), ("y", "faithful", 0)], "x is level with y"),
        ([("x", "review", 90), ("y", "review", 30), ("z", "failed", 1)], "y is better than x"),
        ([("x", "review", 1800)], "x finishes 1 of 1 runs, with 0 faithful"),
    ],
)
def test_the_conclusion_claims_no_more_than_the_runs_show(runs, words):
    assert words in conclusions([result("a", *run) for run in runs])[0]


def test_a_bad_policy_stops_it_before_any_run_and_a_bad_motion_does_not(motions, tmp_path):
    (bad := tmp_path / "bad.onnx").write_text("no network")
    for policy, message in (("twist3", "Did you mean 'twist2'"), (bad, "not a whole ONNX")):
        with pytest.raises(InputError, match=message):
            reenact.evaluate(motions, policy=["twist2", policy], out=tmp_path / "eval")
        assert not (tmp_path / "eval").exists()
    (motions / "0.bvh").write_text("HIERARCHY")
    with pytest.raises(InputError, match=r"(?s)1 of 3 episodes.*0.bvh"):
        reenact.evaluate(motions, policy="twist2", duration=0.2, out=tmp_path / "eval")
    assert len((tmp_path / "eval/results.csv").read_text().splitlines()) == 3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["0.csv", "z.csv"])
def test_a_motion_of_the_arms_alone_is_left_out_of_the_means_wherever_it_lies(motions, tmp_path, name):
    shutil.move(write_motions(tmp_path / "arms", 1) / "0000.csv", motions / name)
    with pytest.raises(InputError, match=rf"(?s)1 of 3 episodes.*{name}.*not a whole-body motion"):
        reenact.evaluate(motions, policy="twist2", duration=0.2, out=tmp_path / "eval")
    rows = (tmp_path / "eval/results.csv").read_text().splitlines()[1:]
    assert len(rows) == 2 and not any(row.startswith(name) for row in rows)


@pytest.mark.parametrize("twice", ["push,push=1", "mass+latency,latency+mass=0.2"])
def test_one_perturbation_under_two_spellings_is_refused(motions, tmp_path, twice):
    with pytest.raises(InputError, match="are the same perturbation"):
        reenact.evaluate(motions, policy="twist2", perturb=f"none,{twice}", out=tmp_path / "eval")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"policy": "pd"}, "cannot balance g1. Leave it out"),
        ({"policy": "kinematic", "refine": "quick"}, "Leave out --refine"),
        ({"policy": []}, "Name what to compare"),
    ],
)
def test_a_refusal_does_not_suggest_the_controller_flag(tmp_path, settings, message):
    with pytest.raises(InputError, match=message) as refusal:
        reenact.evaluate("sample:dance", duration=0.1, out=tmp_path / "eval", **settings)
    assert "--controller" not in str(refusal.value)


def test_a_bare_twist2_network_is_evaluated_once_the_refusal_is_followed(tmp_path):
    network = shutil.copy(resolve("asset:twist2/twist2_1017_20k.onnx"), tmp_path / "mine.onnx")
    settings = {"policy": ["twist2", network], "duration": 0.2, "out": tmp_path / "eval"}
    with pytest.raises(InputError) as refusal:
        reenact.evaluate("sample:dance", **settings)
    shutil.copy(*re.search(r"copy (.+) to (.+)\.$", str(refusal.value)).groups())
    ours, theirs = reenact.evaluate("sample:dance", **settings).rows
    assert ours.mpjpe_local_mm == theirs.mpjpe_local_mm


@pytest.mark.slow
def test_compare_says_which_run_is_closer(motions, tmp_path):
    runs = [reenact.replay(motions, controller=name, out=tmp_path / name)[0] for name in ("twist2", "kinematic")]
    assert f"{runs[1]} is closer to the reference" in succeed("compare", *runs, "--out", tmp_path / "a.svg").stdout
    assert "reference" in (tmp_path / "a.svg").read_text()
    [other] = reenact.replay("sample:dance", controller="kinematic", duration=1, out=tmp_path / "other")
    assert "different references" in succeed("compare", runs[0], other, "--out", tmp_path / "b.png").stdout
    [hands] = reenact.replay("sample:dance", controller="twist2", hands="dex3", duration=1, out=tmp_path / "hands")
    assert f"{other} is closer" in succeed("compare", hands, other, "--out", tmp_path / "c.png").stdout


def test_the_npz_has_the_reference_bodies_efforts_and_contacts(dance, tmp_path):
    succeed("export", dance, "--to", "npz", "--out", tmp_path / "a.npz")
    arrays = reenact.Trace(dance).arrays()
    with np.load(tmp_path / "a.npz") as file:
        for name in ("reference_qpos", "body_pos", "body_names", "effort", "in_contact", "contact_force"):
            assert np.array_equal(file[name], getattr(arrays, name))


def test_a_policy_with_the_same_file_name_is_added_without_running_the_first_again(motions, tmp_path, g1):
    for name in "xy":
        shutil.copytree(g1.policy("tracker").parent, tmp_path / name / "run")
    first, second = (tmp_path / name / "run" / g1.policy("tracker").name for name in "xy")
    before = reenact.evaluate(motions, policy=[first], duration=0.2, out=tmp_path / "eval").rows
    after = reenact.evaluate(motions, policy=[first, second], duration=0.2, out=tmp_path / "eval", resume=True).rows
    assert after[::2] == before and len({row.folder for row in after}) == 4


@pytest.mark.slow
def test_results_say_that_they_were_refined_or_perturbed(motions, tmp_path):
    result = reenact.evaluate(motions, policy="twist2", refine="quick", duration=0.1, out=tmp_path / "eval")
    assert all("--refine quick" in text for text in (str(result), result.page.read_text()))
    assert next(csv.DictReader(result.table.read_text().splitlines()))["refined"] == "quick"
    flags = (motions, "--controller", "twist2", "--duration", 0.1, "--perturb", "push=1e+0+latency=0.001")
    printed = succeed("replay", *flags, "--out", tmp_path / "run")
    assert "perturbed (push=1, latency=0.001)" in printed.stdout + printed.stderr
    assert any("under half a physics step" in note for note in report_of(tmp_path / "run/episode_0")["notes"])
    succeed("audit", *flags, "--out", tmp_path / "audit")
    assert "--perturb push=1e+0" in (tmp_path / "audit/audit.html").read_text()
    [kinematic] = reenact.replay(motions, controller="kinematic", perturb="mass", out=tmp_path / "kinematic")
    assert report_of(kinematic)["perturbation"] is None
