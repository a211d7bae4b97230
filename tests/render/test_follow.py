import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reenact.render.describe.follow import FollowCamera
from reenact.robots.cameras import CameraConfig

CONFIG = CameraConfig(follow="robot", distance=3, azimuth_deg=90, elevation_deg=0, fovy_deg=40)
BODY = np.array([(0, 0, 0), (0, 0, 1.3), (0.3, 0.3, 0.7)])
POINTS = st.lists(st.tuples(*[st.floats(-20, 20)] * 3), min_size=1, max_size=5)


@given(st.lists(st.tuples(st.floats(0.001, 5), POINTS), min_size=1, max_size=10))
def test_the_subject_stays_in_the_picture_however_it_moves(moments):
    follower, time = FollowCamera(CONFIG, 16 / 9), 0
    for gap, points in moments:
        time += gap
        pose = follower.view(time, np.array(points), np.eye(3)).world_from_camera
        local = (points - pose[:3, 3]) @ pose[:3, :3]
        assert np.all(np.abs(local[:, :2]) <= -local[:, 2:] * np.tan(np.radians(20)) * (16 / 9, 1) + 1e-9)


def test_the_azimuth_counts_from_where_the_body_first_faces():
    facing_y = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)])
    follower = FollowCamera(CONFIG, 16 / 9)
    for time, rotation in enumerate([facing_y, np.eye(3)]):
        assert follower.view(time, BODY, rotation).world_from_camera[:3, 3] == pytest.approx((-2.85, 0.15, 0.65))


def test_the_camera_travels_with_a_walk_but_does_not_bob():
    follower, times = FollowCamera(CONFIG, 16 / 9), np.arange(250) / 25
    views = [follower.view(t, BODY + np.array([t, 0, 0.05 * np.sin(4 * np.pi * t)]), np.eye(3)) for t in times]
    eyes = np.array([view.world_from_camera[:3, 3] for view in views[125:]])
    assert np.diff(eyes[:, 0]) * 25 == pytest.approx(1, abs=0.01)
    assert np.ptp(eyes[:, 2]) < 0.01
