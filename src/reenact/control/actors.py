"""The network in a checkpoint, as a function from an observation to an action. No code in the file is run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reenact.control.network import open_network
from reenact.data import Array
from reenact.errors import InputError, MissingExtraError

_NORMALISER_EPS = 1e-2  # RSL-RL's, which its checkpoints do not hold


def _elu(x: Array, alpha: float = 1.0) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "elu": _elu,
    "selu": lambda x: 1.0507009873554805 * _elu(x, 1.6732632423543772),
    "relu": lambda x: np.maximum(x, 0),
    "lrelu": lambda x: np.maximum(x, 0.01 * x),
    "tanh": np.tanh,
    "swish": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}


@dataclass(frozen=True)
class Actor:
    inputs: int
    act: Callable[[Array], Array]


def read_actor(path: Path, activation: str = "elu") -> Actor:
    return _from_rsl_rl(path, activation) if path.suffix == ".pt" else _from_onnx(path)


def _from_onnx(path: Path) -> Actor:
    session = open_network(path)
    first, *others = session.get_inputs()
    if others or first.type != "tensor(float)" or len(first.shape) != 2 or not isinstance(first.shape[1], int):
        raise InputError(f"{path} does not take one float32 observation of the shape (1, N), as a walking policy does.")
    return Actor(first.shape[1], lambda seen: session.run(None, {first.name: seen[None].astype(np.float32)})[0].ravel())


def _from_rsl_rl(path: Path, activation: str) -> Actor:
    weights = _actor_weights(path)
    if any(name.startswith(("rnn.", "memory_a.", "cnns.")) for name in weights):
        raise InputError(f"{path} holds a recurrent or convolutional actor. Only plain MLPs are supported.")
    found = sorted((int(m[2]), m[1]) for name in weights if (m := re.fullmatch(r"(mlp|actor)\.(\d+)\.weight", name)))
    try:
        layers = [(weights[f"{net}.{n}.weight"], weights[f"{net}.{n}.bias"]) for n, net in found]
        prefix = next((p for p in ("obs_normalizer.", "actor_obs_normalizer.") if f"{p}_mean" in weights), None)
        mean = weights[f"{prefix}_mean"].ravel() if prefix else 0.0
        spread = weights[f"{prefix}_std"].ravel() + _NORMALISER_EPS if prefix else 1.0

        def act(observation: Array) -> Array:
            values = ((observation - mean) / spread).astype(np.float32)
            for weight, bias in layers[:-1]:
                values = ACTIVATIONS[activation](weight @ values + bias)
            return np.asarray(layers[-1][0] @ values + layers[-1][1])

        actor = Actor(layers[0][0].shape[1], act)
        act(np.zeros(actor.inputs))
    except (KeyError, IndexError, ValueError) as error:
        raise InputError(f"{path} holds no actor of RSL-RL whose layers fit together. Export it to ONNX.") from error
    return actor


def _actor_weights(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"The policy {path} does not exist. Check the path.")
    try:
        import torch
    except ImportError:
        raise MissingExtraError.of(f"Reading {path}", "train") from None
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        # The keys of RSL-RL 4 and later, then those of earlier versions.
        weights = dict(saved.get("actor_state_dict") or saved.get("model_state_dict") or {})
        weights |= {f"obs_normalizer.{name}": value for name, value in saved.get("obs_norm_state_dict", {}).items()}
        return {name: value.detach().float().numpy() for name, value in weights.items()}
    except Exception as error:  # torch's errors have no common base.
        raise InputError(f"{path} is cut off, or holds more than a checkpoint's weights. Save it again.") from error
