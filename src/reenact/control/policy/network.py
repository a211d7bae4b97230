"""An ONNX network, run so that it gives the same bits in every process."""

import ctypes
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from reenact.control.policy.inputs import Rows
from reenact.data import Array
from reenact.errors import InputError, MissingExtraError, packages_of, pip_install

_CUDA = "CUDAExecutionProvider"
_CUDA_LIBRARIES = ("libcudart", "libcublasLt", "libcublas", "libcurand")


def open_network(path: Path, device: str = "cpu", threads: int = 1) -> Any:
    """Open an ONNX session. Recorded runs use one thread, as the thread count changes the last bits of sums."""
    if not path.is_file():
        raise InputError(f"The policy {path} does not exist. Check the path.")
    files_of(path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.log_severity_level = 4
    provider = _cuda_provider() if device == "cuda" else "CPUExecutionProvider"
    # By default, a GPU multiplies in TF32, which has three decimal digits.
    precision = {"use_tf32": "0"} if provider == _CUDA else {}
    try:
        session = onnxruntime.InferenceSession(path, options, [provider], [precision], enable_fallback=0)
    except Exception as error:  # ONNX Runtime's errors have no common base.
        cause = str(error).rpartition(" : ")[2].strip()
        raise InputError(f"{path} is not a whole ONNX model ({cause}). Export or download it again.") from error
    if provider not in session.get_providers():  # ONNX Runtime falls back to the CPU with only a warning.
        raise InputError("CUDA was asked for, and ONNX Runtime could not start it. Check `nvidia-smi`, or use the CPU.")
    return session


def files_of(path: Path) -> list[Path]:
    """Return the ONNX file and its external weight files."""
    if b"location" not in path.read_bytes():  # The key of external data. This spares importing onnx.
        return [path]
    import onnx
    from google.protobuf.message import DecodeError

    try:
        tensors = onnx.load(path, format="protobuf", load_external_data=False).graph.initializer
    except DecodeError:
        return [path]  # ONNX Runtime then says what is wrong with it.
    names = sorted({entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"})
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{path} names weights outside its folder ({name}). Export it again.")
        if not (path.parent / name).is_file():
            raise InputError(f"{path} keeps its weights in {name}, which is missing. Copy that file beside it.")
    return [path, *(path.parent / name for name in names)]


def _cuda_provider() -> str:
    if _CUDA not in onnxruntime.get_available_providers():
        raise MissingExtraError(
            f"CUDA needs the 'cuda' extra. Run: {pip_install(*packages_of('cuda'))} && "
            f"{pip_install('--force-reinstall', '--no-deps', 'onnxruntime-gpu')}"
        )
    # NVIDIA's wheels are on no loader path. Loaded locally, they stay out of the way of torch's own CUDA.
    for name in _CUDA_LIBRARIES:
        for library in [found for entry in sys.path for found in Path(entry).glob(f"nvidia/cu13/lib/{name}.so.*")][:1]:
            ctypes.CDLL(str(library), mode=ctypes.RTLD_LOCAL)
    return _CUDA


class BoundNetwork:
    """A session with its input and output arrays bound, which saves converting them on each call."""

    def __init__(self, session: Any, name: str, others: dict[str, Any], output: str, example: Any) -> None:
        """`example` is the output for one row."""
        self._session, self._name, self._others, self._output, self._example = session, name, others, output, example
        self._rows: Rows | None = None
        self._is_on_gpu = _CUDA in session.get_providers()

    def __call__(self, rows: Rows) -> Array:
        """Return the outputs (N, outputs) in a new array, as float64 since mixed-type arithmetic is slow."""
        # On a GPU, binding an input copies it there once, so it must be bound anew for each call.
        if rows is not self._rows or self._is_on_gpu:
            self._bind(rows)
        self._session.run_with_iobinding(self._binding)
        return self._result.astype(np.float64)

    def _bind(self, rows: Rows) -> None:
        assert rows.flags.c_contiguous and rows.dtype == np.float32
        shape = self._example.shape if len(rows) == 1 else (len(rows), *self._example.shape[1:])
        result, self._binding = np.empty(shape, self._example.dtype), self._session.io_binding()
        for name, values in (self._others | {self._name: rows}).items():
            self._binding.bind_cpu_input(name, values)
        self._binding.bind_output(self._output, "cpu", 0, result.dtype, shape, result.ctypes.data)
        self._rows, self._result = rows, result.reshape(len(rows), -1)
