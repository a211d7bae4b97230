import json
import os
import time
from types import SimpleNamespace

import numpy as np
import pytest

from reenact.settings.view import ViewSettings
from reenact.telemetry import Publisher
from reenact.viewer.curves import EventLog, averaged
from reenact.viewer.train_live import LiveFile, TrainLive
from reenact.viewer.training import TrainingSource
from support.arms import arm_xacro, saved


@pytest.fixture
def trainer(g1, tmp_path):
    path = tmp_path / "live.json"
    live, file = Publisher(path, robot="g1", joint_names=g1.joint_names[::-1]), LiveFile(path)
    mirror, began = TrainLive(file), time.time()

    def show(x=0.0, *, at=0.0, episode=0, edit=None, **more):
        live.publish(root_pose=(x, 0, 0.8, 1, 0, 0, 0), joint_pos=g1.home[::-1], episode=episode, clock=at, **more)
        path.write_text(json.dumps(json.loads(path.read_text()) | {"written": began + at} | (edit or {})))
        return look()

    def look(seconds=0.0):
        file.poll()
        return mirror.advance(seconds)

    return SimpleNamespace(path=path, live=live, show=show, look=look)


def test_samples_are_interpolated_but_never_across_a_reset(trainer, g1):
    first = trainer.show(0)
    assert first.qpos[7:] == pytest.approx(g1.home)
    trainer.show(1, at=0.4)
    assert [trainer.look(0.1).qpos[0] for _ in range(5)] == pytest.approx([0.25, 0.5, 0.75, 1, 1], abs=1e-4)
    reset = trainer.show(5, at=0.8, episode=1)
    assert reset.qpos[0] == 5
    assert reset.take != first.take
    assert trainer.show(-5, at=0.1, episode=1).qpos[0] == -5


@pytest.mark.parametrize(("label", "side"), [("forward_box", (1, 0)), ("left_box", (0, 1)), ("right_box", (0, -1))])
def test_terrain_is_mapped_by_its_label_wherever_the_trainer_has_the_tile(trainer, label, side):
    snapshot = trainer.show(40, terrain=label, level=3, origin=(40, 0, 0), mass=33.3, friction=(0.8, 0.6))
    offset = snapshot.setup.scene.physics_model().body(label).pos[:2] - snapshot.qpos[:2]
    assert offset == pytest.approx(1.5 * np.array(side))
    shown = [snapshot.left[name] for name in ("terrain", "mass", "friction")]
    assert shown == [f"{label}, level 3", "33.30 kg", "0.80 / 0.60"]


def test_a_missing_half_written_or_unfit_file_shows_as_such(trainer):
    assert "is missing" in trainer.look().alert
    assert trainer.show(2).alert == ""
    trainer.path.write_bytes(trainer.path.read_bytes()[:200])
    assert "half-written" in trainer.look().alert
    assert trainer.look().qpos[0] == 2
    assert trainer.show(edit={"written": time.time() - 62}).alert == ""
    assert "1 positions for 29 joints" in trainer.show(edit={"joint_pos": [0]}).alert
    assert "Unknown robot 'g2'" in trainer.show(edit={"robot": "g2"}).alert
    assert "root_pose" in trainer.show(float("nan")).alert
    assert "shown on flat" in trainer.show(terrain="stairs").left["terrain"]


def test_a_sample_does_not_choose_a_robot_that_is_a_program(tmp_path):
    robot, file = saved(tmp_path / "arm.xacro", arm_xacro()), LiveFile(tmp_path / "live.json")
    Publisher(file.path, robot=str(robot), joint_names=["elbow"]).publish(joint_pos=[0.5], episode=0, clock=0)
    file.poll()
    assert TrainLive(file, str(robot)).advance(0).qpos == pytest.approx([0, 0.5])
    saved(robot, arm_xacro("1 / 0"))  # Expanding this would give another message.
    for given in (None, "g1"):
        assert "xacro file, which is a program" in TrainLive(file, given).advance(0).alert


def test_a_file_that_was_left_long_ago_is_stale_at_once_and_touching_it_does_not_help(trainer, g1):
    trainer.live.publish(joint_pos=g1.home, episode=0, clock=0)
    os.utime(trainer.path, (0, time.time() - 600))
    assert "stale: 6" in trainer.look().alert
    trainer.path.touch()
    assert trainer.look().is_stale
    assert not trainer.show(at=1).is_stale


def test_the_drive_comes_back_as_it_was_left(trainer):
    trainer.live.report(iteration=7, value_loss=2.0, fall_rate=0.25)
    trainer.show(9)
    training = TrainingSource(ViewSettings.of(drive=True, live=str(trainer.path), command="0.5,0,0"))
    left = [training.advance(0.02) for _ in range(30)][-1]
    training.switch()
    mirrored = [training.advance(0.02) for _ in range(30)][-1]
    training.stand_up()
    training.switch()
    assert (mirrored.qpos[0], mirrored.right["train iteration"], mirrored.right["train fall rate"]) == (9, "7", "25%")
    assert np.array_equal(training.advance(0).qpos, left.qpos)


@pytest.mark.slow
def test_a_tensorboard_log_that_has_stopped_growing_is_stale(tmp_path):
    writer = pytest.importorskip("tensorboard.summary.writer.event_file_writer").EventFileWriter(str(tmp_path))
    from tensorboard.compat.proto.event_pb2 import Event

    writer.add_event(Event(step=3, summary={"value": [{"tag": "Loss/value", "simple_value": 2}]}))
    writer.close()
    log = EventLog(tmp_path)
    log.poll()
    assert (log.figures[0].iteration, log.is_stale) == (3, False)
    os.utime(next(tmp_path.iterdir()), (0, time.time() - 3600))
    (log := EventLog(tmp_path)).poll()
    assert log.is_stale


def test_the_loss_history_stays_small_and_spans_the_run(trainer):
    for iteration in range(1, 5001):
        trainer.live.report(iteration=iteration, value_loss=1 / iteration)
    trainer.show()
    losses = json.loads(trainer.path.read_text())["losses"]
    assert len(losses) <= 256
    assert (losses[0], losses[-1][0] > 4900) == ([1, 1], True)
    assert averaged([1, 0, 0]) == pytest.approx([1, 0.9, 0.81])


def test_a_file_that_cannot_be_written_warns_once_and_training_goes_on(tmp_path):
    (tmp_path / "file").touch()
    live = Publisher(tmp_path / "file/live.json", robot="g1", joint_names=[], hz=1e-3)
    assert live.due
    with pytest.warns(UserWarning, match="Training continues") as warnings:
        for _ in range(3):
            live.publish(joint_pos=[], episode=0, clock=0)
    assert (len(warnings), live.due) == (1, False)
