"""With checkpoints of WalkGrab's layout and random weights. benchmarks/check_coordex.py compares with its classes."""

import json
from itertools import pairwise

import mujoco
import numpy as np
import pytest

from reenact.errors import InputError
from reenact.pipeline.analysis.verify import verify
from support.clips import write_clip
from support.commands import succeed

pytestmark = pytest.mark.slow

LAYOUT = {
    "body_prior/walkgrab_10k.pt": (450, {"prior_net": (450, 8, 32), "decoder": (466, 8, 29)}),
    "hand_prior/kinematic_wrist_16k.pt": (66, {"prior_net": (66, 8, 24), "decoder": (78, 8, 20)}),
    "locomanip/walkgrab_8k.pt": (
        618,
        {
            "actor.coord_trunk": (102, 8, 8),
            "actor.body_head_backbone": (474, 8, 8),
            "actor.hand_head_backbone": (110, 8, 8),
            "actor.body_residual_linear": (8, 16),
            "actor.hand_residual_linear": (8, 12),
        },
    ),
}


@pytest.fixture
def checkpoints(tmp_path):
    import torch

    torch.manual_seed(0)
    for name, (size, networks) in LAYOUT.items():
        weights = {}
        for prefix, sizes in networks.items():
            weights |= torch.nn.Sequential(*(torch.nn.Linear(*pair) for pair in pairwise(sizes))).state_dict(
                prefix=f"{prefix}."
            )
        (tmp_path / name).parent.mkdir()
        moments = {"_mean": torch.zeros(1, size), "_var": torch.ones(1, size)}
        torch.save({"model_state_dict": weights, "obs_norm_state_dict": moments}, tmp_path / name)
    return tmp_path


def test_random_weights_fail_the_control_and_the_run_says_so(checkpoints):
    options = ["--clips", write_clip(checkpoints), "--episodes", 1, "--no-video", "--out", checkpoints / "run"]
    result = succeed("baseline", "--policy", "coordex", "--checkpoints", checkpoints, *options)
    assert "not yet been run" in result.stderr and "The control failed" in result.stdout
    assert list(json.loads((checkpoints / "run/baseline.json").read_text())["objects"]) == ["control", "1_pick"]
    assert verify(checkpoints / "run/1_pick/episode_0") > 50


def test_it_observes_the_scene_in_the_frames_that_it_was_trained_in(checkpoints):
    from reenact.learn.coordex.networks import WalkGrabNetworks
    from reenact.learn.coordex.trial import WalkGrab

    trial = WalkGrab(WalkGrabNetworks(checkpoints), None)
    trial.reset(0)
    model, data, layout = trial.world.physics.model, trial.world.physics.data, trial.world.header.layout
    first = trial.policy.observe(model, data, layout)
    assert first["cube_pose"] == pytest.approx((1.5, -0.35, 0.045, 1, 0, 0, 1, 0, 0))
    # The cylinder's side, just into the tip of the index finger.
    data.qpos[layout.objects["object"].pose][:3] = data.body("right_finger2_tip_link").xpos + np.array([0, 0.036, 0])
    data.qvel[3:6] = 0, 0, 5
    mujoco.mj_forward(model, data)
    second = trial.policy.observe(model, data, layout)
    assert second["humanoid_prior"][2:15:3] == pytest.approx((0, 0, 0, 0, 5), abs=0.2)
    assert second["fingertip_cube_forces"].reshape(5, 3)[1, 1] < 0


def test_a_checkpoint_that_holds_code_is_refused_unrun(checkpoints):
    import torch

    from reenact.learn.coordex.networks import WalkGrabNetworks

    class Touches:
        def __reduce__(self):
            return open, (str(checkpoints / "ran"), "w")

    torch.save({"model_state_dict": Touches()}, checkpoints / "body_prior/walkgrab_10k.pt")
    with pytest.raises(InputError, match="walkgrab_10k.pt"):
        WalkGrabNetworks(checkpoints)
    assert not (checkpoints / "ran").exists()
