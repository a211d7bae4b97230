import json
import os

import numpy as np
import pytest

from reenact.data import Episode
from reenact.datasets import describe_dataset, open_reader
from reenact.errors import InputError
from reenact.settings import DatasetSettings
from support.datasets import load, sway, write_csv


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
