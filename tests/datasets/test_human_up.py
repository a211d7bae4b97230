"""Which way is up in a person's motion."""

import pickle
import re
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from reenact.errors import InputError
from support.datasets import load
from support.person import WORLDS, Person, posed, smpl_parameters, walking, walking_angles, write_bvh
from support.postures import POSTURES, jumping, lying_straight, moved, standing, with_sloping_feet


def about(axis, degrees):
    return Rotation.from_euler(axis, degrees, degrees=True)


def up_error_deg(skeleton, person):
    """The angle between the true vertical and the one that was read."""
    names = [name for name in skeleton.points if name.endswith(("hip", "knee", "ankle", "shoulder"))]
    read, true = (np.stack([each.points[name][0] for name in names]) for each in (skeleton, person))
    turn, _ = Rotation.align_vectors(read - read.mean(axis=0), true - true.mean(axis=0))
    return np.degrees(np.arccos(np.clip(turn.apply((0, 0, 1))[2], -1, 1)))


def write_amass(path, person, up="z"):
    turns, translation = smpl_parameters(person, up)
    np.savez(path, poses=np.pad(turns, ((0, 0), (0, 6))), trans=translation, mocap_framerate=30)
    return path


def write_gvhmr(path, person):
    turns, translation = smpl_parameters(person, "y", "SMPL-X")
    parameters = {"global_orient": turns[:, :3], "body_pose": turns[:, 3:], "transl": translation}
    path.write_bytes(pickle.dumps(parameters))
    return path


@pytest.mark.parametrize("posture", POSTURES)
def test_a_turned_shifted_and_rescaled_person_is_read_right_or_refused(tmp_path, posture):
    person, outcomes = POSTURES[posture], Counter()
    random = np.random.default_rng(list(POSTURES).index(posture))
    for trial in range(24):
        heading = random.uniform(0, 360) if trial % 2 else 90 * random.integers(4)
        tilt = random.uniform(20, 40) * (trial % 3 == 2)
        turn = about("z", random.uniform(0, 360) * bool(tilt)) * about("x", tilt) * about("z", heading)
        turned = moved(person, turn, random.uniform(-2, 2, 3) * random.integers(2, size=3))
        # A rest pose with each bone along X does not say which axis the file has.
        rig = {"up": random.choice(["y", "z"]), "rest": random.choice(["t", "along_x"])}
        try:
            episode = load(write_bvh(tmp_path / "a.bvh", turned, unit=10 ** random.uniform(-3, 0), **rig))
        except InputError as error:
            assert "cannot tell which way is up" in str(error)
            outcomes["refused"] += 1
            continue
        error_deg = up_error_deg(episode.skeleton, person)
        # One who sits on a tilted floor can be in a pose that one could hold on a level floor.
        is_other_pose = posture.startswith("sitting") and error_deg == pytest.approx(tilt, abs=0.1)
        assert error_deg < (12 if tilt else 0.1) or is_other_pose, (trial, rig, tilt)
        outcomes["read"] += 1
    assert outcomes["read"] >= (24 if posture == "walking" else 4)


@pytest.mark.parametrize("posture", POSTURES)
@pytest.mark.parametrize("heading", [0, 90, 180, 235])
def test_every_posture_is_read_on_the_formats_own_floor(tmp_path, posture, heading):
    person = moved(POSTURES[posture], about("z", heading), (1.5, -2, 0))
    for path in (write_bvh(tmp_path / "y.bvh", person), write_bvh(tmp_path / "z.bvh", person, up="z")):
        assert_allclose(load(path).skeleton.points["head"][:, 2], person.points["head"][:, 2], atol=1e-4)


@pytest.mark.parametrize("slope_deg", [-30, -18, 18, 45, 65])
@pytest.mark.parametrize("bow_deg", [0, 20, 40])
@pytest.mark.parametrize("up", ["y", "z"])
def test_a_person_stands_on_the_formats_floor_however_the_foot_bones_slope(tmp_path, slope_deg, bow_deg, up):
    person = with_sloping_feet(moved(standing(bow_deg), Rotation.identity(), (1.5, -2, 0)), slope_deg)
    assert up_error_deg(load(write_bvh(tmp_path / "a.bvh", person, up=up)).skeleton, person) < 0.1


@pytest.mark.parametrize("slope_deg", [-30, 18, 45, 65])
@pytest.mark.parametrize("heading", [90, 270])
@pytest.mark.parametrize("floor", [0, 0.7])
def test_a_person_with_sloping_foot_bones_is_not_laid_along_the_formats_axis(tmp_path, slope_deg, heading, floor):
    # The file has Z up, which its rest pose does not say. With Y up, the person would lie flat above the floor.
    person = with_sloping_feet(moved(standing(), about("z", heading), (1.5, 2, floor)), slope_deg)
    with pytest.raises(InputError, match=r"(?s)cannot tell which way is up.*up: z +# if the body stands"):
        load(write_bvh(tmp_path / "a.bvh", person, up="z", rest="along_x"))


@pytest.mark.parametrize("slope_deg", [0, 40])
def test_a_person_who_stands_and_then_lies_on_one_side_does_not_lean_throughout(tmp_path, slope_deg):
    upright, down = standing(), moved(standing(), about("x", 90), (0, 1, 0.22))
    parts = [with_sloping_feet(each, slope_deg) for each in (upright, upright, down)]
    points = {name: np.vstack([each.points[name] for each in parts]) for name in upright.points}
    turns = {name: Rotation.concatenate([each.rotations[name] for each in parts]) for name in upright.rotations}
    person = Person(upright.fps, points, turns)
    assert up_error_deg(load(write_bvh(tmp_path / "a.bvh", person)).skeleton, person) < 0.1


def test_a_jump_whose_height_drifts_stays_upright(tmp_path):
    person = jumping(drift_m_s=0.08)
    files = write_bvh(tmp_path / "a.bvh", person), write_gvhmr(tmp_path / "a.pkl", person)
    for path in (*files, write_amass(tmp_path / "a.npz", jumping(), up="y")):
        episode = load(path)
        assert up_error_deg(episode.skeleton, person) < 5
        assert any(note.startswith("Up is Y") for note in episode.notes)


@pytest.mark.parametrize(("write", "name"), [(write_gvhmr, "a.pkl"), (write_amass, "a.npz")])
def test_smpls_translation_is_added_to_the_pelvis_at_rest(tmp_path, write, name):
    person = lying_straight()
    skeleton = load(write(tmp_path / name, person)).skeleton
    assert up_error_deg(skeleton, person) < 5
    for side in ("left", "right"):
        assert_allclose(skeleton.points[f"{side}_hip"][:, 2], 0.09, atol=0.02)


@pytest.mark.parametrize("heading", [0, 60, 90])
def test_a_walk_in_a_pitched_cameras_frame_is_levelled(tmp_path, heading):
    person = moved(walking(), about("z", heading))
    episode = load(write_amass(tmp_path / "a.npz", moved(person, about("x", 90 + 25), (0, 1.2, 4))))
    assert up_error_deg(episode.skeleton, person) < 5
    assert float(re.search(r"Up is -Y.*floor is tilted by (\d+)°", " ".join(episode.notes))[1]) == pytest.approx(
        25, abs=4
    )


def test_a_slope_is_not_levelled_under_a_walker_who_stays_vertical(tmp_path):
    angles, path = walking_angles(), walking().points["pelvis"]
    angles |= {name: angles[name] - (0, np.radians(15), 0) for name in ("left_ankle", "right_ankle")}
    person = posed(angles, root=path + np.outer(path[:, 0], (0, 0, np.tan(np.radians(15)))))
    assert up_error_deg(load(write_bvh(tmp_path / "a.bvh", person)).skeleton, person) < 0.1


def test_the_refusal_offers_the_line_that_settles_it(tmp_path):
    # On a bed with the head along +Z, which is also how one stands in a file with Z up.
    person = moved(lying_straight(), about("z", 180), (0, 0, 0.6))
    path, rig = write_bvh(tmp_path / "a.bvh", person), tmp_path / "rig.yaml"
    with pytest.raises(InputError, match=r"(?s)a.bvh: cannot tell.*--skeleton.*up: y .*on the floor.*up: z .*stands"):
        load(path)
    rig.write_text("up: y")
    assert up_error_deg(load(path, skeleton=str(rig)).skeleton, person) < 0.1


def test_a_given_direction_levels_a_floor_that_the_motion_does_not_show(tmp_path):
    person, tilt = POSTURES["crawling"], about("y", 30)
    path, rig = write_bvh(tmp_path / "a.bvh", moved(person, tilt)), tmp_path / "rig.yaml"
    with pytest.raises(InputError, match="if its floor is tilted"):
        load(path)
    rig.write_text(f"up: {(WORLDS['y'] * tilt).apply((0, 0, 2)).round(4).tolist()}")
    assert up_error_deg(load(path, skeleton=str(rig)).skeleton, person) < 0.1
    rig.write_text("up: [0, 0, 0]")
    with pytest.raises(InputError, match="`up` must be an axis, or a direction"):
        load(path, skeleton=str(rig))
