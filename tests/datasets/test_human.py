import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from reenact.errors import InputError
from support.datasets import load, write_torch
from support.person import NAMES, WORLDS, bvh_text, posed, smpl_parameters, walking, walking_angles, write_bvh
from support.postures import POSTURES

PERSON = walking()
BONE_OF = {"thigh": "hip", "foot": "ankle", "upper_arm": "shoulder", "hand": "wrist"}


def facing_x(skeleton):
    left = skeleton.points["left_hip"][0] - skeleton.points["right_hip"][0]
    return Rotation.from_euler("z", np.arctan2(left[0], left[1]))


def assert_is(skeleton, person, metres=1e-4, degrees=2):
    turn = facing_x(skeleton)
    for name, path in skeleton.points.items():
        assert_allclose(turn.apply(path), person.points[name], atol=metres, err_msg=name)
    for name, quaternions in skeleton.rotations.items():
        side, _, part = name.partition("_")
        wanted = person.rotations[f"{side}_{BONE_OF[part]}" if part else name]
        errors = (turn * Rotation.from_quat(quaternions, scalar_first=True) * wanted.inv()).magnitude()
        assert np.degrees(errors).max() < degrees, name


@given(
    names=st.sampled_from([name for name in NAMES if name != "french"]),
    rest=st.sampled_from(["t", "a", "splayed", "along_x"]),
    up=st.sampled_from("yz"),
    unit=st.sampled_from([1, 0.01, 0.001, 0.0254, 0.0254 / 0.45]),
    order=st.permutations("XYZ").map("".join),
    six=st.booleans(),
    t_pose_first=st.booleans(),
)
def test_every_rig_gives_the_same_skeleton(tmp_path, **rig):
    episode = load(write_bvh(tmp_path / "a.bvh", **rig))
    assert_is(episode.skeleton, PERSON)
    assert episode.time[30] == 1
    assert f"Up is {rig['up'].upper()}" in " ".join(episode.notes)
    assert f"knee {NAMES[rig['names']]['left_knee']}," in " ".join(episode.notes)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace(" ", "\t").replace("Frame\tTime", "Frame Time"),
        lambda text: text.replace("Hips\n{", "Hips {"),
        lambda text: text.replace("Frames: 72", "Frames: 73").rstrip(),
    ],
)
def test_a_bvh_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "a.bvh").write_bytes(saved(bvh_text(PERSON)).encode())
    assert_is(load(tmp_path / "a.bvh").skeleton, PERSON)


@pytest.mark.parametrize("up", "yz")
def test_a_person_who_lies_throughout_is_not_stood_up(tmp_path, up):
    angles = walking_angles() | {"pelvis": np.tile((0, -np.pi / 2, 0), (72, 1))}
    lying = posed(angles, root=np.linspace((2.0, 1.0, 0.2), (1.0, 1.0, 0.2), 72))
    episode = load(write_bvh(tmp_path / "a.bvh", lying, up=up))
    assert_allclose(episode.skeleton.points["head"][:, 2], lying.points["head"][:, 2], atol=1e-4)


@pytest.mark.parametrize("posture", ["kneeling", "lying"])
def test_feet_that_never_stand_are_flat_as_in_the_rest_pose(tmp_path, posture):
    assert_is(load(write_bvh(tmp_path / "a.bvh", POSTURES[posture])).skeleton, POSTURES[posture])


@pytest.mark.parametrize("turn", [("z", 45), ("z", -90), ("zx", (30, 35))])
@pytest.mark.parametrize(
    "fingers",
    [
        {"Thumb1": (0.04, 0, -0.03), "Middle1": (0, 0, -0.09)},
        {
            "Thumb1": (0.03, 0.03, -0.03),
            "Index1": (0.03, 0, -0.09),
            "Middle1": (0, 0, -0.09),
            "Pinky1": (-0.04, 0, -0.08),
        },
    ],
)
def test_a_hand_is_turned_as_its_fingers_are_whatever_the_axes_of_its_bone(tmp_path, fingers, turn):
    episode = load(write_bvh(tmp_path / "a.bvh", fingers=fingers, hand=Rotation.from_euler(*turn, degrees=True)))
    assert_is(episode.skeleton, PERSON)
    assert "A straight wrist is taken from the fingers" in " ".join(episode.notes)


def test_fingers_with_other_names_are_given_in_the_skeletons_file(tmp_path):
    path = write_bvh(tmp_path / "a.bvh", fingers={"Pouce": (0.04, 0, -0.03)}, hand=Rotation.from_euler("z", 1))
    assert "the rest pose, as no finger is found" in " ".join(load(path).notes)
    (rig := tmp_path / "rig.yaml").write_text("thumb: [LeftHandPouce, RightHandPouce]")
    assert_is(load(path, skeleton=str(rig)).skeleton, PERSON)
    rig.write_text("thumb: [RightHandPouce, LeftHandPouce]")
    with pytest.raises(InputError, match="RightHandPouce is not a bone of the hand LeftHand"):
        load(path, skeleton=str(rig))


def with_spine_positions(places):
    """A file with six channels on every bone, in which the spine's position channels hold these places."""
    header, rest = bvh_text(PERSON, six=True).split("0.033333\n")
    rows = np.loadtxt(rest.splitlines())
    rows[:, 6:9] = 100 * WORLDS["y"].apply(places)
    return f"{header}0.033333\n" + "\n".join(" ".join(map(str, row)) for row in rows)


def test_position_channels_that_hold_places_in_the_world_do_not_stretch_the_body(tmp_path):
    (tmp_path / "a.bvh").write_text(with_spine_positions(PERSON.points["spine"]))
    episode = load(tmp_path / "a.bvh")
    assert_is(episode.skeleton, PERSON)
    assert "position channels of Spine hold world positions" in " ".join(episode.notes)
    (tmp_path / "a.bvh").write_text(with_spine_positions((0, 0, 3)))
    with pytest.raises(InputError, match=r"its trunk is 4.1 times as long as its legs"):
        load(tmp_path / "a.bvh")


def test_legs_that_face_away_from_the_chest_are_refused(tmp_path):
    twisted = posed(walking_angles() | {"spine": np.tile((0, 0, np.pi), (72, 1))})
    with pytest.raises(InputError, match=r"a.bvh: its hips are turned by 17\d° from its shoulders"):
        load(write_bvh(tmp_path / "a.bvh", twisted))


def test_an_arm_with_no_hand_ends_at_its_end_site(tmp_path):
    text, count = re.subn(r"JOINT \w+Hand\s+{(\s+OFFSET.*)\s+(CHANNELS.*)[^}]*}", r"\2 End Site {\1", bvh_text(PERSON))
    (tmp_path / "a.bvh").write_text(text)
    assert count == 2 and "wrist LeftForeArm (end)" in " ".join(load(tmp_path / "a.bvh").notes)


def test_unknown_bones_get_a_template_that_works_when_filled_in(tmp_path):
    path = write_bvh(tmp_path / "a.bvh", names="french", unit=0.2)
    with pytest.raises(InputError, match=r"(?s)cannot find the left hip.*cuisse_g.*--skeleton.*knee: \[LEFT, RIGHT\]"):
        load(path)
    names = NAMES["french"]
    pairs = [f"{joint}: [{names[f'left_{joint}']}, {names[f'right_{joint}']}]" for joint in ("ankle", "wrist")]
    (rig := tmp_path / "rig.yaml").write_text("\n".join([*pairs, "head: tete", "metres_per_unit: 0.2", "up: y"]))
    assert_is(load(path, skeleton=str(rig)).skeleton, PERSON)
    rig.write_text("ankle: [pied_x, pied_d]")
    with pytest.raises(InputError, match="unknown bone 'pied_x'"):
        load(path, skeleton=str(rig))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:600], "not a whole BVH file"),
        (lambda text: text[:-900], "cut off"),
        (lambda text: "".join(text.splitlines(True)[:-20]), "states 72 frames and has 52.*--duration 1.63"),
        (lambda text: text.replace("}", "", 1), "braces"),
        (lambda text: text.replace("Xrotation", "Wrotation", 1), "'Wrotation' is not a channel"),
        (lambda text: text.replace("CHANNELS 3 Zrotation", "CHANNELS 2", 1), "63 values a frame, but 62 channels"),
        (lambda text: text.replace("Time: 0.033333", "Time: 0"), "--source-fps"),
        (lambda text: text.replace("Frames: 72", "Frames: 9000000"), "more than 2,000,000 frames"),
        (lambda text: text.rsplit(" ", 1)[0] + " nan\n", "frame 71: a value is NaN"),
        (lambda text: text.replace("Left", "#").replace("Right", "Left").replace("#", "Right"), "as in a mirror"),
    ],
)
def test_a_faulty_bvh_file_is_refused_with_its_cause(tmp_path, edit, message):
    (tmp_path / "a.bvh").write_text(edit(bvh_text(PERSON)))
    with pytest.raises(InputError, match=f"a.bvh.*{message}"):
        load(tmp_path / "a.bvh")


@settings(max_examples=100)
@given(st.dictionaries(st.integers(0, 3500), st.sampled_from(b"{} \n0-9eJX"), max_size=3))
def test_a_mangled_bvh_file_gives_finite_numbers_or_an_input_error(tmp_path, edits):
    content = bytearray(bvh_text(walking(0.2)).encode())
    for place, byte in edits.items():
        content[place] = byte
    (tmp_path / "a.bvh").write_bytes(content)
    with contextlib.suppress(InputError):
        assert np.isfinite(load(tmp_path / "a.bvh").skeleton.rotations["left_foot"]).all()


@pytest.mark.parametrize("kind", ["SMPL", "SMPL-H", "SMPL-X", "split", "GVHMR"])
def test_smpl_parameters_turn_the_parts_as_the_person_does(tmp_path, kind):
    model = "SMPL" if kind in ("SMPL", "SMPL-H") else "SMPL-X"
    turns, path = smpl_parameters(PERSON, "y" if kind == "GVHMR" else "z", model)
    if kind == "GVHMR":
        world = {"body_pose": turns[:, 3:], "betas": np.zeros((72, 10)), "global_orient": turns[:, :3], "transl": path}
        file = write_torch(
            tmp_path / "hmr4d_results.pt",
            {"smpl_params_global": world, "smpl_params_incam": world | {"transl": 0 * path}},
        )
    else:
        widths = {"SMPL": 72, "SMPL-H": 156, "SMPL-X": 165}
        poses = (
            {"poses": np.pad(turns, ((0, 0), (0, widths[kind] - 66)))}
            if kind in widths
            else {"root_orient": turns[:, :3], "pose_body": turns[:, 3:]}
        )
        np.savez(file := tmp_path / "a.npz", **poses, trans=path, mocap_frame_rate=30.0, markers=np.array([{}]))
    episode = load(file)
    # The nominal adult has other bones, and its limbs are not straight at rest, which tilts their planes.
    assert_is(episode.skeleton, PERSON, metres=0.17, degrees=26)
    foot = facing_x(episode.skeleton) * Rotation.from_quat(episode.skeleton.rotations["left_foot"], scalar_first=True)
    assert foot.magnitude().max() < 1e-5
    assert episode.time[30] == 1


def test_public_rigs_have_a_persons_size_and_stand_on_the_floor(samples):
    for name, frames, fps in (("bvh/cmu_12_01_walk.bvh", 523, 120), ("smpl/walk_level2.npz", 104, 30)):
        episode = load(samples / "human" / name)
        points = episode.skeleton.points
        assert (episode.frames, episode.time[fps]) == (frames, 1)
        assert np.median(points["head"][:, 2] - points["left_toe"][:, 2]) == pytest.approx(1.4, abs=0.15)
