import mujoco
import numpy as np
import pytest

import reenact
from reenact.errors import InputError
from support.commands import report_of

HOME = reenact.load_robot("g1").home


class Holds:
    """It keeps what it sees, and asks for a step of the left elbow at the tenth tick."""

    def reset(self, reference, state):
        self.seen = []

    def step(self, state):
        self.seen.append(state.joint_pos)
        position = HOME + 0.5 * (state.tick >= 10) * (np.arange(29) == 18)
        return reenact.Command(position=position, kp=np.full(29, 300.0), kd=np.full(29, 5.0))


def held(out, controller=None, seconds=0.5, **settings):
    joints = reenact.load_robot("g1").joint_names
    episode = reenact.Episode(time=np.array([0, seconds]), joint_names=joints, joint_pos=np.tile(HOME, (2, 1)))
    [folder] = reenact.replay(episode, controller=controller or Holds(), out=out, **settings)
    assert reenact.verify(folder) == report_of(folder)["frames"]
    return reenact.Trace(folder)


def test_latency_delays_a_command_by_its_size(tmp_path):
    plain, late = (held(tmp_path / str(n), perturb=each).arrays() for n, each in enumerate((None, "latency=0.06")))
    assert [int((np.abs(each.joint_vel[:, 18]) > 1).argmax()) for each in (plain, late)] == [11, 14]
    assert [int((each.effort[:, 18] > 10).argmax()) for each in (plain, late)] == [10, 13]


def test_noise_reaches_the_controller_and_not_the_trace(tmp_path):
    trace = held(tmp_path / "a", controller := Holds(), perturb="noise=0.02")
    assert np.std(controller.seen - trace.arrays().joint_pos[:-1]) == pytest.approx(0.02, rel=0.1)
    assert np.array_equal(trace.arrays().qpos, held(tmp_path / "b").arrays().qpos)


def test_a_push_gives_the_robot_the_momentum_of_its_size(tmp_path):
    (scene := tmp_path / "ice.yaml").write_text(
        "floor_friction: 0.001\nsuccess: {max_drop_m: null, max_tilt_deg: null}"
    )
    trace = held(tmp_path / "a", seconds=1.7, perturb="push=0.7", scene=scene)
    model, arrays = trace.header.physics_model(), trace.arrays()
    data = mujoco.MjData(model)
    data.qpos, data.qvel = arrays.qpos[-1], arrays.qvel[-1]
    mujoco.mj_forward(model, data)
    mujoco.mj_subtreeVel(model, data)
    assert np.linalg.norm(data.subtree_linvel[1, :2]) == pytest.approx(0.7, abs=0.05)


def test_draws_depend_on_the_seed_alone_and_keep_to_their_sizes(tmp_path, g1):
    asked = [("mass=0.3,friction", 0), ("friction,mass=0.3,noise", 0), ("mass=0.3,friction", 1)]
    headers = [held(tmp_path / str(n), perturb=text, seed=seed).header for n, (text, seed) in enumerate(asked)]
    models = [header.physics_model() for header in headers]
    assert np.array_equal(models[0].body_mass, models[1].body_mass)
    assert not np.array_equal(models[0].body_mass, models[2].body_mass)
    shares = models[0].body_mass[1:7] / g1.model.body_mass[1:7]
    assert 0.05 < np.abs(shares - 1).max() <= 0.3
    assert 0.5 <= models[0].geom_friction[0, 0] / headers[0].scene.physics_model().geom_friction[0, 0] <= 0.75


def test_a_standing_robots_feet_carry_its_weight(tmp_path, g1):
    arrays = held(tmp_path).arrays()
    feet = [arrays.body_names.index(f"{side}_ankle_roll_link") for side in ("left", "right")]
    assert arrays.contact_force[15:, feet, 2].sum(axis=1).mean() == pytest.approx(
        9.81 * g1.model.body_mass.sum(), rel=0.05
    )
    assert np.flatnonzero(arrays.in_contact[-1]).tolist() == feet
    assert np.array_equal(arrays.body_pos[:, 0], arrays.root_pose[:, :3])
    assert np.array_equal(arrays.reference_joint_pos[-1], HOME)


@pytest.mark.parametrize(
    ("text", "message"),
    [("shove", "Valid: none, push"), ("push=-1", "0 to 10"), ("mass,mass", "once"), ("noise=a", "size")],
)
def test_a_wrong_perturbation_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        held(tmp_path, perturb=text)
