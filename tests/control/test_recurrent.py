"""Networks with a hidden state. Expected actions are the recurrence of `write_recurrent`, worked out in NumPy."""

import numpy as np
import pytest

import reenact
from reenact.control.policy import Policy
from reenact.control.policy.formats import load_spec
from support.commands import report_of
from support.policies import matrix, write_recurrent
from support.states import moving

LSTM, GRU, NEXT = (("h_in", "h_out"), ("c_in", "c_out")), (("h_in", "h_out"),), (("memory", "next_memory"),)
SPEC = """observation: {motion_joint_pos: 1, dof_pos_absolute: 1}
action_offset: reference
action_scale: 1
gains: {"*": [200, 5]}
"""


def written(folder, states=LSTM):
    (folder / "a.yaml").write_text(SPEC)
    return write_recurrent(folder / "a.onnx", 58, states)


def step(policy, state):
    count = len(policy.inputs.action)
    return policy.track(np.tile(state.qpos, (count, 1)), np.tile(state.qvel, (count, 1)), np.full(count, state.tick))


@pytest.mark.parametrize("names", [LSTM, GRU, NEXT])
def test_the_state_is_carried_from_tick_to_tick_and_each_episode_starts_from_zeros(g1, tmp_path, names):
    policy, (reference, states) = Policy(load_spec(written(tmp_path, names), g1), g1), moving(g1, 0)
    policy.follow([reference])
    for _ in range(2):
        policy.reset()
        hidden, decay = np.zeros((len(names), 29)), 1 / (2 + np.arange(len(names)))[:, None]
        for state in states[:4]:
            wanted = reference.joint_pos[state.tick]
            hidden = hidden * decay + np.r_[wanted, state.joint_pos] @ matrix(58)
            np.testing.assert_allclose(step(policy, state)[0], wanted + hidden.sum(axis=0), atol=1e-6)


def test_a_batch_that_recalls_one_robots_memory_goes_on_with_its_bits_and_resets_robots_singly(g1, tmp_path):
    spec, (reference, states) = load_spec(written(tmp_path), g1), moving(g1, 0)
    one, fresh, batch = Policy(spec, g1), Policy(spec, g1), Policy(spec, g1, 3)
    for policy in (one, fresh, batch):
        policy.follow([reference])
    for state in states[:3]:
        step(one, state)
    batch.recall(one.memory()[0])
    batch.reset(np.array([1]))
    remembering, forgetting = step(one, states[3]), step(fresh, states[3])
    assert not np.allclose(remembering, forgetting)
    assert step(batch, states[3]).tobytes() == np.vstack([remembering, forgetting, remembering]).tobytes()


def test_a_recurrent_tracker_is_refined_and_the_run_verifies(tmp_path):
    given = {"policy": written(tmp_path), "duration": 0.6}
    [plain] = reenact.replay("sample:box_lift", **given, out=tmp_path / "plain")
    [refined] = reenact.replay("sample:box_lift", **given, refine="quick", out=tmp_path / "refined")
    errors = [report_of(each)["tracking"]["mpjpe_global_mm"] for each in (refined, plain)]
    assert errors[0] < errors[1] and reenact.verify(refined) == report_of(refined)["frames"]
