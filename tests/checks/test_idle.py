"""Idle time, on motions that are built to begin and end at known times."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reenact.checks.idle import idle_seconds

TIME = np.arange(301) / 30


def reach(begins=2.0, ends=7.0):
    """Two joints in degrees that move between these seconds, and one that never does."""
    share = np.clip((TIME - begins) / (ends - begins), 0, 1)
    return np.c_[60 * np.sin(np.pi * share), 10 + 40 * share, np.full(len(TIME), 45.0)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    begins=st.floats(0, 4),
    ends=st.floats(6, 10),
    unit=st.sampled_from([1e-3, np.pi / 180, 1, 4096 / 360]),
    noise=st.sampled_from([0, 0.02, 0.1]),
    step=st.sampled_from([1e-9, 360 / 4096]),
    seed=st.integers(0, 1000),
)
def test_both_ends_are_found_in_any_unit_under_noise_and_servo_steps(begins, ends, unit, noise, step, seed):
    values = reach(begins, ends) + np.random.default_rng(seed).normal(0, noise, (len(TIME), 3))
    found = idle_seconds(TIME, np.rint(values / step) * step * unit)
    assert found == pytest.approx((begins, 10 - ends), abs=0.15)


def test_a_gentle_start_is_not_idle():
    share = np.clip((TIME - 2) / 5, 0, 1)
    assert idle_seconds(TIME, (1 - np.cos(np.pi * share))[:, None]) == pytest.approx((2, 3))


@pytest.mark.parametrize("gripper", [1.0 * (TIME > 9), 0.04 * np.clip(2 * (TIME - 8.5), 0, 1) ** 2])
def test_a_gripper_in_a_small_unit_counts_as_motion(gripper):
    assert idle_seconds(TIME, np.c_[reach(), gripper]) == pytest.approx((2, 1), abs=0.05)


def test_rows_that_are_not_finite_and_single_glitches_are_ignored():
    values = reach()
    values[[0, 10, 150, 300], 1], values[20, 0], values[30, 2] = np.nan, np.inf, 90
    assert idle_seconds(TIME, np.c_[values, np.full(len(TIME), np.nan)]) == pytest.approx((2, 3))


def test_a_robot_that_only_flickers_by_a_servo_step_is_idle_throughout():
    values = 45 + 360 / 4096 * (np.random.default_rng(0).random((len(TIME), 6)) < 0.1)
    assert idle_seconds(TIME, values) == (10, 0)


def test_about_a_fifth_of_a_real_recording_is_idle(samples):
    table = pq.read_table(samples / "arms/so101_normalised/data")
    state, episodes = np.array(table["observation.state"].to_pylist()), table["episode_index"].to_numpy()
    idle = [idle_seconds(table["timestamp"].to_numpy()[episodes == n], state[episodes == n]) for n in range(7)]
    assert 0.17 < np.sum(idle) / (len(table) / 30) < 0.23
