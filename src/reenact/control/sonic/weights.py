"""Finding SONIC's weights."""

from pathlib import Path

from reenact.assets.store import fetch
from reenact.errors import AssetError, InputError
from reenact.settings import SONIC_MODELS

DEFAULT = "v1_1"
CONFIG, ENCODER, DECODER = "observation_config.yaml", "model_encoder.onnx", "model_decoder.onnx"


def weights_folder(policy: str | None) -> Path:
    """Return the folder for `policy`, which is one of `SONIC_MODELS`, a folder, or None for the default."""
    if policy is None or policy in SONIC_MODELS:
        try:
            return fetch(f"sonic-{policy or DEFAULT}")
        except AssetError as error:
            raise InputError(f"{error} Or give a folder of SONIC's weights with --policy.") from error
    folder = Path(policy).expanduser()
    for name in (CONFIG, DECODER):
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Give SONIC's folder, or one of: {', '.join(SONIC_MODELS)}.")
    return folder


def is_sonic(policy: str) -> bool:
    """Return whether `policy` names one of NVIDIA's models, or a folder with any of a model's files."""
    folder = Path(policy).expanduser()
    return policy in SONIC_MODELS or any((folder / name).is_file() for name in (CONFIG, ENCODER, DECODER))
