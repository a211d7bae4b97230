import numpy as np
import pytest

import reenact
from support.bags import video_frames
from support.commands import report_of, succeed
from support.simple import BOXES, tokens_of, write_simple
from support.sonic import write_sonic


@pytest.mark.slow
def test_a_token_recording_goes_through_the_graph_to_a_trace_an_npz_and_a_video(graphs, tmp_path):
    dataset, weights = write_simple(tmp_path / "level-0"), write_sonic(tmp_path / "sonic")
    (weights / "model_encoder.onnx").unlink()
    arguments = (f"dataset:={dataset}", f"policy:={weights}", "episode:=1", "camera:=head_stereo_left", "size:=160x90")
    folder = graphs(*arguments).finish().out / "episode_1"
    report, trace = report_of(folder), reenact.Trace(folder)
    assert (report["controller"], report["success"], report["task"]) == ("sonic", False, "carry the box")
    assert video_frames(folder / "head_stereo_left_failed.mp4")
    assert reenact.verify(folder) == report["frames"]
    tokens = [answer.action.signals["token"] for answer in trace.commands()]
    assert np.array_equal(tokens, tokens_of(1)[: len(tokens)])

    succeed("export", folder, "--to", "npz", "--out", tmp_path / "episode_1_mujoco_state_trace.npz")
    qpos = np.load(tmp_path / "episode_1_mujoco_state_trace.npz")["qpos"]
    # SIMPLE's order: base, legs and waist, then each arm followed by its thumb, middle and index; the box last.
    assert qpos.shape[1] == 7 + 43 + 7
    assert qpos[0, [0, 1, 50, 51, 52]] == pytest.approx([-1.2, 0, *BOXES[1]])
    assert qpos[-1, 7 + 29 + 7 :][[3, 5]] == pytest.approx([0, 1], abs=0.15)
    assert list(trace.header.scene.physics_model().geom("table").size) == [0.625, 0.45, 0.05]


def test_simples_own_state_trace_renders_with_no_model_given(tmp_path):
    qpos = np.tile(np.r_[-1.2, 0, 0.79, 1, np.zeros(46), -0.55, 0, 0.217, 1, 0, 0, 0], (10, 1))
    qpos[:, 0] += np.arange(10) / 100
    np.savez_compressed(tmp_path / "episode_7_mujoco_state_trace.npz", qpos=qpos, qvel=np.zeros((10, 55)))
    drawing = ("--camera", "head_stereo_left", "--size", "160x90", "--out", tmp_path / "out")
    succeed("render", tmp_path / "episode_7_mujoco_state_trace.npz", *drawing)
    assert len(video_frames(tmp_path / "out/episode_7/head_stereo_left.mp4")) == 5
    assert np.array_equal([state.qpos for state in reenact.Trace(tmp_path / "out/episode_7").states()], qpos)


def test_a_recording_without_its_scene_is_refused(tmp_path):
    listing = write_simple(tmp_path / "data") / "meta/episodes.jsonl"
    listing.write_text(listing.read_text().splitlines()[0] + '\n{"episode_index": 1, "length": 50}\n')
    with pytest.raises(reenact.InputError, match="episode 1 has no readable environment_config"):
        reenact.replay(tmp_path / "data", episode=1, controller="kinematic", out=tmp_path / "out")
