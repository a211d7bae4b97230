"""Reading PyTorch checkpoints without running code from them."""

from pathlib import Path
from typing import Any

import torch

from reenact.errors import InputError


def read_checkpoint(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"The checkpoint {path} does not exist. Check the path.")
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # Pickle, zip and torch raise a dozen types between them.
        raise InputError(
            f"{path} is cut off, is a Git LFS pointer, or holds more than tensors and plain values "
            f"({type(error).__name__}). Copy it again, or save only its state dicts."
        ) from error
