"""A model's own text: what ROS accepts, the limits, and damage."""

import contextlib
import re

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from reenact import InputError, load_robot
from support.arms import SHAPES, arm_urdf, joint, saved
from support.damage import ROBOTS, ROUNDS, check_damaged


def _words(chain):
    return [[" ".join(map(str, each)) for each in link] for link in chain]


def _urdf_chain(folder, chain):
    joints = [
        joint(f"j{n}", f"l{n}", f"l{n + 1}", xyz=f'{xyz}" rpy="{rpy}', axis=axis)
        for n, (xyz, rpy, axis) in enumerate(_words(chain))
    ]
    links = [f'<link name="l{n}">{SHAPES}</link>' for n in range(len(chain) + 1)]
    parts = np.random.default_rng(len(chain)).permutation([*joints, *links])
    return saved(folder / "a.urdf", f'<robot name="a">{"".join(parts)}</robot>')


def _xacro_chain(folder, chain):
    body = joint("j${n}", "l${n}", "l${n + 1}", xyz='${xyz}" rpy="${rpy}', axis="${axis}")
    macro = (
        f'<xacro:macro name="part" params="n xyz rpy axis"><link name="l${{n + 1}}">{SHAPES}</link>{body}</xacro:macro>'
    )
    calls = [
        f'<xacro:part n="{n}" xyz="{xyz}" rpy="{rpy}" axis="{axis}"/>'
        for n, (xyz, rpy, axis) in enumerate(_words(chain))
    ]
    start = '<robot name="a" xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="l0"/>'
    return saved(folder / "a.xacro", f"{start}{macro}{''.join(calls)}</robot>")


def _mjcf_chain(folder, chain):
    bodies = [
        f'<body name="l{n + 1}" pos="{xyz}" euler="{rpy}"><joint name="j{n}" axis="{axis}"/><geom size="0.1"/>'
        for n, (xyz, rpy, axis) in enumerate(_words(chain))
    ]
    start = '<mujoco><compiler angle="radian" eulerseq="XYZ"/><worldbody>'
    return saved(folder / "a.xml", f"{start}{''.join(bodies)}{'</body>' * len(chain)}</worldbody></mujoco>")


@pytest.mark.parametrize("write", [_urdf_chain, _xacro_chain, _mjcf_chain])
@settings(max_examples=10)
@given(st.integers(0, 1 << 16), st.integers(1, 4))
def test_any_chain_puts_its_last_link_where_the_product_of_its_joints_does(tmp_path_factory, write, seed, count):
    rng, place, turn = np.random.default_rng(seed), np.zeros(3), Rotation.identity()
    angles, chain = rng.uniform(-2, 2, count), rng.uniform(-1, 1, (count, 3, 3))
    for angle, (xyz, rpy, axis) in zip(angles, chain, strict=True):
        place += turn.apply(xyz)
        turn *= Rotation.from_euler("xyz", rpy) * Rotation.from_rotvec(angle * axis / np.linalg.norm(axis))
    model = load_robot(write(tmp_path_factory.mktemp("chain"), chain)).model
    (data := mujoco.MjData(model)).qpos = angles
    mujoco.mj_kinematics(model, data)
    assert data.body(f"l{count}").xpos == pytest.approx(place)


@pytest.mark.parametrize(
    "text",
    [
        '\n  <?xml version="1.0"?>' + arm_urdf(),
        '<!-- A licence. -->\n<?xml version="1.0"?>' + arm_urdf(),
        arm_urdf('<gazebo><sensor:camera name="eye"/></gazebo>'),
        arm_urdf().replace("<robot", '<robot xmlns="http://www.ros.org"'),
    ],
    ids=["blank line", "comment", "undeclared prefix", "namespace"],
)
def test_xml_that_ros_tolerates_is_read(tmp_path, text):
    assert load_robot(saved(tmp_path / "a.urdf", text)).joint_names == ("shoulder", "elbow")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ('<link name="a"/>' * 2000, "more than 2,000 links"),
        ("".join(joint(f"j{n}", n, n + 1) for n in range(201)), "chain of more than 200"),
        (joint("back", "lower", "base"), "form a loop"),
        ("<a>" * 3000 + "</a>" * 3000, "nested more than 100"),
    ],
    ids=["links", "chain", "loop", "nesting"],
)
def test_a_urdf_past_a_limit_is_refused(tmp_path, more, words):
    with pytest.raises(InputError, match=words):
        load_robot(saved(tmp_path / "a.urdf", arm_urdf(more))).spec()


@pytest.mark.parametrize(("name", "words"), [("", "a joint has no name"), ("elbow", "joints are named 'elbow'")])
def test_a_urdf_joint_without_a_name_of_its_own_is_refused(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        load_robot(saved(tmp_path / "a.urdf", arm_urdf().replace('"shoulder"', f'"{name}"'))).spec()


@pytest.mark.parametrize(
    "parts",
    [
        "<body/>" * 2001,
        '<replicate count="50"><replicate count="50"><body/></replicate></replicate>',
        '<replicate count="1000000"><geom size="1"/></replicate>',
        '<include file="many.xml"/>',
        '<include file="parts/outer.xml"/>',
        '</worldbody><asset><model name="m" file="many.xml"/></asset><worldbody>',
        "<!-- a -- b -->" + "<body/>" * 2001,
    ],
    ids=["bodies", "replicated bodies", "replicated shapes", "included", "nested", "attached", "odd comment"],
)
def test_an_mjcf_past_a_limit_is_refused(tmp_path, parts):
    for name in ("many.xml", "parts/inner.xml"):
        saved(tmp_path / name, f"<mujoco>{'<body/>' * 2001}</mujoco>")
    saved(tmp_path / "parts/outer.xml", '<mujoco><include file="inner.xml"/></mujoco>')
    with pytest.raises(InputError, match="more than 2,000 bodies or 100,000 elements"):
        load_robot(saved(tmp_path / "a.xml", f"<mujoco><worldbody>{parts}</worldbody></mujoco>")).spec()


@pytest.mark.parametrize("name", ["a.xml", "a.urdf", "a.xacro"])
def test_a_model_past_the_limit_of_bytes_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate((64 << 20) + 1)
    with pytest.raises(InputError, match="larger than 64 MiB"):
        load_robot(tmp_path / name).spec()


@pytest.mark.parametrize("seeds", ROUNDS)
@pytest.mark.parametrize("kind", ROBOTS)
def test_a_damaged_model_plays_or_gives_an_input_error(tmp_path, monkeypatch, kind, seeds):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings there.
    check_damaged(*ROBOTS[kind](tmp_path), seeds)


_INERTIAL = '<inertial><mass value="1"/><inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/></inertial>'
_SOFT_MIMIC = '<mimic joint="elbow" multiplier="2" offset="0"/><safety_controller soft_lower_limit="-1"/>'
_NUMBERS = {
    "a.urdf": arm_urdf(
        joint("tip", "lower", "end", more=_SOFT_MIMIC + '<dynamics damping="1" friction="1"/>'),
        '<material name="nan"><color rgba="1 0 0 1"/></material>',
        end=SHAPES + _INERTIAL + '<sensor><config file="/home/nan/a.yaml" invalid="NaN"/></sensor>',
    ),
    "a.xml": '<mujoco><worldbody><body pos="0 0 1"><joint name="j" range="-90 90" damping="1"/>'
    '<geom size="0.1" mass="1"/></body></worldbody></mujoco>',
}


@pytest.mark.parametrize("name", _NUMBERS)
def test_a_nan_in_place_of_any_number_is_refused_and_leaves_no_log(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    text, accepted = _NUMBERS[name], []
    load_robot(saved(tmp_path / name, text)).spec()
    for number in re.finditer(r'(?<==")-?[\d.]+', text):
        with contextlib.suppress(InputError):
            load_robot(saved(tmp_path / name, f"{text[: number.start()]}nan{text[number.end() :]}")).spec()
            accepted.append(text[number.start() - 20 : number.end()])
    assert accepted == [] and [each.name for each in tmp_path.iterdir()] == [name]


def test_an_mjcf_arm_need_not_name_its_bodies(tmp_path):
    link = '<body pos="0 0 1"><joint name="{}"/><geom size="0.1"/>'
    text = f"<mujoco><worldbody>{link.format('shoulder')}{link.format('elbow')}</body></body></worldbody></mujoco>"
    assert load_robot(saved(tmp_path / "a.xml", text)).arms["arm"].link == "elbow_link"


def test_a_nested_include_is_found_by_a_relative_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    link = '<body name="link"><joint name="hinge"/><geom size=".1"/></body>'
    saved(tmp_path / "arm/parts/inner.xml", f"<mujoco><worldbody>{link}</worldbody></mujoco>")
    saved(tmp_path / "arm/parts/outer.xml", '<mujoco><include file="inner.xml"/></mujoco>')
    saved(tmp_path / "arm/arm.xml", '<mujoco><include file="parts/outer.xml"/></mujoco>')
    assert load_robot("arm/arm.xml").joint_names == ("hinge",)
