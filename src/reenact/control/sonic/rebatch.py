"""SONIC's networks for any number of robots."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import onnx

from reenact.control.policy.actors import PROOF_ROWS, checked_difference
from reenact.control.policy.rebatch import rebatch
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.weights import DECODER, ENCODER
from reenact.files import staged
from reenact.paths import cache_dir


def batched_folder(folder: Path) -> Path:
    """Return a copy of the model folder for any batch size. It is cached only after its outputs are checked."""
    single = SonicModel(folder)
    key = hashlib.sha256("".join(single.weights.values()).encode()).hexdigest()[:16]
    target = cache_dir() / "sonic-batched" / key
    if target.is_dir():
        return target
    with staged(target) as draft:
        draft.mkdir()
        shutil.copy(single.config_path, draft)
        for path in filter(Path.exists, (folder / ENCODER, folder / DECODER)):
            onnx.save(rebatch(onnx.load(path)), draft / path.name)
        largest_difference(single, SonicModel(draft))
    return target


def largest_difference(single: SonicModel, batched: SonicModel) -> float:
    """Return the largest difference between batched and row-by-row outputs, on random rows in mixed modes."""
    rng, largest = np.random.default_rng(0), 0.0
    for one, many in ((single.encoder, batched.encoder), (single.decoder, batched.decoder)):
        if one and many:
            rows = rng.normal(0, 0.3, (PROOF_ROWS, one.inputs)).astype(np.float32)
            for entry in (entry for entry in single.encoder_entries if entry.is_mode and one is single.encoder):
                rows[:, entry.place] = 0
                rows[:, entry.place.start] = np.resize([mode.mode_id for mode in single.modes.values()], PROOF_ROWS)
            largest = max(largest, checked_difference(one, many, rows))
    return largest
