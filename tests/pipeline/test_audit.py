import csv
import json
import shutil

import numpy as np
import pytest

import reenact
from reenact.errors import AssetError, InputError, MissingExtraError
from reenact.pipeline.replay.replayer import Replayer
from support.browser import PHONE, browser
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
