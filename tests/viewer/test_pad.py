import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reenact.viewer.pad import VelocityInput, pad_velocity

offsets = st.floats(-3, 3)


@pytest.mark.parametrize(
    ("knob", "velocity"),
    [((0, 1), (1, 0, 0)), ((0, -1), (-1, 0, 0)), ((-1, 0), (0, 1, 1)), ((1, 0), (0, -1, -1)), ((-0.5, 0), (0, 0.5, 0))],
)
def test_up_is_forward_and_left_is_left(knob, velocity):
    assert pad_velocity(*knob) == pytest.approx(velocity)


@given(offsets, offsets)
def test_the_speed_is_clamped_radially_and_the_direction_kept(right, up):
    forward, left, yaw = pad_velocity(right, up)
    assert math.hypot(forward, left) == pytest.approx(min(1, math.hypot(right, up)))
    assert forward * right + left * up == pytest.approx(0, abs=1e-9)
    assert forward * up - left * right >= 0
    assert abs(yaw) <= 1 + 1e-9


@given(offsets, offsets)
def test_yaw_comes_only_near_the_rim_of_a_side_sector_and_turns_to_that_side(right, up):
    _, left, yaw = pad_velocity(right, up)
    if abs(up) >= abs(right) or math.hypot(right, up) <= 0.7:
        assert yaw == 0
    elif abs(right) > abs(up) + 1e-6:
        assert yaw * left > 0


@given(offsets, offsets)
def test_the_map_is_mirrored_and_has_no_jump(right, up):
    forward, left, yaw = pad_velocity(right, up)
    assert pad_velocity(-right, up) == pytest.approx((forward, -left, -yaw))
    assert pad_velocity(right + 1e-4, up + 1e-4) == pytest.approx((forward, left, yaw), abs=2e-3)


def test_after_the_first_touch_neither_the_script_nor_cmd_vel_comes_back():
    velocity_input = VelocityInput((0.2, 0, 0), 2, 1)
    velocity_input.hold("page", None, 0)
    assert velocity_input.velocity(0) == (0.2, 0, 0)
    velocity_input.hold("page", (0.5, 0, 0), 1)
    assert velocity_input.velocity(1) == (1, 0, 0)
    velocity_input.hold("page", None, 1)
    velocity_input.twist((1, 0, 0), 1)
    assert velocity_input.velocity(1) == (0, 0, 0)


def test_a_browser_or_publisher_that_falls_silent_stops_the_robot():
    velocity_input = VelocityInput((0.2, 0, 0), 1, 1)
    velocity_input.twist((3, 4, -9), 0)
    assert velocity_input.velocity(0.4) == pytest.approx((0.6, 0.8, -1))
    assert velocity_input.velocity(0.6) == (0, 0, 0)
    velocity_input.hold("page", (1, 0, 0), 1)
    velocity_input.hold("idle page", None, 1)
    assert velocity_input.velocity(1.4) == (1, 0, 0)
    assert velocity_input.velocity(2.1) == (0, 0, 0)


def test_a_command_that_is_no_number_means_stand():
    velocity_input = VelocityInput((0.2, 0, 0), 1, 1)
    velocity_input.twist((math.nan, 1, 0), 0)
    assert velocity_input.velocity(0) == pad_velocity(math.inf, 0) == (0, 0, 0)
