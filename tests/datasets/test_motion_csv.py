import contextlib
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from reenact.errors import InputError
from support.datasets import G1_JOINTS, QPOS_HEADER, csv_text, load, sway, write_csv

MOTION = sway()
QPOS = MOTION.qpos()
FRAMES = np.arange(len(QPOS))


def assert_is_the_motion(episode, fps=30):
    assert_allclose(episode.root_pose, QPOS[:, :7], atol=1e-7)
    columns = [episode.joint_names.index(name) for name in G1_JOINTS]
    assert_allclose(episode.joint_pos[:, columns], MOTION.joints, atol=1e-8)
    assert_array_equal(episode.time, FRAMES / fps)


@pytest.mark.parametrize("order", ["wxyz", "xyzw"])
def test_a_bare_qpos_table_is_read_and_every_assumption_is_noted(tmp_path, order):
    episode = load(write_csv(tmp_path / "a.csv", MOTION.qpos(order)))
    assert_is_the_motion(episode)
    assert all(word in " ".join(episode.notes) for word in (f"taken as {order}", "30 frames a second", "29 joints"))


@pytest.mark.parametrize("clip", ["walk", "wave", "jumpjack"])
@pytest.mark.parametrize("yaw", [0, 45, 90, 170, 180, 270])
@pytest.mark.parametrize("order", ["wxyz", "xyzw"])
def test_the_quaternion_order_of_real_motion_is_found_at_any_heading(samples, tmp_path, clip, yaw, order):
    qpos = np.loadtxt(samples / f"g1_motions/kimodo_{clip}.csv", delimiter=",")
    turn = Rotation.from_euler("z", yaw, degrees=True)
    rotation = turn * Rotation.from_quat(qpos[:, 3:7], scalar_first=True)
    rows = np.hstack([turn.apply(qpos[:, :3]), rotation.as_quat(scalar_first=order == "wxyz"), qpos[:, 7:]])
    episode = load(write_csv(tmp_path / "a.csv", rows))
    assert_allclose(episode.root_pose[:, 3:], rotation.as_quat(scalar_first=True), atol=1e-7)


def test_a_still_pose_that_fits_both_orders_is_refused_until_the_flag_is_given(tmp_path):
    path = write_csv(tmp_path / "a.csv", np.tile([0, 0, 0.8, 0, 0, 0, 1] + [0] * 29, (10, 1)))
    with pytest.raises(InputError, match="--quat-order"):
        load(path)
    assert_array_equal(load(path, quat_order="xyzw").root_pose[0, 3:], [1, 0, 0, 0])
    assert_array_equal(load(path, quat_order="wxyz").root_pose[0, 3:], [0, 0, 0, 1])


def test_a_body_lying_down_is_not_guessed_upright(tmp_path):
    on_its_side = [0, 0, 0.2, 0, 0, 0.5**0.5, 0.5**0.5]
    with pytest.raises(InputError, match="--quat-order"):
        load(write_csv(tmp_path / "a.csv", np.tile(on_its_side + [0] * 29, (10, 1))))


def test_bones_seed_is_converted_from_centimetres_and_degrees(tmp_path):
    header = ["Frame", *(f"root_{kind}{axis}" for kind in ("translate", "rotate") for axis in "XYZ")]
    euler = MOTION.rotation.as_euler("xyz", degrees=True)
    rows = np.column_stack([FRAMES, MOTION.position * 100, euler, np.degrees(MOTION.joints)])
    episode = load(write_csv(tmp_path / "a.csv", rows, header + [f"{name}_dof" for name in G1_JOINTS]))
    assert_allclose(episode.root_pose, QPOS[:, :7], atol=1e-7)
    assert_allclose(episode.joint_pos, MOTION.joints, atol=1e-8)
    assert episode.time[12] == 0.1


HABITS = {
    "byte-order mark": lambda header: "\ufeff" + csv_text(QPOS, header),
    "CRLF": lambda header: csv_text(QPOS, header).replace("\n", "\r\n"),
    "decimal commas": lambda header: csv_text(QPOS, header, ";").replace(".", ","),
    "tabs": lambda header: csv_text(QPOS, header, "\t"),
    "spaces": lambda header: csv_text(QPOS, header, "  "),
    "title": lambda header: "Take 3, café\n\n" + csv_text(QPOS, header),
    "blank lines": lambda header: "\n" + csv_text(QPOS, header).replace("\n", "\n\n") + ",,,\n",
    "no final newline": lambda header: csv_text(QPOS, header).rstrip(),
    "trailing commas": lambda header: csv_text(QPOS, header).replace("\n", ",\n"),
    "quotes": lambda header: re.sub(r"([^,\n]+)", r'"\1"', csv_text(QPOS, header)),
    "padded quotes": lambda header: re.sub(r"([^,\n]+)", r' "\1" ', csv_text(QPOS, header)),
    "quotes and an empty last cell": lambda header: HABITS["quotes"](header).replace("\n", ',""\n'),
    "index": lambda header: csv_text(np.column_stack([FRAMES, QPOS]), header and ("", *header)),
    "rounded time": lambda header: csv_text(np.c_[(5 + MOTION.time).round(3), QPOS], header and ("Time", *header)),
    "index and time": lambda header: csv_text(np.c_[FRAMES + 1, MOTION.time, QPOS], header and ("frame", "t", *header)),
}


@pytest.mark.parametrize("header", [None, QPOS_HEADER], ids=["bare", "named"])
@pytest.mark.parametrize("habit", HABITS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, habit, header):
    path = tmp_path / "mon essai é.CSV"
    path.write_bytes(HABITS[habit](header).encode())
    assert_is_the_motion(load(path))


@pytest.mark.parametrize(
    "header",
    [
        [str(n) for n in range(36)],
        [f"qpos_{n}" for n in range(36)],
        [*(f"root_pos_{n}" for n in range(3)), *(f"root_rot_{n}" for n in range(4)), *(f"dof_{n}" for n in range(29))],
        ["# X", "Y", "Z", "QW", "QX", "QY", "QZ", *G1_JOINTS],
    ],
)
def test_other_headers_are_understood(tmp_path, header):
    assert_is_the_motion(load(write_csv(tmp_path / "a.csv", QPOS, header)))


@given(st.permutations(range(36)))
def test_named_columns_may_come_in_any_order(tmp_path, order):
    assert_is_the_motion(load(write_csv(tmp_path / "a.csv", QPOS[:, order], [QPOS_HEADER[n] for n in order])))


def test_a_time_column_or_the_flag_sets_the_rate(tmp_path):
    path = write_csv(tmp_path / "a.csv", np.c_[FRAMES * 10, QPOS], ("time_ms", *QPOS_HEADER))
    assert_is_the_motion(load(path), fps=100)
    assert_is_the_motion(load(path, source_fps=25.0), fps=25)


def test_a_column_of_labels_is_skipped_and_noted(tmp_path):
    lines = csv_text(QPOS, QPOS_HEADER).splitlines()
    (tmp_path / "a.csv").write_text("".join(f"{'walk v1.2' if n else 'clip'},{line}\n" for n, line in enumerate(lines)))
    episode = load(tmp_path / "a.csv")
    assert_is_the_motion(episode)
    assert "columns of text: clip" in episode.notes[0]


def test_named_joints_alone_have_no_root(tmp_path):
    episode = load(write_csv(tmp_path / "a.csv", QPOS[:, 7:10], G1_JOINTS[:3]))
    assert (episode.root_pose, episode.joint_names) == (None, G1_JOINTS[:3])


@pytest.mark.parametrize("lost", [4, 13, 200])
def test_a_cut_off_file_plays_only_within_its_whole_part(tmp_path, lost):
    path = tmp_path / "a.csv"
    path.write_text(csv_text(sway(62).qpos())[:-lost])
    for duration in (None, 2.01):
        with pytest.raises(InputError, match=r"a.csv, line 62.*cut off; pass --duration 2.0 "):
            load(path, duration=duration)
    assert load(path, duration=2.0).frames == 61


def damaged(line, column, text):
    rows = [row.split(",") for row in csv_text(QPOS).splitlines()]
    rows[line - 1][column - 1 : column] = text
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",".join(QPOS_HEADER), "no rows of numbers"),
        (csv_text(QPOS[:1]), "at least two"),
        (damaged(8, 11, ["nan"]), "frame 7: left_knee_joint is NaN"),
        (damaged(8, 2, ["inf"]), "frame 7: root y is inf"),
        (damaged(8, 4, ["5"]), "frame 7: the root quaternion has length"),
        (damaged(8, 11, [""]), "line 8, column 11"),
        (damaged(1, 11, ["#N/A"]), "line 1, column 11: '#N/A'"),
        (damaged(8, 11, []), "line 8: 35 columns.*Repair"),
        (damaged(8, 11, ["0", "0"]), "line 8: 37 columns"),
        (csv_text(QPOS[:, :33]), "33 columns and no header"),
        (csv_text(QPOS, QPOS_HEADER[:-1]), "35 names"),
        (csv_text(QPOS, (*QPOS_HEADER[:-1], G1_JOINTS[0])), "more than one column"),
        (csv_text(QPOS[:, 1:], QPOS_HEADER[1:]), "no column for x"),
        (csv_text(QPOS, (*(f"root_{letter}" for letter in "abcdefg"), *G1_JOINTS)), "cannot tell the root's pose"),
        (csv_text(np.c_[FRAMES % 40, QPOS]), "frame number 0 follows 39"),
        (csv_text(np.c_[FRAMES * 33.3, QPOS]), "not seconds"),
        (csv_text(QPOS * ([100] * 3 + [1] * 33)), "--length-unit cm"),
        (csv_text(QPOS * ([1000] * 3 + [1] * 33)), "--length-unit mm"),
        ("1," * 40_000, "characters, the limit"),
        ("1,2\n" * 2_001_000, "more than 2,000,000 frames"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        load(tmp_path / "a.csv")


def test_the_unit_flags_convert(tmp_path):
    rows = np.hstack([QPOS[:, :3] * 1000, QPOS[:, 3:7], np.degrees(QPOS[:, 7:])])
    assert_is_the_motion(load(write_csv(tmp_path / "a.csv", rows), angle_unit="deg", length_unit="mm"))


def test_duration_can_stop_before_a_nan(tmp_path):
    (tmp_path / "a.csv").write_text(damaged(50, 11, ["nan"]))
    assert load(tmp_path / "a.csv", duration=1.0).frames == 31


@given(
    st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 40), st.text(',;"\n\t#.-e0n\0 ', max_size=4)), max_size=4)
)
def test_a_mangled_file_gives_finite_numbers_or_an_input_error(tmp_path, edits):
    text = csv_text(QPOS[:5], QPOS_HEADER)
    for place, length, insert in edits:
        text = text[:place] + insert + text[place + length :]
    (tmp_path / "a.csv").write_text(text)
    with contextlib.suppress(InputError):
        assert np.isfinite(load(tmp_path / "a.csv").joint_pos).all()


def test_a_first_frame_of_small_whole_numbers_is_a_frame(tmp_path):
    (tmp_path / "elbow.csv").write_text("time,left_elbow_joint\n0,0\n0.2,0.3\n0.4,0.6\n")
    assert load(tmp_path / "elbow.csv").joint_pos[:, 0].tolist() == [0, 0.3, 0.6]


@pytest.mark.parametrize(
    ("name", "fps"),
    [("a.bvh_60hz", 60), ("a_29.97FPS_v2", 29.97), ("120_hz", 120), ("a_30fps_to_50fps", 30), ("take60hz2", 30)],
)
def test_a_rate_in_the_name_is_taken_if_it_is_the_only_one(tmp_path, name, fps):
    episode = load(write_csv(tmp_path / f"{name}.csv", QPOS))
    assert_is_the_motion(episode, fps)
    assert any("name says" in note for note in episode.notes) == (fps != 30)


@pytest.mark.parametrize("order", ["wxyz", "xyzw"])
@pytest.mark.parametrize("length", [0.8, 0.95])
def test_shortened_quaternions_are_normalised_with_a_note(tmp_path, order, length):
    qpos = MOTION.qpos(order)
    qpos[:, 3:7] *= length
    episode = load(write_csv(tmp_path / "a.csv", qpos))
    assert_is_the_motion(episode)
    assert f"Normalised the root quaternions, whose lengths were {length:.3f} to {length:.3f}." in episode.notes
