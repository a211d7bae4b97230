"""An ONNX network, run so that it gives the same bits in every process."""

from pathlib import Path
from typing import Any

import onnxruntime

from reenact.errors import InputError


def open_network(path: Path, providers: tuple[str, ...] = ("CPUExecutionProvider",)) -> Any:
    if not path.is_file():
        raise InputError(f"The policy {path} does not exist. Check the path.")
    options = onnxruntime.SessionOptions()
    # How a sum is split among threads changes its last bits.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=list(providers))
    except Exception as error:  # ONNX Runtime's errors have no common base.
        cause = str(error).rpartition(" : ")[2].strip()
        raise InputError(f"{path} is not a whole ONNX model ({cause}). Export or download it again.") from error
