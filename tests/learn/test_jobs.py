import json

import numpy as np
import onnxruntime
import pytest
import trimesh

from reenact.pipeline.analysis.verify import verify
from support.clips import write_clip
from support.commands import assert_refused, reenact, succeed


def test_the_smoke_test_tells_a_failed_lift_from_balance_and_reach(tmp_path):
    (tmp_path / "lead.urdf").write_text(
        '<robot name="lead"><link name="lead"><inertial><mass value="20"/></inertial>'
        '<visual><geometry><cylinder radius="0.028" length="0.12"/></geometry></visual></link></robot>'
    )
    result = reenact(
        "train", "--smoke", "--eval-episodes", 2, "--object", tmp_path / "lead.urdf", "--out", tmp_path / "a"
    )
    assert result.returncode == 1, result.stderr
    assert result.stdout.split()[:9] == ["balance", "2/2", "ok", "reach", "2/2", "ok", "lift", "0/2", "FAILED"]


@pytest.mark.slow
def test_the_baseline_sets_each_object_beside_the_control_with_a_video(tmp_path):
    trimesh.creation.cylinder(0.04, 0.006).export(tmp_path / "coaster.stl")
    clips = f"{write_clip(tmp_path)},{tmp_path / 'coaster.stl'}"
    succeed("baseline", "--clips", clips, "--episodes", 1, "--size", "160x90", "--fps", 1, "--out", tmp_path / "run")
    rows = json.loads((tmp_path / "run/baseline.json").read_text())["objects"]
    assert {name: row["success"] for name, row in rows.items()} == {"control": 1, "1_pick": 1, "2_coaster": 0}
    assert rows["1_pick"]["contact"] == 1 and rows["1_pick"]["lift_height_m"] > 0.05
    videos = sorted(path.name for path in (tmp_path / "run").rglob("*.mp4"))
    assert videos == ["follow.mp4", "follow.mp4", "follow_failed.mp4"]
    assert verify(tmp_path / "run/1_pick/episode_0") == 201


@pytest.mark.slow
def test_training_learns_resumes_and_exports(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = tmp_path / "run"
    options = ["train", "--out", run, "--eval-episodes", 10]
    succeed(*options, "--minutes", 0.001)
    for more, word in (([], "never overwritten"), (["--resume", "--seed", 1], "seed 0, not 1")):
        result = reenact(*options, *more)
        assert_refused(result.returncode, result.stderr, word)
    succeed(*options, "--resume", "--iterations", 50, timeout=550)
    assert {path.name for path in run.glob("model_*.pt")} == {"model_0.pt", "model_25.pt", "model_49.pt"}
    assert [each.step for each in EventAccumulator(str(run)).Reload().Scalars("Loss/value")] == list(range(50))
    assert json.loads((run / "live.json").read_text())["progress"]["iteration"] > 40
    rates = json.loads((run / "evaluation.json").read_text())
    assert rates["untrained"]["lift"] == 0 and rates["trained"]["lift"] >= 0.5
    [actions] = onnxruntime.InferenceSession(run / "policy.onnx").run(None, {"obs": np.zeros((5, 35), np.float32)})
    assert actions.shape == (5, 4)
    same_seeds = ["--seed", rates["first_seed"], "--episodes", 10, "--no-video"]
    succeed("baseline", "--policy", run / "policy.onnx", *same_seeds, "--out", tmp_path / "again")
    control = json.loads((tmp_path / "again/baseline.json").read_text())["objects"]["control"]
    assert control["return"] == pytest.approx(rates["trained"]["return"], rel=0.1)
