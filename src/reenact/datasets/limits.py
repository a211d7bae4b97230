"""How large a dataset may be, and what any file must be before it is parsed."""

import stat
from pathlib import Path

from reenact.errors import InputError

MAX_FRAMES = 2_000_000
MAX_COLUMNS = 1_000
MAX_VALUES = 100_000_000
MAX_SECONDS = 6 * 3600
MAX_FILE_BYTES = 2 << 30
MAX_METADATA_BYTES = 256 << 20
ANY_BYTES = 1 << 63
"""No size limit, for a file that is read only in parts, such as one that also holds images."""


class DamagedFileError(InputError):
    """A file is missing, empty or cut off. A dataset of many files can do without it."""


def check_size(source: str, frames: int, columns: int = 1, most_columns: int = MAX_COLUMNS) -> None:
    for count, limit, what in (
        (frames, MAX_FRAMES, "frames"),
        (columns, most_columns, "columns"),
        (frames * columns, MAX_VALUES, "values"),
    ):
        if count > limit:
            raise InputError(f"{source} has more than {limit:,} {what}, the limit for one episode. Split it.")


def check_file(path: Path, source: str, max_bytes: int = MAX_FILE_BYTES, remedy: str = "Copy it again.") -> None:
    """Refuse a path that is missing, empty, too large, not a regular file, or a Git LFS pointer."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{source} is not a plain file. Give the path of one.")
        with path.open("rb") as file:
            start = file.read(64)
    except FileNotFoundError:
        raise DamagedFileError(f"{source}: no such file. {remedy}") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path and its permissions.") from error
    if not start:
        raise DamagedFileError(f"{source} is empty. {remedy}")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{source} is a Git LFS pointer, not the data. Run `git lfs pull` in its repository.")
    if status.st_size > max_bytes:
        raise InputError(
            f"{source} is larger than {max_bytes >> 20:,} MiB, the limit for such a file. Check the path, or split it."
        )
