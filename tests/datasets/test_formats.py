import json
import os

import numpy as np
import pytest

from reenact.data import Episode
from reenact.datasets import describe_dataset, open_reader, robot_of
from reenact.errors import InputError
from reenact.settings import DatasetSettings
from support.datasets import G1_JOINTS, load, sway, write_csv


class Ramp:
    """A user's reader: the file holds the elbow's angles, ten a second."""

    episodes = (3,)

    def __init__(self, location, settings):
        self.location = location

    def read(self, index):
        angles = np.loadtxt(self.location.path)[:, None]
        time = np.arange(len(angles)) / 10
        return Episode(index=index, source=self.location.name, time=time, joint_names=("elbow",), joint_pos=angles)


def test_a_users_reader_gets_the_common_checks_and_a_description(tmp_path):
    path, reader = tmp_path / "a.ramp", f"{__name__}:Ramp"
    path.write_text("0 1 2 3")
    assert load(path, 3, format=reader, duration=0.15).frames == 3
    summary = describe_dataset(open_reader(settings := DatasetSettings(dataset=str(path), format=reader)), settings)
    assert [summary[key] for key in ("kind", "format", "episodes", "frames", "fps")] == ["dataset", reader, 1, 4, 10]
    path.write_text("0 nan")
    with pytest.raises(InputError, match="frame 1: elbow is NaN"):
        load(path, 3, format=reader)


def test_a_folder_of_motions_is_a_dataset_in_name_order(samples):
    summary = describe_dataset(open_reader(settings := DatasetSettings(dataset=str(samples / "g1_motions"))), settings)
    assert json.loads(json.dumps(summary))["frames"] == 304 + 222 + 120 + 150 + 150
    episode = load(samples / "g1_motions", 2)
    assert (episode.index, list(episode.inputs)) == (2, ["kimodo_jumpjack.csv"])


def test_the_format_flag_reads_a_file_of_any_name(tmp_path):
    path = write_csv(tmp_path / "motion.txt", sway().qpos())
    with pytest.raises(InputError, match="pass --format"):
        load(path)
    assert load(path, format="csv").frames == 60


def test_what_is_no_dataset_is_refused(tmp_path):
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe.csv")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(3 << 30)
    cases = {"empty": "neither", "pipe.csv": "not a plain file", "huge.csv": "larger than", "a.csv": "no such file"}
    for name, message in cases.items():
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            load(tmp_path / name)
    with pytest.raises(InputError, match="Did you mean 'sample:dance'"):
        load("sample:dnace")


def test_a_rate_that_makes_an_episode_last_for_days_is_refused(tmp_path):
    with pytest.raises(InputError, match="hours, and the limit is 6"):
        load(write_csv(tmp_path / "a.csv", sway().qpos()), source_fps=1e-4)


def test_motions_in_folders_of_their_own_are_episodes_and_keep_their_numbers(tmp_path):
    def write(name, frames):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.yaml").write_text("seed: 1")
        np.savez(tmp_path / name / "motion.npz", fps=30, qpos=sway(frames).qpos(), joint_names=G1_JOINTS)

    write("jump:v0", 3)
    write("walk", 4)
    earlier = {index: list(load(tmp_path, index).inputs) for index in (0, 1)}
    assert earlier == {0: ["jump:v0/motion.npz"], 1: ["walk/motion.npz"]}
    write("dance", 5)
    (reader := open_reader(DatasetSettings(dataset=str(tmp_path)))).keep_numbers(earlier)
    assert [reader.read(number).frames for number in reader.episodes] == [3, 4, 5]


def test_a_column_map_among_its_motions_is_no_episode(tmp_path):
    write_csv(tmp_path / "take.csv", np.eye(3) / 2, list("abc"))
    (tmp_path / "map.yaml").write_text("joints: {elbow: b}")
    assert load(tmp_path, columns=str(tmp_path / "map.yaml")).joint_pos.tolist() == [[0], [0.5], [0]]


def test_a_motions_own_robot_is_known_before_it_is_played(tmp_path):
    write_csv(tmp_path / "a.csv", np.zeros((3, 7)), [f"panda_joint{n}" for n in range(1, 8)])
    assert robot_of(open_reader(DatasetSettings(dataset=str(tmp_path)))) == "panda"
