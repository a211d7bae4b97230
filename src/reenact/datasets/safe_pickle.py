"""Unpickling plain containers and arrays, and nothing else.

NumPy's own constructors are not called either: with an object dtype they take raw bytes for pointers. Stand-ins keep
what the file says, and the array is built from that afterwards.
"""

import io
import pickle
import pickletools
import re
from collections import OrderedDict
from typing import Any

import numpy as np

from reenact.datasets.limits import check_size
from reenact.errors import InputError

_MAX_HASH_COST = 1_000_000
_FILLS = ("APPEND", "APPENDS", "SETITEM", "SETITEMS", "ADDITEMS", "BUILD")


class _Dtype:
    def __init__(self, code: str, *flags: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _Array:
    def __init__(self, data: Any = b"", dtype: Any = None, shape: Any = (), order: Any = "C") -> None:
        self.data, self.dtype, self.shape, self.order = data, dtype, shape, order

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.dtype, fortran, self.data = state[-4:]
        self.order = "F" if fortran else "C"

    def build(self) -> np.ndarray:
        if not re.fullmatch(r"[fiubUS]\d{1,4}", self.dtype.code):
            raise ValueError("its elements are not plain numbers or text")
        dtype = np.dtype(self.dtype.code).newbyteorder(self.dtype.byte_order)
        data = self.data.encode("latin1") if isinstance(self.data, str) else self.data
        return np.frombuffer(data, dtype).reshape(self.shape, order=self.order)


class _Unpickler(pickle.Unpickler):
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
        raise _ForbiddenError(f"{module}.{name}"[:100])


class _ForbiddenError(Exception):
    pass


def unpickle(content: bytes, source: str) -> Any:
    """Arrays within the result are made by `to_array`."""
    try:
        _check_opcodes(content)
        return _Unpickler(io.BytesIO(content), encoding="latin1").load()
    except _ForbiddenError as error:
        raise InputError(
            f"{source} asks for {error}, which is not loaded: it could run code. "
            "Save the motion with pickle.dump, as a dict of NumPy arrays."
        ) from None
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(
            f"{source} is cut off, or is not a plain pickle ({error}). Copy or export it again."
        ) from error


def to_array(value: Any, source: str, key: str) -> np.ndarray:
    """From an unpickled array, a number, a list, or a list of lists."""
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
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: {key} is not an array ({error}). Save it as a NumPy array.") from error


def _scalar(value: Any) -> Any:
    value = value.build().item() if isinstance(value, _Array) else value
    if not isinstance(value, int | float) and not (isinstance(value, str) and len(value) < 256):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value


def _check_opcodes(content: bytes) -> None:
    """Walk the file without building anything, and refuse what would hang or crash the unpickler."""
    # In place of each object, what hashing it would cost. Nested tuples can take for ever, or overflow the stack.
    stack: list[int] = []
    marks: list[int] = []
    memo: dict[Any, int] = {}
    for opcode, argument, _ in pickletools.genops(content):
        name, taken = opcode.name, opcode.stack_before
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith(("PUT", "MEMOIZE")):
            # The unpickler allocates its memo up to the highest number used.
            if isinstance(argument, int) and argument > len(content):
                raise ValueError("a reference is out of range")
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name in ("DUP", "POP"):
            raise ValueError(f"plain data needs no {name}")
        else:
            marked = pickletools.markobject in taken
            first = marks.pop() - taken.index(pickletools.markobject) if marked else len(stack) - len(taken)
            # Adding to a container leaves the container, and adding nothing is allowed on a tuple too.
            cost = stack[first] if name in _FILLS else 100 + sum(stack[first:]) if name.startswith("TUPLE") else 1
            if cost > _MAX_HASH_COST:
                raise ValueError("its tuples are too large or nested too deeply")
            stack[first:] = [cost] * len(opcode.stack_after)
