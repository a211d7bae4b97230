import numpy as np
import pytest

from reenact.data import Actuation, Command, ControllerInfo, Teleport
from reenact.errors import InputError
from reenact.pipeline.replay.verdict import checked_outcome
from reenact.settings import CheckSettings
from reenact.sim import build_simulation
from support.models import pendulum, resting

WEIGHT_TORQUE = 2 * 9.81 * 0.5


def simulate(robot, act, seconds=3, scene="floor", **info):
    simulation = build_simulation(robot, resting(robot, seconds), ControllerInfo(name="test", **info), str(scene))
    while not simulation.outcome:
        simulation.advance(act(simulation.state))
    return simulation


def servo(position=0.0, kp=200.0, kd=10.0, **more):
    parts = {"position": position, "kp": kp, "kd": kd} | more
    return lambda _: Command(**{name: np.array([value]) for name, value in parts.items()})


def test_a_servo_sags_until_its_spring_bears_the_weight(tmp_path):
    [angle] = simulate(pendulum(tmp_path), servo()).state.joint_pos
    assert 200 * angle == pytest.approx(WEIGHT_TORQUE * np.cos(angle), rel=1e-6)


@pytest.mark.parametrize("lift", [{"torque": -WEIGHT_TORQUE}, {"velocity": -WEIGHT_TORQUE / 10}])
def test_feed_forward_removes_the_sag(tmp_path, lift):
    assert simulate(pendulum(tmp_path), servo(**lift)).state.joint_pos == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("actuation", "limit", "armature"),
    [
        ({}, 30, 0),
        ({"effort_limit": {"swing": 4}, "armature": {"swing": 0.5}}, 4, 0.5),
        ({"effort_limit": {"swing": 45}}, 30, 0),
        ({"effort_limit": {"swing": 0}}, 30, 0),
    ],
)
def test_a_controller_may_weaken_the_models_motor_but_not_strengthen_it(tmp_path, actuation, limit, armature):
    state = simulate(pendulum(tmp_path), servo(-100, kd=0), 0.04, actuation=Actuation(**actuation)).state
    inertia = 2 * 0.5**2 + 0.4 * 2 * 0.05**2 + armature
    assert state.joint_vel == pytest.approx((WEIGHT_TORQUE - limit) / inertia * 0.02, rel=1e-3)


def test_a_lasting_joint_error_is_a_departure_with_its_time(tmp_path):
    simulation = simulate(
        robot := pendulum(tmp_path), lambda s: Teleport(np.array([0.7 * (s.tick >= 50)]), np.zeros(1))
    )
    assert simulation.outcome.failure.startswith("left the reference at 1.50 s")
    outcome = checked_outcome(simulation, robot, resting(robot, 2), CheckSettings())
    assert outcome.report["tracking"]["joint_error_mean_rad"] == pytest.approx(0.7 * 25 / 76)
    assert [(each.kind, each.value, each.worst_time) for each in outcome.findings] == [("failure", 0.7, 1.5)]


@pytest.mark.parametrize(
    "bad", [servo(np.nan), servo(1, kp=np.inf), lambda _: Teleport(np.array([np.nan]), np.zeros(1))]
)
def test_a_blow_up_ends_the_episode_at_the_last_good_state(tmp_path, monkeypatch, bad):
    monkeypatch.chdir(tmp_path)
    simulation = simulate(pendulum(tmp_path), lambda state: (bad if state.tick == 10 else servo())(state))
    assert simulation.outcome.failure.startswith("numerical blow-up after 0.20 s")
    assert simulation.outcome.ticks == 11 and np.isfinite(simulation.state.qpos).all()
    assert not (tmp_path / "MUJOCO_LOG.TXT").exists()


def test_a_limp_robot_falls(g1):
    limp = Command(position=np.zeros(29), kp=np.zeros(29), kd=np.ones(29))
    simulation = simulate(g1, lambda _: limp, tracked=())
    assert simulation.outcome.failure.startswith("fell at 0.")


def test_drift_fails_only_where_the_scene_limits_it(g1, tmp_path):
    (tmp_path / "strict.yaml").write_text("success: {max_drift_m: 1.05e-1}\n")

    def slide(state):
        return Teleport(state.qpos + 0.01 * np.eye(36)[0], state.qvel)

    assert simulate(g1, slide, 1).outcome.success
    assert "at 0.22 s: the base is 0.11 m away" in simulate(g1, slide, 1, tmp_path / "strict.yaml").outcome.failure


def test_a_command_of_the_wrong_size_is_refused(g1):
    with pytest.raises(InputError, match=r"position has the shape \(1,\).*\(29,\)"):
        simulate(g1, servo())
