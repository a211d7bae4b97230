import csv
import dataclasses
import json
import shutil

import numpy as np
import pytest

import reenact
from reenact.errors import AssetError, InputError, MissingExtraError
from reenact.pipeline.analysis.audit.page import html_page
from reenact.pipeline.replay.replayer import Replayer
from support.browser import LAPTOP, PHONE, browser
from support.commands import succeed
from support.motions import write_motions
from support.simple import write_simple


def rows_of(folder):
    with (folder / "audit.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_episode_passes_or_is_given_its_reason(tmp_path):
    motions = write_motions(tmp_path / "motions", 5)
    header = "time,left_elbow_joint\n"
    (motions / "0001.csv").write_text(header + "".join(f"{n / 50},{2 + n / 100}\n" for n in range(50)))
    (motions / "0002.csv").write_text(header + "".join(f"{n / 50},{n / 999 + (n > 20)}\n" for n in range(50)))
    (motions / "0003.csv").write_text(header + "0,0\n0.02,nan\n")
    summary = succeed("audit", motions, "--out", tmp_path / "audit").stdout
    assert [row["reasons"] for row in rows_of(tmp_path / "audit")] == ["", "pose; limits", "speed", "data", ""]
    assert "g1: 2 of 5 pass: --episode 0,4" in summary


GRIPPER = """<mujoco><worldbody><body name="base"><geom size="0.01"/>
<body name="turret" pos="0 0 0.1"><joint name="pan" range="-90 90"/><geom size="0.01"/>
<body name="hand" pos="0.3 0 0"><joint name="wrist" range="-90 90"/><geom size="0.01"/>
<site name="tcp" pos="0 0 -0.08"/>
<body name="left"><joint name="finger_left" type="slide" axis="0 1 0" range="0 0.04"/>
<geom type="box" size="0.012 0.004 0.03" pos="0 0.004 -0.06"/></body>
<body name="right"><joint name="finger_right" type="slide" axis="0 -1 0" range="0 0.04"/>
<geom type="box" size="0.012 0.004 0.03" pos="0 -0.004 -0.06"/></body></body></body></body></worldbody></mujoco>"""


def test_an_episode_that_cannot_start_is_refused_alone_but_a_flag_that_fits_none_stops_the_audit(tmp_path):
    (motions := tmp_path / "motions").mkdir()
    for name, last in (("0_stays_open", 0.039), ("1_closes", 0.008)):
        gaps = np.interp(np.arange(50), [10, 30], [0.04, last])
        rows = "".join(f"{n / 50},{n / 999},{gap},{gap}\n" for n, gap in enumerate(gaps))
        (motions / f"{name}.csv").write_text("time,pan,finger_left,finger_right\n" + rows)
    (robot := tmp_path / "gripper.xml").write_text(GRIPPER)
    block = {"size": [0.012, 0.008, 0.02], "position": [0.5, 0, 0.02], "mass": 0.05}
    (scene := tmp_path / "scene.yaml").write_text(json.dumps({"objects": {"block": block}}))
    settings = {"robot": str(robot), "scene": scene, "controller": "kinematic"}
    stays_open, closes = reenact.audit(motions, place="block", out=tmp_path / "audit", **settings).rows
    assert stays_open.reasons == ["refused"] and "no gripper closes" in str(stays_open.findings[0]) and closes.folder
    with pytest.raises(InputError, match="Did you mean 'block'"):
        reenact.audit(motions, place="blok", out=tmp_path / "misspelt", **settings)
    assert not (tmp_path / "misspelt/audit.html").exists()


@pytest.mark.parametrize("kind", [AssetError, MissingExtraError])
def test_a_missing_download_or_extra_stops_the_audit_and_blames_no_episode(tmp_path, monkeypatch, kind):
    tries = []

    def retarget(_, episode):
        tries.append(episode.index)
        raise kind("It is not here.")

    monkeypatch.setattr(Replayer, "retarget", retarget)
    with pytest.raises(kind, match="not here"):
        reenact.audit(write_motions(tmp_path / "motions", 4), out=tmp_path / "audit")
    assert len(tries) <= 2 and not (tmp_path / "audit").exists()


def test_rows_name_their_file_and_perturbation_and_the_reasons_fit_a_phone(tmp_path):
    motions, names = write_motions(tmp_path / "motions", 1), ["0000.csv", "<b>" + "long" * 30 + ".csv", "=cut.csv"]
    header = "time,left_elbow_joint\n"
    (motions / names[1]).write_text(header + "".join(f"{n / 50},{2 + n / 100}\n" for n in range(50)))
    (motions / names[2]).write_text(header + "0,0\n0.02,nan\n")
    succeed("audit", motions, "--perturb", "friction", "--out", tmp_path / "audit")
    rows = rows_of(tmp_path / "audit")
    assert ",".join(rows[0]).startswith(
        "episode,robot,verdict,reasons,details,task,seconds,measure,worst,worst_at,view"
    )
    assert [row["file"] for row in rows] == [*names[:2], "'=cut.csv"]
    assert [(row["perturbation"], row["refine"]) for row in rows] == [("friction", "")] * 3
    with browser((tmp_path / "audit/audit.html").as_uri(), PHONE) as page:
        assert page.locator("tbody td:nth-child(5)").all_inner_texts() == names
        assert page.locator("td li:visible").count() >= 2
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]


def test_task_names_stay_text_and_the_page_sorts_in_a_browser(tmp_path):
    listing, names = write_simple(tmp_path / "data") / "meta/episodes.jsonl", ["=1+1", "<script>alert(1)</script>"]
    entries = [
        json.loads(line) | {"tasks": [name]} for line, name in zip(listing.read_text().splitlines(), names, strict=True)
    ]
    listing.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    succeed("audit", tmp_path / "data", "--controller", "kinematic", "--out", tmp_path / "audit")
    assert [row["task"] for row in rows_of(tmp_path / "audit")] == ["'=1+1", names[1]]
    with browser(shutil.copy(tmp_path / "audit/audit.html", tmp_path / "alone.html").as_uri()) as page:
        assert page.locator("tbody td:nth-child(4)").all_inner_texts() == names
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [256, 256]
        for _ in range(2):
            page.get_by_role("button", name="Episode").click()
        assert page.locator("tbody td:first-child").all_inner_texts() == ["1", "0"]


@pytest.mark.slow
def test_the_gripper_recordings_on_four_robots(samples, tmp_path):
    robots = "openarmv1,piper,trlc_dk1,axol"
    succeed("audit", samples / "handumi_derived", "--robot", robots, "--jobs", 2, "--out", tmp_path)
    rows = rows_of(tmp_path)
    assert [row["verdict"] for row in rows if int(row["episode"]) <= 2] == ["pass"] * 12
    wide = [row["details"] for row in rows if row["episode"] == "4"]
    assert len(wide) == 4 and all("unreachable" in details and " s" in details for details in wide)


def test_the_error_and_the_picture_are_of_the_worst_finding_and_the_page_fits_a_laptop(g1, tmp_path):
    time = np.arange(100) / 50
    root = np.tile([0, 0, 0.76, 1, 0, 0, 0.0], (100, 1))
    root[:, 2] -= 0.3 * np.clip(time - 1, 0, 0.8) / 0.8 * (1 - np.clip(time - 1.8, 0, 1))
    joints = np.tile(g1.home, (100, 1))
    joints[:, g1.index(["left_elbow_joint"])[0]] += 0.5 * np.clip((time - 0.2) * 10, 0, 1)
    motion = tmp_path / ("a_long_name_" * 6 + ".csv")
    np.savetxt(motion, np.c_[root, joints], delimiter=",")
    audit = reenact.audit(motion, controller="kinematic", source_fps=50, quat_order="wxyz", out=tmp_path / "audit")
    [row] = rows_of(tmp_path / "audit")
    assert (row["measure"], row["worst_at"]) == ("below floor, m", "1.80")
    assert (float(row["worst"]), float(row["idle_start"])) == pytest.approx((0.3, 0.2), abs=0.011)
    both = dataclasses.replace(audit.rows[0], task="Put the cube into the box", recorded=audit.rows[0].thumbnail)
    (tmp_path / "both.html").write_text(html_page("motion", [both], ""))
    with browser((tmp_path / "both.html").as_uri()) as page:
        assert "below floor: 0.3" in page.locator("tbody td:nth-child(7)").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= LAPTOP[0]


def test_a_verdict_by_other_limits_is_the_episodes_own_until_the_limits_change_back(tmp_path):
    motions, folder = write_motions(tmp_path / "motions", 1), tmp_path / "audit/g1/episode_0"
    settings = {"controller": "kinematic", "out": tmp_path / "audit"}
    assert reenact.audit(motions, **settings).rows[0].verdict == "pass"
    report = (folder / "report.json").read_bytes()
    assert reenact.audit(motions, **settings, resume=True, max_joint_speed=1e-3).rows[0].reasons == ["speed"]
    assert reenact.Trace(folder).outcome.verdict == "review" and (folder / "report.json").read_bytes() == report
    assert reenact.audit(motions, **settings, resume=True).rows[0].verdict == "pass"
    assert reenact.Trace(folder).outcome.verdict == "faithful"
