"""Unpickling plain containers and the arrays of NumPy, joblib and torch, and nothing else.

NumPy's own constructors are not called either: with an object dtype they take raw bytes for pointers. Stand-ins keep
what the file says, and the array is built from that afterwards.
"""

import math
import pickle
import re
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from reenact.datasets.limits import MAX_COLUMNS, MAX_VALUES, check_size
from reenact.datasets.pickle_stream import CheckedStream
from reenact.errors import InputError

_TORCH_TYPES = {"DoubleStorage": "<f8", "FloatStorage": "<f4", "HalfStorage": "<f2", "BoolStorage": "?"}
_TORCH_TYPES |= {"LongStorage": "<i8", "IntStorage": "<i4", "ShortStorage": "<i2", "ByteStorage": "u1"}


class _Dtype:
    def __init__(self, code: str, *flags: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]

    @property
    def holds_objects(self) -> bool:
        return self.code in ("O4", "O8")

    def plain(self) -> np.dtype:
        if not re.fullmatch(r"[fiubUS]\d{1,4}", self.code):
            raise ValueError("its elements are not plain numbers or text")
        return np.dtype(self.code).newbyteorder(self.byte_order)  # type: ignore[arg-type]


class _Array:
    def __init__(self, data: Any = b"", dtype: Any = None, shape: Any = (), order: Any = "C") -> None:
        self.data, self.dtype, self.shape, self.order = data, dtype, shape, order

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.dtype, fortran, self.data = state[-4:]
        self.order = "F" if fortran else "C"

    def build(self) -> np.ndarray:
        if self.dtype.holds_objects:
            # GMR saves None for the names that it does not know.
            return np.empty(0, str) if self.data == [None] else _texts(self.data).reshape(self.shape)
        data = self.data.encode("latin1") if isinstance(self.data, str) else self.data
        return np.frombuffer(data, self.dtype.plain()).reshape(self.shape, order=self.order)


class _JoblibArray(_Array):
    """An array whose bytes follow it in the file."""

    stream: CheckedStream

    def __setstate__(self, state: Any) -> None:
        self.shape, self.dtype, self.order = state["shape"], state["dtype"], state["order"]
        if self.dtype.holds_objects:  # joblib then writes a whole pickle of the array.
            self.data = _Unpickler(self.stream.inner_pickle(), None).load().data
            return
        size = _count(self.shape) * self.dtype.plain().itemsize
        if state.get("numpy_array_alignment_bytes") is not None:
            self.stream.raw(self.stream.raw(1)[0])
        self.data = self.stream.raw(size)


class _Tensor(_Array):
    def __init__(
        self, storage: tuple[str, Callable[[], bytes]], offset: int, shape: Any, strides: Any, *_: Any
    ) -> None:
        self.storage, self.offset, self.shape, self.strides = storage, offset, shape, strides

    def build(self) -> np.ndarray:
        code, read = self.storage
        size = np.dtype(code).itemsize
        _count(self.shape)
        # NumPy refuses strides that leave the buffer.
        return np.ndarray(self.shape, code, read(), self.offset * size, [stride * size for stride in self.strides])


def _texts(items: Any) -> np.ndarray:
    """Convert the elements of an object array, which must all be strings."""
    if isinstance(items, list) and len(items) <= MAX_COLUMNS:
        items = [_scalar(item) for item in items]
        if all(isinstance(item, str) for item in items):
            return np.array(items, str)
    raise ValueError("its elements are Python objects, and not a list of names")


def _count(shape: Any) -> int:
    if len(shape) > 8 or not all(isinstance(length, int) and 0 <= length <= MAX_VALUES for length in shape):
        raise ValueError("its shape is not valid")
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(f"it has more than {MAX_VALUES:,} values")
    return math.prod(shape)


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, storage: Callable[[str], bytes] | None) -> None:
        self._stream, self._storage = CheckedStream(content), storage
        super().__init__(self._stream, encoding="latin1")

    def persistent_load(self, key: Any) -> tuple[str, Callable[[], bytes]]:
        if not (storage := self._storage) or key[1] not in _TORCH_TYPES.values():
            raise ValueError("it is in the format of torch before 1.6")
        return key[1], lambda: storage(key[2])

    def find_class(self, module: str, name: str) -> Any:
        # New functions each time, because a pickle can set attributes on whatever it is given.
        match module.replace("numpy._core", "numpy.core"), name:
            case ("numpy", "ndarray") | ("numpy.core.multiarray", "_reconstruct"):
                return lambda *arguments: _Array()
            case "numpy", "dtype":
                return lambda *arguments: _Dtype(*arguments)
            case "numpy.core.numeric", "_frombuffer":
                return lambda *arguments: _Array(*arguments)
            case "numpy.core.multiarray", "scalar":
                return lambda dtype, data: _Array(data, dtype)
            case "_codecs", "encode":
                return lambda text, encoding: str.encode(text, "latin1")
            case "collections", "OrderedDict":
                return lambda: OrderedDict()
            case "joblib.numpy_pickle", "NumpyArrayWrapper":
                return type(name, (_JoblibArray,), {"stream": self._stream})
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *arguments: _Tensor(*arguments)
            case "torch", _ if name in _TORCH_TYPES:
                return _TORCH_TYPES[name]
            case _, "StateConversion":  # An enum of ProtoMotions, whose value is text.
                return lambda value: value
        raise _ForbiddenError(f"{module}.{name}"[:100])


class _ForbiddenError(Exception):
    pass


def unpickle(content: bytes, source: str, storage: Callable[[str], bytes] | None = None) -> Any:
    """Unpickle plain data, whose arrays `to_array` then builds. `storage` reads a torch file's tensors by key."""
    try:
        return _Unpickler(content, storage).load()
    except _ForbiddenError as error:
        raise InputError(
            f"{source} asks for {error}, which is not loaded: it could run code. "
            "Save the motion as a dict of NumPy arrays, or of tensors with torch.save."
        ) from None
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(
            f"{source} is cut off, or is not a plain pickle ({error}). Copy or export it again."
        ) from error


def to_array(value: Any, source: str, key: str) -> np.ndarray:
    """Return an array from an unpickled array, a number, a list, or a list of lists."""
    try:
        if isinstance(value, _Array):
            return value.build()
        if not isinstance(value, list | tuple):
            return np.array(_scalar(value))
        rows = [row for row in value if isinstance(row, list | tuple)]
        # Sized first: a few bytes of pickle can repeat one list without end.
        check_size(source, len(value), max(map(len, rows), default=1))
        return np.array(
            [[_scalar(each) for each in row] for row in value] if rows else [_scalar(each) for each in value]
        )
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{source}: {key} is not an array ({error}). Save it as a plain NumPy array.") from error


def _scalar(value: Any) -> Any:
    value = value.build().item() if isinstance(value, _Array) else value
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    if not isinstance(value, int | float) and not (isinstance(value, str) and len(value) < 256):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value
