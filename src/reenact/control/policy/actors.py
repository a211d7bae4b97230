"""The network in a checkpoint, as a function from an observation to an action. No code in the file is run."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reenact.control.policy.inputs import Rows
from reenact.control.policy.network import BoundNetwork, files_of, open_network
from reenact.control.policy.recurrent import RecurrentNetwork, state_outputs
from reenact.control.policy.torchscript import refuse_torchscript
from reenact.data import Array
from reenact.errors import InputError, ReenactError, require
from reenact.files import sha256_of, staged
from reenact.paths import cache_dir

BATCH_TOLERANCE = 1e-4
PROOF_ROWS = 12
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
    outputs: int
    act: Callable[[Rows], Array]
    """Maps (N, inputs + hidden) to (N, outputs + hidden)."""
    weights: dict[str, str]
    """SHA-256 of each of its files, by name."""
    hidden: int = 0
    """The size of a recurrent network's state, which its caller keeps."""


def read_actor(path: Path, activation: str = "elu", *, batched: bool = False) -> Actor:
    """Load an actor from ONNX or an RSL-RL checkpoint. Without `batched`, it may accept only one row."""
    return _from_rsl_rl(path, activation) if path.suffix == ".pt" else _from_onnx(path, batched=batched)


def actor_of(session: Any, path: Path, *, may_recur: bool = False) -> Actor:
    """Return the actor that maps an ONNX session's one observation to its first output."""
    states = state_outputs(session) if may_recur else {}
    # A tracker's `time_step` picks a frame of the clip that it carries. The action does not depend on it.
    observations = [each for each in session.get_inputs() if each.name not in ("time_step", *states)]
    if len(observations) != 1:
        raise InputError(
            f"{path} takes the inputs {', '.join(each.name for each in session.get_inputs())}. Export it with a single "
            "observation group, and with an output for each input of hidden state, such as h_out for h_in."
        )
    [given], result = observations, session.get_outputs()[0]
    if given.type != "tensor(float)" or len(given.shape) != 2 or not isinstance(given.shape[1], int):
        raise InputError(f"{path} does not take one float32 observation of the shape (1, N), as a policy does.")
    others = {each.name: np.zeros((1, 1), np.float32) for each in session.get_inputs() if each.name == "time_step"}
    recurrent = RecurrentNetwork(session, given.name, states, others)
    # Not zeros: a valid network that normalises part of its input would divide by zero.
    row = np.linspace(0.1, 0.2, recurrent.width, dtype=np.float32)
    try:
        actions, *next_state = recurrent.run(row)
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise InputError(f"{path} does not run on one observation ({str(error)[:200]}). Export it again.") from error
    if not np.isfinite(actions).all():
        raise InputError(f"{path} gives actions that are not finite. Its training diverged, or the file is damaged.")
    if (hidden := recurrent.width - given.shape[1]) != sum(each.size for each in next_state):
        raise InputError(f"{path} gives a hidden state of another size than it takes. Export it again.")
    act = recurrent if states else BoundNetwork(session, given.name, others, result.name, actions)
    return Actor(given.shape[1], actions.size, act, {file.name: sha256_of(file) for file in files_of(path)}, hidden)


def _from_onnx(path: Path, *, batched: bool) -> Actor:
    single = actor_of(open_network(path), path, may_recur=True)
    if not batched or single.hidden:
        return single
    return replace(single, act=actor_of(open_network(_for_any_batch(path, single)), path).act)


def checked_difference(one: Actor, many: Actor, rows: Rows) -> float:
    """Return the largest difference between batched and row-by-row outputs. Raise if over `BATCH_TOLERANCE`."""
    name, expected = next(iter(one.weights)), np.concatenate([one.act(row[None]) for row in rows])
    try:
        difference = float(np.abs(many.act(rows) - expected).max())
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise ReenactError(f"{name} has a fixed batch size that reenact cannot rewrite: {error}") from error
    if not difference <= BATCH_TOLERANCE * max(1.0, float(np.abs(expected).max()) / 10):
        raise ReenactError(f"{name} differs by {difference:.2g} when batched, so the rewritten graph is not kept.")
    return difference


def _for_any_batch(path: Path, single: Actor) -> Path:
    """Return a copy of the network for any batch size. It is cached only after its outputs are checked."""
    target = cache_dir() / "rebatched" / f"{'-'.join(digest[:32] for digest in single.weights.values())[:200]}.onnx"
    if not target.exists():
        import onnx

        from reenact.control.policy.rebatch import rebatch

        rows = np.random.default_rng(0).normal(0, 0.3, (PROOF_ROWS, single.inputs)).astype(np.float32)
        with staged(target) as draft:
            onnx.save(rebatch(onnx.load(path)), draft)
            checked_difference(single, actor_of(open_network(draft), path), rows)
    return target


def _from_rsl_rl(path: Path, activation: str) -> Actor:
    saved = read_checkpoint(path)
    try:
        # The keys of RSL-RL 4 and later, then those of earlier versions.
        tensors = dict(saved.get("actor_state_dict") or saved.get("model_state_dict") or {})
        tensors |= {f"obs_normalizer.{name}": value for name, value in saved.get("obs_norm_state_dict", {}).items()}
        weights = {name: value.detach().float().numpy() for name, value in tensors.items()}
        if any(name.startswith(("rnn.", "memory_a.", "cnns.")) for name in weights):
            raise InputError(f"{path} holds a recurrent or convolutional actor. Give its ONNX export.")
        found = sorted((int(m[2]), m[1]) for key in weights if (m := re.fullmatch(r"(mlp|actor)\.(\d+)\.weight", key)))
        layers = [(weights[f"{net}.{n}.weight"], weights[f"{net}.{n}.bias"]) for n, net in found]
        prefix = next((p for p in ("obs_normalizer.", "actor_obs_normalizer.") if f"{p}_mean" in weights), None)
        mean = weights[f"{prefix}_mean"].ravel() if prefix else 0.0
        spread = weights[f"{prefix}_std"].ravel() + _NORMALISER_EPS if prefix else 1.0

        def act(observation: Rows) -> Array:
            values = ((observation - mean) / spread).astype(np.float32)
            for weight, bias in layers[:-1]:
                values = ACTIVATIONS[activation](values @ weight.T + bias)
            return np.asarray(values @ layers[-1][0].T + layers[-1][1], np.float64)

        inputs = layers[0][0].shape[1]
        actor = Actor(inputs, act(np.zeros((1, inputs), np.float32)).shape[1], act, {path.name: sha256_of(path)})
    except (LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path} holds no actor of RSL-RL whose layers fit together. Export it to ONNX.") from error
    return actor


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Load a PyTorch checkpoint, allowing only tensors and plain values."""
    if not path.is_file():
        raise InputError(f"The checkpoint {path} does not exist. Check the path.")
    refuse_torchscript(path)
    require(f"Reading {path}", "train", "torch")
    import torch

    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # Pickle, zip and torch raise a dozen types between them.
        raise InputError(
            f"{path} is cut off, is a Git LFS pointer, or holds more than tensors and plain values "
            f"({type(error).__name__}). Copy it again, or save only its state dicts."
        ) from error
