import numpy as np

from reenact.checks import check_recording
from reenact.data import Episode

WAVE = np.sin(np.arange(100) / 7)


def kinds(values, time=None):
    time = np.arange(len(values)) / 30 if time is None else time
    episode = Episode(index=0, source="", time=time, joint_names=("a",), joint_pos=np.c_[values])
    return {finding.kind: finding.ranges for finding in check_recording(episode)}


def test_faults_of_a_recording_are_found_with_their_times():
    assert kinds(WAVE) == {}
    assert kinds(np.r_[np.zeros(30), 1 - np.cos(np.arange(70) / 7)]) == {}
    assert kinds(WAVE, np.r_[0:50, 56:106] / 30) == {"timestamp_gaps": ((49 / 30, 56 / 30),)}
    assert kinds(np.r_[WAVE[:30], [WAVE[30]] * 25, WAVE[55:]]) == {"frozen_frames": ((1.0, 1.8),)}
    assert list(kinds(WAVE[np.arange(100) - (np.arange(100) % 5 == 1)])) == ["duplicated_frames"]


def test_a_rest_that_ends_with_gathering_speed_is_no_stall():
    start = np.cumsum([0.03, 0.05, 0.07, *[0.02] * 40])
    assert kinds(np.r_[np.zeros(30), start]) == {}
