"""A damaged result never passes as whole, and no command destroys what is left of it."""

import os
import random
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

import reenact
from reenact.assets.blobs import blob_dir, locate
from reenact.cli.main import main
from reenact.errors import DamageError
from reenact.files import draft_path
from reenact.pipeline.replay.resume import recover_run
from support.commands import reenact as command
from support.commands import report_of, succeed

TRACE = "trace/trace_0.mcap"
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
ROBOT = """<mujoco><asset><mesh file="part.obj"/></asset><worldbody><body name="link" pos="0 0 {height}">
<joint name="left_elbow_joint"/><geom type="mesh" mesh="part"/></body></worldbody></mujoco>"""


def write_motion(path, angle):
    path.write_text("time,left_elbow_joint\n" + "".join(f"{n / 50},{angle * n / 250}\n" for n in range(250)))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A robot of one link, another a little higher, two motions, and their audit."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "part.obj").write_text(TETRAHEDRON)
    for name, height in (("arm", 0.5), ("other", 0.6)):
        (folder / f"{name}.xml").write_text(ROBOT.format(height=height))
    (folder / "motions").mkdir()
    for name, angle in (("b", 0.5), ("d", 1.0)):
        write_motion(folder / f"motions/{name}.csv", angle)
    reenact.replay(folder / "motions", robot=folder / "arm.xml", episode="all", out=folder / "whole")
    return folder


@pytest.fixture
def run(inputs, tmp_path):
    return shutil.copytree(inputs / "whole", tmp_path / "arm")


@pytest.fixture
def cli(capsys):
    """In this process, for speed. It gives the status and all that was printed."""

    def call(*arguments):
        status = main([*map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return call


def replay_of(inputs, run, motions=None, robot="arm.xml"):
    return "replay", motions or inputs / "motions", "--robot", inputs / robot, "--out", run, "--resume"


def contents(folder):
    return Counter(path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.parent.name != "assets")


def damage(run, dice):
    """Gives what was done, and to which file."""
    file = dice.choice([TRACE, TRACE, "report.json", "trace/metadata.yaml", "asset"])
    path = next((run / "assets").iterdir()) if file == "asset" else run / "episode_0" / file
    how, data = dice.choice(["cut", "flip", "delete", "swap"]), bytearray(path.read_bytes())
    if how == "delete":
        path.unlink()
    elif how == "cut":
        path.write_bytes(data[: dice.randrange(len(data) - 2)])
    elif how == "swap" and file in (TRACE, "report.json"):
        shutil.copyfile(run / "episode_1" / file, path)
    else:
        # A report's timings and most of a bag's metadata stand nowhere else, so nothing can be held against them.
        start, end = {
            "report.json": (0, data.find(b'"seconds"')),
            "trace/metadata.yaml": (data.find(b"/sim/state"), data.find(b"/sim/state") + 10),
        }.get(file, (0, len(data)))
        while file == "report.json" and chr(data[start := dice.randrange(end)]) not in "0123456789:{}":
            pass
        data[start if file == "report.json" else dice.randrange(start, end)] ^= 1
        path.write_bytes(data)
    return how, file


@pytest.mark.parametrize("seed", range(60))
def test_no_command_reports_a_damaged_run_whole_or_destroys_what_is_left(inputs, run, cli, tmp_path, seed):
    how, file = damage(run, random.Random(seed))
    left = contents(run)
    status, said = cli("verify", run)
    if (how, file) == ("delete", "report.json"):  # As a kill leaves it.
        assert status == 0 and "report.json is missing" in said
    elif (how, file) != ("delete", "asset"):  # With no asset at all, it is an episode that was copied alone.
        assert status == 1 and ("damaged" in said or "first difference" in said), said
        assert "episode_0: all" not in said

    status, said = cli("export", run, "--episode", 0, "--to", "npz", "--out", tmp_path / "0.npz")
    if status:
        assert "damaged" in said and not (tmp_path / "0.npz").exists(), said
    else:
        assert np.array_equal(
            np.load(tmp_path / "0.npz")["qpos"], reenact.Trace(inputs / "whole/episode_0").arrays().qpos
        )
    assert cli("export", run, "--episode", 1, "--to", "npz", "--out", tmp_path / "1.npz")[0] == 0

    recover_run(shutil.copytree(run, tmp_path / "recovered"), "killed")
    assert not left - contents(tmp_path / "recovered")
    assert cli(*replay_of(inputs, run), "--episode", "all")[0] == 0
    assert not left - contents(run)
    assert cli("verify", run)[1].count(": all 250 states") == 2
    assert report_of(run / "episode_0")["trace_digest"] == report_of(inputs / "whole/episode_0")["trace_digest"]


def test_render_and_the_audit_name_a_trace_that_is_cut_short(inputs, run, cli, tmp_path):
    os.truncate(run / "episode_0" / TRACE, (run / "episode_0" / TRACE).stat().st_size // 2)
    status, said = cli("render", run / "episode_0", "--out", tmp_path / "videos")
    assert status == 2 and "its trace is cut short" in said and not list(tmp_path.rglob("*.mp4"))
    with pytest.raises(DamageError, match="cut short"):
        reenact.Trace(run / "episode_0" / TRACE)
    status, said = cli("audit", inputs / "motions", "--robot", inputs / "arm.xml", "--out", tmp_path, "--resume")
    assert status == 0 and "its trace is cut short" in said and reenact.verify(run / "episode_0") == 250


def test_two_episodes_that_changed_places_are_named_and_done_again(inputs, run, cli):
    for old, new in ((0, 2), (1, 0), (2, 1)):
        (run / f"episode_{old}").rename(run / f"episode_{new}")
    status, said = cli("verify", run)
    assert status == 1 and "episode_0 holds episode 1" in said
    assert cli(*replay_of(inputs, run), "--episode", "all")[0] == cli("verify", run)[0] == 0


@pytest.mark.parametrize("is_closed", [True, False])
def test_recovery_keeps_a_trace_with_a_flipped_byte(dance, tmp_path, is_closed):
    data = bytearray((dance / TRACE).read_bytes()[: None if is_closed else -20])
    data[len(data) * 3 // 4] ^= 1
    (tmp_path / "episode_0/trace").mkdir(parents=True)
    (tmp_path / "episode_0" / TRACE).write_bytes(data)
    recover_run(tmp_path, "killed")
    assert bytes(data) in contents(tmp_path)


def test_a_damaged_mesh_is_never_used_and_the_cache_mends_itself(inputs, run, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path / "cache"))
    [mesh] = (run / "assets").iterdir()
    mesh.write_text(TETRAHEDRON.replace(".1", ".9"))
    with pytest.raises(DamageError, match="does not have the hash in its name"):
        reenact.Trace(run / "episode_0").header.scene.spec([run / "assets"])
    blob_dir().mkdir(parents=True)
    shutil.copy(mesh, blob_dir())
    reenact.replay(inputs / "motions", robot=inputs / "other.xml", out=tmp_path / "new")
    assert locate(mesh.name, [run / "assets"]).read_text() == TETRAHEDRON


def test_resume_refuses_another_robot_for_the_remaining_episodes(inputs, run, cli):
    shutil.rmtree(run / "episode_1")
    for episodes in ("1", "all"):
        status, said = cli(*replay_of(inputs, run, robot="other.xml"), "--episode", episodes)
        assert status == 2 and "robot" in said and not (run / "episode_1").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_resume_knows_a_folders_episodes_by_their_files(inputs, run, tmp_path, jobs):
    motions, before = shutil.copytree(inputs / "motions", tmp_path / "motions"), contents(run)
    (motions / "b.csv").unlink()
    for name, angle in (("a", 0.1), ("c", 0.2)):
        write_motion(motions / f"{name}.csv", angle)
    succeed(*replay_of(inputs, run, motions), "--episode", "all", "--jobs", jobs)
    files = [next(key for key in report_of(run / f"episode_{n}")["inputs"] if "csv" in key) for n in range(4)]
    assert files == [f"dataset/{name}.csv" for name in "bdac"] and not before - contents(run)


def test_an_export_clears_away_what_a_killed_one_left(run, cli, tmp_path):
    with subprocess.Popen(["true"]) as ended:
        pass
    (living := draft_path(tmp_path)).mkdir()
    (draft := tmp_path / living.name.replace(str(os.getpid()), str(ended.pid), 1) / "data").mkdir(parents=True)
    others = [f".partial-{ended.pid}-backup", f".partial-{ended.pid}-abcdef123456"]  # A user's, and another machine's.
    for name in others:
        (tmp_path / name).mkdir()
    assert cli("export", run / "episode_0", "--to", "npz", "--out", tmp_path / "0.npz")[0] == 0
    assert not draft.parent.exists() and living.exists() and all((tmp_path / name).exists() for name in others)


def test_names_that_are_not_utf_8_play_audit_and_resume(inputs, tmp_path):
    motions = shutil.copytree(inputs / "motions", tmp_path / os.fsdecode(b"d\xe9mos"))
    write_motion(odd := motions / os.fsdecode(b"caf\xe9.csv"), 0.3)
    robot, out = ("--robot", inputs / "arm.xml"), tmp_path / os.fsdecode(b"r\xe9sultat")
    assert "faithful" in succeed("replay", odd, *robot, "--out", tmp_path / "one").stdout
    assert "3 of 3" in succeed("audit", motions, *robot, "--out", tmp_path / "audit").stdout
    before = contents(tmp_path / "audit/arm")
    succeed(*replay_of(inputs, tmp_path / "audit/arm", motions), "--episode", "all")
    assert contents(tmp_path / "audit/arm") == before
    for arguments in (("info", motions), ("replay", odd, *robot, "--out", out), ("verify", out), ("info", out)):
        assert "Traceback" not in command(*arguments).stderr


def test_an_episode_that_lost_both_its_trace_and_its_report_is_named(run, cli):
    (run / "episode_0" / TRACE).unlink(), (run / "episode_0/report.json").unlink()
    status, printed = cli("verify", run)
    assert status == 1 and "episode_0 is damaged" in printed


def test_a_report_that_lost_its_verdict_is_not_taken_for_an_old_one(run, cli):
    report = run / "episode_0/report.json"
    report.write_text(report.read_text().replace('"verdict"', '"verdicu"'))
    status, printed = cli("verify", run)
    assert status == 1 and "lacks verdict" in printed


@pytest.mark.parametrize("verb", ["replay", "render"])
def test_resume_draws_a_video_again_that_was_cut_short(inputs, run, cli, tmp_path, verb):
    out = run if verb == "replay" else tmp_path / "videos"
    job = (*replay_of(inputs, run), "--render", "offline") if verb == "replay" else ("render", run, "--out", out)
    job = (*job, "--size", "64x36", "--fps", 2, "--resume")
    assert cli(*job)[0] == 0
    [video] = out.glob("episode_0/*.mp4")
    whole = video.read_bytes()
    video.write_bytes(whole[:500])
    status, printed = cli(*job)
    assert status == 0 and f"{video.name} is missing or damaged" in printed and video.read_bytes() == whole
    assert [path.read_bytes() for path in out.glob("set_aside/**/*.mp4")] == [whole[:500]]
