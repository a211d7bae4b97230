"""Finding SONIC's weights."""

import contextlib
import time
from pathlib import Path

from reenact.assets.store import fetch, folder_of
from reenact.errors import AssetError, InputError

VERSIONS = ("v1_1", "release", "low_latency")
CONFIG, ENCODER, DECODER = "observation_config.yaml", "model_encoder.onnx", "model_decoder.onnx"
_RETRY_SECONDS = 3600


def weights_folder(policy: str | None) -> Path:
    """`policy` is one of `VERSIONS` or a folder; None is the first."""
    if policy is None or policy in VERSIONS:
        try:
            return fetch(f"sonic-{policy or VERSIONS[0]}")
        except AssetError as error:
            raise InputError(f"{error} Or give a folder of SONIC's weights with --policy.") from error
    folder = Path(policy).expanduser()
    for name in (CONFIG, DECODER):
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Give SONIC's folder, or one of: {', '.join(VERSIONS)}.")
    return folder


def is_to_be_had() -> bool:
    """Fetches the default weights if it can. A failure is remembered for an hour, so offline runs start at once."""
    folder = folder_of(f"sonic-{VERSIONS[0]}")
    failed = folder.with_name(f".{folder.name}.failed")
    with contextlib.suppress(OSError):
        if not folder.is_dir() and time.time() - failed.stat().st_mtime < _RETRY_SECONDS:
            return False
    try:
        weights_folder(None)
    except InputError:
        with contextlib.suppress(OSError):
            failed.touch()
        return False
    return True
