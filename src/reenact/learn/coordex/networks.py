"""WalkGrab's three networks, rebuilt from the tensors in their checkpoints.

A frozen prior each for the body and the hand gives a latent mean. The policy adds a residual to both, and each prior's
decoder turns its sum into joint actions.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from reenact.control.policy.actors import read_checkpoint
from reenact.data import Array
from reenact.errors import InputError
from reenact.files import sha256_of

FILES = {
    "policy": "locomanip/walkgrab_8k.pt",
    "body": "body_prior/walkgrab_10k.pt",
    "hand": "hand_prior/kinematic_wrist_16k.pt",
}
TERMS = {
    "stage": 1,
    "projected_gravity": 3,
    "humanoid_prior": 450,
    "right_hand_prior": 66,
    "last_latent": 28,
    "fingertip_cube_forces": 15,
    "cube_pose": 9,
    "source_table_pose": 9,
    "cube_pose_in_hand": 9,
    "body_prior_mean": 16,
    "hand_prior_mean": 12,
}
"""The policy's observation, in order."""
_CONTEXT = (
    *("stage", "projected_gravity", "last_latent", "cube_pose", "source_table_pose", "cube_pose_in_hand"),
    *("fingertip_cube_forces", "body_prior_mean", "hand_prior_mean"),
)
_HEADS = {
    "body": ("humanoid_prior", "body_prior_mean"),
    "hand": ("right_hand_prior", "hand_prior_mean", "cube_pose_in_hand", "fingertip_cube_forces"),
}
_EPSILON = 0.01


class _Perceptron:
    def __init__(self, layers: list[tuple[Array, Array]]) -> None:
        self._layers, self.outputs = layers, len(layers[-1][1])

    def __call__(self, *parts: Array) -> Array:
        x = np.concatenate(parts)
        for weight, bias in self._layers[:-1]:
            x = weight @ x + bias
            x = np.where(x > 0, x, np.expm1(np.minimum(x, 0)))
        return self._layers[-1][0] @ x + self._layers[-1][1]


class _Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path, self._saved = path, read_checkpoint(path)
        self._weights: Mapping[str, Any] = self._saved.get("model_state_dict", self._saved)

    def network(self, name: str, inputs: int, outputs: int | None = None) -> _Perceptron:
        found = [key for key in self._weights if f".{name}." in f".{key}" and key.endswith(".weight")]
        layers = [
            tuple(self._weights[key[:-6] + part].double().numpy() for part in ("weight", "bias")) for key in found
        ]
        if not layers or layers[0][0].shape[1] != inputs or outputs not in (None, len(layers[-1][1])):
            raise InputError(f"{self._path} has no {name} of WalkGrab's size. Give the file that CoordEx released.")
        return _Perceptron(layers)

    def moments(self, size: int) -> tuple[Array, Array]:
        """Return the observation's mean and variance: the last `size` values, as a prior stores its teacher's first."""
        state = self._saved.get("obs_norm_state_dict", {})
        if not all(key in state and state[key].numel() >= size for key in ("_mean", "_var")):
            raise InputError(f"{self._path} has no obs_norm_state_dict of {size} values. Give CoordEx's released file.")
        mean, variance = (state[key].double().numpy().ravel()[-size:] for key in ("_mean", "_var"))
        return mean, variance


class _Prior:
    def __init__(self, path: Path, observed: int, latent: int, joints: int, *, epsilon_in_root: bool) -> None:
        file = _Checkpoint(path)
        self._latent, (self._mean, variance) = latent, file.moments(observed)
        self._spread = np.sqrt(variance + _EPSILON) if epsilon_in_root else np.sqrt(variance) + _EPSILON
        self._prior = file.network("prior_net", observed, 2 * latent)
        self._decoder = file.network("decoder", observed + latent, joints)

    def mean(self, observation: Array) -> Array:
        return self._prior((observation - self._mean) / self._spread)[: self._latent]

    def decode(self, observation: Array, latent: Array) -> Array:
        return self._decoder((observation - self._mean) / self._spread, latent)


class WalkGrabNetworks:
    def __init__(self, folder: Path) -> None:
        # Upstream scales the two priors' inputs by different formulas.
        self._body = _Prior(folder / FILES["body"], 450, 16, 29, epsilon_in_root=False)
        self._hand = _Prior(folder / FILES["hand"], 66, 12, 20, epsilon_in_root=True)
        file = _Checkpoint(folder / FILES["policy"])
        self._mean, variance = file.moments(sum(TERMS.values()))
        self._spread = np.sqrt(variance) + _EPSILON
        self._trunk = file.network("coord_trunk", sum(TERMS[name] for name in _CONTEXT))
        self._heads = {}
        for part, names in _HEADS.items():
            head = file.network(f"{part}_head_backbone", self._trunk.outputs + sum(TERMS[name] for name in names))
            self._heads[part] = head, file.network(f"{part}_residual_linear", head.outputs, TERMS[f"{part}_prior_mean"])
        self.weights = {Path(name).name: sha256_of(folder / name) for name in FILES.values()}

    def __call__(self, terms: Mapping[str, Array]) -> tuple[Array, Array, Array]:
        """Return the latent residual (28), the body's action (29) and the hand's (20).

        `terms` omits the priors' means.
        """
        body, hand = terms["humanoid_prior"], terms["right_hand_prior"]
        terms = {**terms, "body_prior_mean": self._body.mean(body), "hand_prior_mean": self._hand.mean(hand)}
        scaled = (np.concatenate([terms[name] for name in TERMS]) - self._mean) / self._spread
        seen = dict(zip(TERMS, np.split(scaled, np.cumsum([*TERMS.values()])[:-1]), strict=True))
        shared = self._trunk(*(seen[name] for name in _CONTEXT))
        for_body, for_hand = (
            np.tanh(last(head(shared, *(seen[name] for name in _HEADS[part]))))
            for part, (head, last) in self._heads.items()
        )
        return (
            np.concatenate([for_body, for_hand]),
            self._body.decode(body, terms["body_prior_mean"] + for_body),
            self._hand.decode(hand, terms["hand_prior_mean"] + for_hand),
        )
