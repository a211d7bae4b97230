"""One list of findings, wherever it is shown."""

import csv
import shutil

import pytest

import reenact
from reenact.paths import share_dir
from reenact.pipeline.replay.verdict import check_trace
from reenact.settings.checks import CheckSettings
from reenact.settings.view import ViewSettings
from reenact.trace.report import summarise
from reenact.viewer.episodes import open_episodes
from reenact.viewer.playback import Playback
from support.commands import report_of, succeed, wait_until
from support.models import pendulum
from support.motions import write_motions

WALL = "objects: {wall: {size: [0.05, 3, 1], position: [0.8, 0, 1]}}"
SHELF = "objects: {shelf: {size: [0.1, 1, 0.1], position: [0.3, 0, 0.1]}}"
CASES = {
    "drift": ("g1_motions/kimodo_walk.csv --controller decoupled --scene", WALL, 4.8),
    "pose": ("g1_motions/gmt_squat.pkl --controller decoupled", None, 0.35),
    "tool": ("handumi_derived --robot piper --episode 0 --controller pd --scene", SHELF, 0.23),
    "reach": ("handumi_derived --robot piper --episode 4", None, 0.195),
}


def audited(*arguments, out):
    succeed("audit", *arguments, "--out", out)
    with (out / "audit.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def hud_of(folder):
    playback = Playback(open_episodes(str(folder), ViewSettings(), folder))
    wait_until(lambda: playback.advance(0).right["result"] != "reading…")
    return playback.advance(0).right["result"]


@pytest.mark.parametrize("kind", CASES)
def test_a_run_that_went_wrong_says_so_in_the_line_the_report_the_audit_and_the_viewer(samples, tmp_path, kind):
    words, file, metres = CASES[kind]
    dataset, *flags = words.split()
    if file:
        (tmp_path / "file.yaml").write_text(file)
        flags.append(tmp_path / "file.yaml")
    [row] = audited(samples / dataset, *flags, out=tmp_path / "audit")
    [folder] = (tmp_path / "audit").glob("*/episode_*")
    report, line = report_of(folder), summarise(folder).splitlines()[0]
    worst = report["findings"][0]
    assert (report["verdict"], report["success"], row["verdict"]) == ("review", True, "review")
    assert (worst["kind"], worst["unit"], worst["value"]) == (kind, "m", pytest.approx(metres, rel=0.1))
    assert any(start <= worst["worst_time"] <= end for start, end in worst["ranges"])
    kinds = dict.fromkeys(finding["kind"].replace("collision", "collisions") for finding in report["findings"])
    assert row["reasons"].split("; ") == list(kinds)
    assert any(start <= float(row["worst_at"]) <= end for each in report["findings"] for start, end in each["ranges"])
    assert f": review: {kind}, {worst['text']}" in line and hud_of(folder) in line and "0.000 rad" not in line
    if row["measure"] == "joint error, rad":
        assert float(row["worst"]) == pytest.approx(report["tracking"]["joint_error_worst_frame_rad"], abs=1e-4)


def test_a_well_tracked_wave_is_faithful(samples, tmp_path):
    line = succeed("replay", samples / "g1_motions/kimodo_wave.csv", "--out", tmp_path).stdout
    report = report_of(tmp_path / "episode_0")
    assert line.startswith("Episode 0: faithful; ") and (report["verdict"], report["findings"]) == ("faithful", [])
    assert {"fall", "drift", "pose", "limits", "speed", "frozen_frames"} <= set(report["checks"])


def test_a_kinematic_run_says_that_it_had_no_physics(tmp_path):
    [folder] = reenact.replay("sample:dance", controller="kinematic", duration=1, out=tmp_path)
    assert summarise(folder).splitlines()[0] == "Episode 0: faithful; 50 frames under kinematic, with no physics."
    assert not {"drift", "pose", "fall"} & set(report_of(folder)["checks"])


def test_a_fall_is_the_first_finding_and_a_box_that_is_left_behind_is_one_too(tmp_path):
    [fall] = reenact.replay("sample:box_lift", controller="tracker", out=tmp_path / "fall")
    report = report_of(fall)
    assert (report["verdict"], report["findings"][0]["kind"]) == ("failed", "fall")
    assert report["findings"][0]["worst_time"] == (report["frames"] - 1) / 50
    [left] = reenact.replay("sample:box_lift_object", controller="twist2", out=tmp_path / "left")
    assert ("object", "box") in [(finding["kind"], finding["subject"]) for finding in report_of(left)["findings"]]


def test_a_trace_of_the_first_release_is_judged_when_it_is_read(tmp_path):
    folder = shutil.copytree(share_dir() / "bags/format-1/episode_0", tmp_path / "episode_0")
    trace, stored = reenact.Trace(folder), report_of(folder)
    outcome = check_trace(trace, pendulum(tmp_path), CheckSettings(max_joint_speed=0.01), trace.reference())
    assert [(finding.kind, finding.subject) for finding in outcome.findings] == [("speed", "swing")]
    assert outcome.report["tracking"] == pytest.approx(stored["tracking"] | {"joints_driven": 1})
    assert "not checked" in summarise(folder) and "not checked" in hud_of(folder)


def test_an_audit_that_goes_on_with_another_limit_judges_again_and_a_replay_refuses(tmp_path):
    arguments = (write_motions(tmp_path / "motions", 1), "--controller", "kinematic")
    assert audited(*arguments, out=tmp_path / "audit")[0]["verdict"] == "pass"
    assert audited(*arguments, "--resume", "--max-joint-speed", 0.5, out=tmp_path / "audit")[0]["reasons"] == "speed"
    with pytest.raises(reenact.InputError, match="another max_joint_speed"):
        reenact.replay(
            arguments[0], controller="kinematic", max_joint_speed=0.5, resume=True, out=tmp_path / "audit/g1"
        )
