"""The errors that reach users. Each message says what is wrong, where, and what to do."""

import difflib
import errno
import io
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

INTERRUPTED = 130
COPY_AGAIN = "Copy the run again, or repeat the episode with --resume."
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""The errors of a full disk, a used-up quota and a limit on a file's size."""


class ReenactError(Exception):
    """The run broke, or a check that was asked for failed."""

    exit_status = 1


class InputError(ReenactError):
    """Bad input or usage. It is a subclass of `ReenactError`."""

    exit_status = 2


class UnknownNameError(InputError):
    """A name that is not among the valid ones, which the message lists."""

    def __init__(self, kind: str, name: str, valid: Iterable[str], *, where: str = "", remedy: str = "") -> None:
        by_lower = {option.lower(): option for option in valid}
        nearest = difflib.get_close_matches(name.lower(), by_lower, n=1)
        parts = [f"{where}: unknown {kind} {name!r}." if where else f"Unknown {kind} {name!r}."]
        parts += [f"Did you mean {by_lower[match]!r}?" for match in nearest]
        parts += [f"Valid: {', '.join(by_lower.values()) or 'none'}.", remedy]
        super().__init__(" ".join(parts).strip())

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        # Pickle cannot call this constructor, so another process gets a plain InputError with the same message.
        return InputError, (str(self),)


class DamageError(InputError):
    """A stored result has been corrupted or truncated."""

    def __init__(self, problem: str, remedy: str = COPY_AGAIN) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}"


class WrongControllerError(InputError):
    """The controller does not fit the run. `otherwise` replaces `remedy` in commands that have no --controller."""

    def __init__(self, problem: str, remedy: str, otherwise: str = "Leave it out.") -> None:
        super().__init__(problem, remedy, otherwise)
        self.problem, self.remedy, self.otherwise = problem, remedy, otherwise

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


class MissingExtraError(InputError):
    """An optional package is not installed."""


class AssetError(ReenactError):
    """A pinned third-party file could not be fetched."""


def require(feature: str, extra: str, *modules: str) -> None:
    """Raise MissingExtraError unless the `modules` that `feature` needs are installed. None is imported."""
    if not all(map(find_spec, modules)):
        raise MissingExtraError(f"{feature} needs the {extra!r} extra. Run: {pip_install(*packages_of(extra))}")


def packages_of(extra: str) -> list[str]:
    """Return an extra's requirements. Installing them by name leaves reenact's own installation untouched."""
    from importlib.metadata import requires

    entries = (entry.partition(";") for entry in requires("reenact") or ())
    return [package.strip() for package, _, marker in entries if f'extra == "{extra}"' in marker.replace("'", '"')]


def pip_install(*arguments: str) -> str:
    """Return the pip command that installs into the running interpreter."""
    return shlex.join([sys.executable, "-m", "pip", "install", *arguments])


def exit_status_of(job: Callable[[], int | None]) -> int:
    """Run a process's main job and return its exit status. Expected errors print one message and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # For file names that are not UTF-8, and for ASCII terminals.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return job() or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return 1
    except ReenactError as error:
        print(f"Error: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        remedy = " Make room on that disk, or write to another one." * (error.errno in NO_ROOM)
        print(f"Error: {where}{error.strerror or error}.{remedy}", file=sys.stderr)
        return 1


@contextmanager
def parsing(source: str, kind: str) -> Iterator[None]:
    """Turn any exception in the block into an InputError saying that `source` is not a valid `kind`."""
    try:
        yield
    except Exception as error:  # zipfile, the decompressors and NumPy's header parser raise a dozen types.
        raise InputError(f"{source} is cut off, or is not {kind} ({error}). Copy or export it again.") from error
