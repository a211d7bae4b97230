import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from reenact.control.legs import LegPolicy
from reenact.errors import InputError
from reenact.learn import SONIC_MANIP, TABLE_OBJECT
from reenact.learn.evaluate import evaluate
from reenact.learn.lift import Lift
from reenact.learn.scripted import ScriptedGrasp
from reenact.pipeline.analysis.verify import verify
from reenact.trace import Trace
from support.clips import write_can
from support.sonic import write_sonic


def play(env, seed, steps=10):
    actions = np.random.default_rng(1).uniform(-1, 1, (steps, *env.action_space.shape))
    return np.array([env.reset(seed=seed)[0], *(env.step(action)[0] for action in actions)])


def test_importing_registers_both_and_needs_no_torch():
    code = "import sys, gymnasium, reenact.learn as l, reenact.learn.envs; gymnasium.spec(l.SONIC_MANIP); "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", [SONIC_MANIP, TABLE_OBJECT])
def test_the_checker_passes_and_a_seed_fixes_an_episode_that_saves_as_a_trace(name, tmp_path):
    env = gymnasium.make(name, controller="decoupled").unwrapped
    check_env(env)
    first, other, again = play(env, 3), play(env, 4), play(env, 3)
    assert first.tobytes() == again.tobytes() != other.tobytes()
    folder = env.save_trace(tmp_path)
    assert verify(folder) == 21
    last = list(Trace(folder).states())[-1]
    assert last.qpos.tobytes() == env.task.worlds.qpos[0].tobytes() and last.time == pytest.approx(10 / 25)


def test_the_vector_form_gives_the_same_bits_on_any_threads_and_resets_on_the_next_step():
    one, two = (gymnasium.make_vec(SONIC_MANIP, 3, threads=threads, seconds=0.2) for threads in (1, 2))
    episodes = play(one, 5, 6)
    assert episodes.tobytes() == play(two, 5, 6).tobytes()
    assert one.task.steps.tolist() == [0, 0, 0]
    assert episodes[6, :, :3] == pytest.approx(episodes[0, :, :3])
    single = gymnasium.make(SONIC_MANIP)
    assert single.reset(seed=7)[0] == pytest.approx(episodes[0, 2])
    for action in np.random.default_rng(1).uniform(-1, 1, (5, 3, 4)):
        observation = single.step(action[2])[0]
    assert observation == pytest.approx(episodes[5, 2], abs=1e-4)


def test_the_batched_legs_act_as_the_single_walker_does(g1):
    singles, batch, random = (
        [LegPolicy(g1, None), LegPolicy(g1, None)],
        LegPolicy(g1, None, 2),
        np.random.default_rng(0),
    )
    for _ in range(3):
        qpos = np.c_[np.tile([0, 0, 1, np.cos(0.1), np.sin(0.1), 0, 0], (2, 1)), random.normal(0, 0.1, (2, 29))]
        qvel, velocity = random.normal(0, 1, (2, 35)), np.array([[0, 0, 0], [0.5, 0, 0]])
        alone = [legs.step(qpos[[row]], qvel[[row]], velocity[[row]])[0] for row, legs in enumerate(singles)]
        assert batch.step(qpos, qvel, velocity) == pytest.approx(np.array(alone), abs=1e-5)


def test_the_scripted_grasp_lifts_the_can_by_contact_alone():
    task = Lift(20)
    rates = evaluate(task, ScriptedGrasp(task), 0)
    assert task.worlds.model.neq == 0 and not task.worlds.model.body_gravcomp.any()
    assert (task.worlds.qpos[:, task.worlds.layout.objects["object"].qpos + 2] > 0.78 + 0.05).sum() >= 18
    assert rates["balance"] == 1 and rates["reach"] >= 0.9 and rates["lift"] >= 0.9


def test_an_untouched_object_earns_no_lift(tmp_path):
    task = Lift(2, object=write_can(tmp_path), seconds=1)
    rates = evaluate(task, lambda _: np.tile([-1, -1, 1, -1], (2, 1)), 0)
    assert rates["lift_height_m"] < 0.0005 and rates["contact"] == rates["lift"] == 0 and rates["return"] < 0.3


def test_a_wild_action_is_held_to_the_envelope_and_the_wrist_turns_if_asked():
    env = gymnasium.make(SONIC_MANIP, orientation=True).unwrapped
    env.reset(seed=0)
    for _ in range(40):
        observation = env.step(np.array([50, -50, 50, -1, 0, 0, -0.5]))[0]
    assert observation[:3] == pytest.approx((0.40, -0.30, 0.25), abs=0.04)
    assert np.arctan2(observation[5], observation[3]) == pytest.approx(-0.3, abs=0.1)
    with pytest.raises(InputError, match="finite"):
        env.step(np.full(7, np.nan))


def test_sonic_drives_a_batch_as_it_drives_one(tmp_path):
    write_sonic(tmp_path / "sonic")
    many, one = (Lift(count, controller="sonic", policy=str(tmp_path / "sonic")) for count in (2, 1))
    for _ in range(3):
        many.step([[0, 0, 0, 0], [1, 1, 1, 0]])
        one.step([[1, 1, 1, 0]])
    body = np.s_[:29]
    assert many.worlds.qpos[1, body] == pytest.approx(one.worlds.qpos[0, body], abs=1e-5)
    assert not np.array_equal(many.worlds.qpos[0, body], many.worlds.qpos[1, body])


@pytest.mark.parametrize("options", [{"controller": "tracker"}, {"hands": "none"}, {"seconds": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        gymnasium.make(SONIC_MANIP, **options)
