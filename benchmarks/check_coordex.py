"""Our WalkGrab networks against CoordEx's own classes, with random weights.

    python benchmarks/check_coordex.py PATH/TO/coordex

It imports that checkout, with stand-ins for Isaac Lab. It needs the `train` extra.
"""

import importlib
import re
import sys
import tempfile
import types
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import rsl_rl.modules
import torch
from harness import show

from reenact.learn.coordex.networks import FILES, TERMS, WalkGrabNetworks
from reenact.learn.coordex.policy import WalkGrabPolicy
from reenact.robots import load_robot


def upstream(checkout: Path, name: str) -> Any:
    for part in (
        "",
        "sim",
        "actuators",
        "assets",
        "assets.articulation",
        "envs.mdp",
        "managers",
        "utils",
        "utils.math",
    ):
        sys.modules.setdefault(f"isaaclab.{part}".rstrip("."), MagicMock())
    sys.modules.setdefault("isaaclab.managers.action_manager", MagicMock(ActionTerm=object))
    sys.modules["isaaclab.envs.mdp"].JointPositionActionCfg = sys.modules["isaaclab.managers"].ManagerTermBase = object
    sys.modules["isaaclab.actuators"].ImplicitActuatorCfg = types.SimpleNamespace
    sys.modules["isaaclab.assets.articulation"].ArticulationCfg.side_effect = types.SimpleNamespace
    # Bare packages, as their own __init__ files register Isaac Lab tasks.
    for package in ("coordex", "coordex.tasks", "coordex.tasks.locomanip", "coordex.tasks.locomanip.mdp"):
        module = sys.modules.setdefault(package, types.ModuleType(package))
        module.__path__ = [str(checkout / "source/coordex" / package.replace(".", "/"))]
    return importlib.import_module(f"coordex.{name}")


def save(path: Path, network: torch.nn.Module, observed: int) -> torch.nn.Module:
    normaliser = rsl_rl.modules.EmpiricalNormalization(observed)
    normaliser.update(torch.randn(64, observed) * torch.rand(observed) + torch.randn(observed))
    path.parent.mkdir(parents=True)
    torch.save({"model_state_dict": network.state_dict(), "obs_norm_state_dict": normaliser.state_dict()}, path)
    return normaliser.eval()


def their_prior(actions: Any, path: Path, config: Any, joints: int, mode: str) -> Any:
    sizes = {key: getattr(config, key) for key in dir(config) if key.endswith("hidden_dims") or key == "latent_dim"}
    size = config.proprio_dim
    network = actions.StudentTeacherVAE(size, size, joints, activation="elu", init_noise_std=0.05, **sizes)
    save(path, network, size + 40)
    options = {"device": torch.device("cpu"), "use_obs_norm": True, "obs_norm_mode": mode}
    return actions._PriorPolicy(str(path), policy_cfg=config, action_dim=joints, **options)


def check_networks(checkout: Path, folder: Path) -> WalkGrabNetworks:
    actions, size = upstream(checkout, "tasks.locomanip.mdp.actions"), sum(TERMS.values())
    body = their_prior(actions, folder / FILES["body"], actions._BODY_PRIOR_CFG_NO_BASE_LIN_VEL, 29, "rsl_rl")
    hand = their_prior(actions, folder / FILES["hand"], actions._WUJI_HAND_KINEMATIC_WRIST_CFG, 20, "simple")
    policy = upstream(checkout, "policies.actor_critic_coord_residual").ActorCriticCoordResidual(
        size, size, 28, actor_obs_term_names=list(TERMS), actor_obs_term_dims=list(TERMS.values())
    )
    normalise, ours, worst = save(folder / FILES["policy"], policy, size), WalkGrabNetworks(folder), 0.0
    for _ in range(100):
        terms = {name: torch.randn(1, width) for name, width in TERMS.items()}
        of_body, of_hand = terms["humanoid_prior"], terms["right_hand_prior"]
        terms |= {"body_prior_mean": body.prior_mean(of_body), "hand_prior_mean": hand.prior_mean(of_hand)}
        latent = policy.act_inference(normalise(torch.cat([*terms.values()], dim=1))).detach()
        theirs = latent, body.infer_with_delta(of_body, latent[:, :16]), hand.infer_with_delta(of_hand, latent[:, 16:])
        mine = ours({name: value[0].numpy() for name, value in terms.items()})
        worst = max(worst, np.abs(torch.cat(theirs, dim=1).numpy() - np.concatenate(mine)).max())
    show("residual and actions, largest difference", f"{worst:.1e}", "1e-5", worst < 1e-5)
    return ours


def check_joints(checkout: Path, networks: WalkGrabNetworks) -> None:
    robot = load_robot("g1", "wuji")
    policy, order = WalkGrabPolicy(robot, networks), upstream(checkout, "tasks.locomanip.constants").MODE12_JOINT_ORDER
    scales = upstream(checkout, "robots.g1_wuji").G1_WUJI_ACTION_SCALE
    theirs = [next(scale for pattern, scale in scales.items() if re.fullmatch(pattern, name)) for name in order]
    same = [robot.joint_names[joint] for joint in policy._body] == order and np.allclose(policy._scale, theirs)
    show("joint order and action scales", "equal" if same else "differ", "equal", same)


if __name__ == "__main__":
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        check_joints(Path(sys.argv[1]), check_networks(Path(sys.argv[1]), Path(scratch)))
