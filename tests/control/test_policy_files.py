"""A policy's files in any order of joints, past their limits, and damaged."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reenact import InputError
from reenact.control.policy import Policy
from reenact.control.policy.formats import load_spec
from support.arms import saved
from support.damage import POLICIES, ROUNDS, check_damaged
from support.datasets import G1_JOINTS
from support.policies import term, write_deploy, write_export, write_network


@settings(max_examples=12)
@given(order=st.permutations(range(29)), kind=st.sampled_from(["deploy", "mjlab", "holosoma", "spec"]))
def test_each_joint_keeps_its_stiffness_in_any_order_and_format(g1, tmp_path_factory, order, kind):
    path, names, kp = tmp_path_factory.mktemp(kind) / "a.onnx", [G1_JOINTS[n] for n in order], [100 + n for n in order]
    if kind == "deploy":
        path = write_deploy(path.parent, {"base_ang_vel": term()}, 3, order)
    elif kind == "mjlab":
        write_export(path, g1, order, joint_stiffness=", ".join(map(str, kp)))
    elif kind == "holosoma":
        write_network(path, 100, metadata={"dof_names": json.dumps(names), "kp": str(kp), "kd": "2"})
    else:
        gains = {name: [100 + n, 2] for n, name in enumerate(G1_JOINTS)}
        path = saved(
            path.with_suffix(".yaml"), json.dumps({"observation": {"dof_pos": 1}, "joints": names, "gains": gains})
        )
    joints = load_spec(path, g1).joints
    assert (list(joints.names), joints.kp.tolist()) == (names, kp)


@pytest.mark.parametrize(
    ("observation", "words"),
    [
        ([{"terms": {"dof_pos": {"scales": 1}}}], "Did you mean 'scale'"),
        ([{"terms": {"dof_pos": 1}, "tick_ago": [0]}], "Did you mean 'ticks_ago'"),
        ({"motion_command": {"ahead": list(range(100)), "history": 100}}, "over 50,000 values, the limit"),
    ],
)
def test_a_faulty_observation_is_refused_with_its_cause(g1, tmp_path, observation, words):
    path = saved(tmp_path / "a.yaml", json.dumps({"observation": observation, "gains": {"*": [40, 2]}}))
    with pytest.raises(InputError, match=words):
        Policy(load_spec(path, g1), g1)


@pytest.mark.parametrize("clip", [[5, -5], [np.nan, 5]])
def test_a_clip_that_is_no_range_is_refused(g1, tmp_path, clip):
    with pytest.raises(InputError, match=r"clip of base_ang_vel is not \[least, largest\]"):
        load_spec(write_deploy(tmp_path, {"base_ang_vel": term(clip=clip)}, 3), g1)


@pytest.mark.parametrize("seeds", ROUNDS)
@pytest.mark.parametrize("kind", POLICIES)
def test_a_damaged_policy_gives_finite_targets_or_an_input_error(g1, tmp_path, kind, seeds):
    check_damaged(*POLICIES[kind](tmp_path, g1), seeds)
