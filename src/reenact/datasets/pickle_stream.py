"""A pickle's bytes, handed to the unpickler only once they have been checked."""

import io
import pickletools
from collections import deque
from collections.abc import Iterator
from typing import Any

_MAX_HASH_COST = 1_000_000
_FILLS = ("APPEND", "APPENDS", "SETITEM", "SETITEMS", "ADDITEMS", "BUILD")


class CheckedStream:
    """The check keeps just ahead of the unpickler, because joblib puts raw bytes between the opcodes."""

    def __init__(self, content: bytes) -> None:
        self._file, self._ahead = io.BytesIO(content), io.BytesIO(content)
        self._opcodes = _checked_opcodes(self._ahead, len(content))

    def read(self, size: int = -1) -> bytes:
        return self._checked(self._file.read(size))

    def readline(self) -> bytes:
        return self._checked(self._file.readline())

    def raw(self, size: int) -> bytes:
        """Read raw bytes that are not opcodes."""
        is_in_step, data = self._ahead.tell() == self._file.tell(), self._file.read(size)
        if not is_in_step or len(data) != size:
            raise ValueError("an array is not whole")
        self._ahead.seek(self._file.tell())
        return data

    def inner_pickle(self) -> bytes:
        """Read a whole pickle that lies between two opcodes of this one. It is not checked yet."""
        start = self._file.tell()
        deque(pickletools.genops(self._file), maxlen=0)
        size = self._file.tell() - start
        self._file.seek(start)
        return self.raw(size)

    def _checked(self, data: bytes) -> bytes:
        while self._ahead.tell() < self._file.tell():
            next(self._opcodes)
        return data


def _checked_opcodes(file: io.BytesIO, size: int) -> Iterator[None]:
    """Walk the file without building anything, and refuse what would hang or crash the unpickler."""
    # The stack holds the cost of hashing each object. Nested tuples can take forever to hash, or overflow the stack.
    stack: list[int] = []
    marks: list[int] = []
    memo: dict[Any, int] = {}
    for opcode, argument, _ in pickletools.genops(file):
        name, taken = opcode.name, opcode.stack_before
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith(("PUT", "MEMOIZE")):
            # The unpickler allocates its memo up to the highest number used.
            if isinstance(argument, int) and argument > size:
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
        yield
