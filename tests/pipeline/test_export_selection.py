"""Which episodes an export takes, what it says of each, and that it never replaces another."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import reenact
from reenact import InputError
from reenact.files import staged_new, staged_new_files
from reenact.pipeline.saving import record_commands
from support.arms import arm_urdf, saved, swings, write_dataset
from support.foreign import sliding

KEEP, SIMULATED = {"to": "lerobot", "keep_source": True}, {"to": "lerobot", "camera": "none"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Episodes 0 and 3 are sound, 1 passes a joint's limit, and 2 has a NaN in a column that is not played."""
    folder = tmp_path_factory.mktemp("selection")
    episodes = [{key: swings(phase=n) for key in ("observation.state", "action", "extra")} for n in range(4)]
    for key in ("observation.state", "action"):
        episodes[1][key][:, 0] += 1.6
    episodes[2]["extra"][5, 1] = np.nan
    dataset = write_dataset(folder / "dataset", *episodes, names=["shoulder", "elbow"])
    reenact.replay(dataset, robot=saved(folder / "arm.urdf", arm_urdf()), episode="all", out=folder / "run")
    return folder / "run"


def listed(out, column="source_episode"):
    return pq.read_table(out / "meta/episodes")[column].to_pylist()


@pytest.mark.parametrize("episode", [None, "all"])
def test_a_whole_run_gives_its_faithful_episodes_and_names_the_accept_for_the_rest(run, tmp_path, capsys, episode):
    assert listed(reenact.export(run, **KEEP, episode=episode, out=tmp_path / "out")) == [0, 3]
    limits, not_finite = (line for line in capsys.readouterr().err.splitlines() if "Left out" in line)
    assert ("episode 1" in limits, limits.endswith("--accept limits")) == (True, True)
    assert ("episode 2" in not_finite, "NaN" in not_finite, "--accept" in not_finite) == (True, True, False)


def test_an_accepted_episode_is_written_with_its_verdict_findings_and_source(run, tmp_path):
    out = reenact.export(run, **KEEP, accept=["limits", "non_finite"], out=tmp_path / "out")
    assert (listed(out), listed(out, "verdict")) == ([0, 1, 3], ["faithful", "review", "faithful"])
    report = json.loads((run / "episode_1/report.json").read_text())
    assert json.loads(listed(out, "findings")[1]) == report["findings"]
    assert listed(out, "source") == [str(run.parent / "dataset")] * 3


@pytest.mark.parametrize("flags", [KEEP, SIMULATED])
@pytest.mark.parametrize(("path", "episode"), [("", 1), ("episode_1", None)])
def test_a_named_episode_is_written_with_a_warning(run, tmp_path, capsys, flags, path, episode):
    out = reenact.export(run / path, **flags, episode=episode, out=tmp_path / "out")
    assert listed(out, "verdict") == ["review"]
    assert "Warning: episode 1" in capsys.readouterr().err


@pytest.mark.parametrize("episode", ["2", "0-3"])
def test_naming_an_episode_does_not_write_its_nan(run, tmp_path, episode):
    with pytest.raises(InputError, match="extra has 1 NaN"):
        reenact.export(run, **KEEP, episode=episode, accept="non_finite", out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


class GivesUp:
    def reset(self, reference, state):
        self.hold = reenact.Command(position=state.joint_pos, kp=np.full(2, 50.0), kd=np.full(2, 2.0))

    def step(self, state):
        return reenact.GiveUp("on purpose") if state.time > 0.05 else self.hold


def test_failed_episodes_need_their_kind_and_a_run_of_them_alone_writes_nothing(run, tmp_path):
    flags = {"robot": run.parent / "arm.urdf", "controller": GivesUp(), "episode": [0, 3]}
    reenact.replay(run.parent / "dataset", **flags, out=(failed := tmp_path / "failed"))
    with pytest.raises(InputError, match=r"(?s)No episode is left.*episodes 0,3 \(failed\).*--accept failure$"):
        reenact.export(failed, **SIMULATED, out=tmp_path / "new/out")
    with pytest.raises(InputError, match="--successes leaves it out"):
        reenact.export(failed, **SIMULATED, accept="failure", successes=True, out=tmp_path / "new/out")
    assert not (tmp_path / "new").exists()
    out = reenact.export(failed, **SIMULATED, accept="failure", out=tmp_path / "out")
    assert listed(out, "verdict") == ["failed", "failed"]


def test_episodes_that_were_never_checked_need_unchecked(run, tmp_path):
    for number in (0, 3):
        trace = reenact.Trace(run / f"episode_{number}")
        record_commands(tmp_path / "drives", trace.header, [answer.action for answer in trace.commands()], None)
    with pytest.raises(InputError, match="--accept unchecked$"):
        reenact.export(tmp_path / "drives", **SIMULATED, out=tmp_path / "out")
    out = reenact.export(tmp_path / "drives", **SIMULATED, accept="unchecked", out=tmp_path / "out")
    assert listed(out, "verdict") == ["unchecked", "unchecked"]


def test_an_npz_ends_before_a_state_that_is_not_finite(tmp_path):
    recording = sliding(tmp_path, qpos=np.r_[np.arange(8.0), np.full(3, np.nan)][:, None])
    with np.load(reenact.export(recording, to="npz", out=tmp_path / "out.npz")) as file:
        assert file["qpos"].ravel().tolist() == list(range(len(file["time"])))
        assert len(file["time"]) in (7, 8)  # The velocity before a NaN may be unknown too.


def test_an_unknown_kind_is_refused(run, tmp_path):
    with pytest.raises(InputError, match="'limit'.*limits"):
        reenact.export(run, **KEEP, accept="limit", out=tmp_path / "out")


def test_idle_time_is_cut_from_simulated_rows(tmp_path):
    motion = np.clip(np.arange(91) - 30, 0, 30)[:, None] * [0.01, -0.02]
    dataset = write_dataset(tmp_path / "dataset", {"observation.state": motion}, names=["shoulder", "elbow"])
    [folder] = reenact.replay(dataset, robot=saved(tmp_path / "arm.urdf", arm_urdf()), out=tmp_path / "run")
    out = reenact.export(folder, **SIMULATED, fps=10, trim_idle=True, out=tmp_path / "out")
    # A row's action is the next tick's pose, so it begins to move one row before the state does.
    assert np.allclose(pq.read_table(out / "data")["observation.state"].to_pylist(), motion[27:61:3], atol=1e-6)


def test_an_npz_and_a_stage_carry_the_verdict_and_only_finite_numbers(run, tmp_path):
    with np.load(reenact.export(run, to="npz", episode=1, out=tmp_path / "a.npz")) as file:
        arrays = dict(file)
    assert all(np.isfinite(each).all() for each in arrays.values() if each.dtype.kind == "f")
    stage = reenact.export(run, to="usd", episode=1, out=tmp_path / "usd")
    [record] = json.loads((stage / "manifest.json").read_text())["episodes"]
    assert record["verdict"] == arrays["verdict"] == "review"
    assert record["source"] == arrays["source"] == str(run.parent / "dataset")
    assert record["findings"][0]["kind"] == json.loads(str(arrays["findings"]))[0]["kind"] == "limits"


def test_somebody_elses_recording_is_exported_as_unchecked(tmp_path):
    with np.load(reenact.export(sliding(tmp_path), to="npz", out=tmp_path / "out.npz")) as file:
        assert (file["verdict"], file["findings"]) == ("unchecked", "[]")


def successes(write, count=4):
    """Of `count` threads that call `write` with their number, those that were not refused."""
    with ThreadPoolExecutor(count) as pool:
        errors = [future.exception() for future in [pool.submit(write, number) for number in range(count)]]
    assert all(isinstance(error, InputError) and "exists" in str(error) for error in errors if error), errors
    return [number for number, error in enumerate(errors) if not error]


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("kind", ["file", "folder", "files"])
def test_of_writers_that_finish_at_once_exactly_one_succeeds(tmp_path, monkeypatch, kind, has_links):
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", lambda *_: (_ for _ in ()).throw(PermissionError()))
    all_written = threading.Barrier(4)

    def write(number):
        with staged_new_files(tmp_path, "list") if kind == "files" else staged_new(tmp_path / "out") as draft:
            for file in [draft] if kind == "file" else [draft / "list", draft / f"a{number}"]:
                saved(file, str(number))
            all_written.wait(30)

    [winner] = successes(write)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [file.read_text() for file in files] == [str(winner)] * (1 if kind == "file" else 2)


@pytest.mark.parametrize("flags", [KEEP, SIMULATED, {"to": "npz"}])
def test_of_exports_to_one_path_exactly_one_succeeds(run, tmp_path, flags):
    [winner] = successes(lambda n: reenact.export(run, **flags, episode=3 * (n % 2), out=tmp_path / "out"))
    [out] = tmp_path.iterdir()
    assert (listed(out)[0] if out.is_dir() else np.load(out)["source_episode"]) == 3 * (winner % 2)
