"""verdict.json: the verdict of an episode that an audit judged again, with other limits or newer checks."""

from pathlib import Path
from typing import Any

import msgspec

from reenact.data import Finding, Outcome
from reenact.errors import DamageError
from reenact.files import write_json
from reenact.wire.text import to_plain

JUDGEMENT = "verdict.json"


class Judgement(msgspec.Struct, frozen=True):
    trace_digest: str
    limits: dict[str, Any]
    """The settings of the checks."""
    verdict: str
    findings: tuple[Finding, ...]
    checks: tuple[str, ...]


def write_judgement(folder: Path, digest: str, outcome: Outcome, limits: dict[str, Any]) -> None:
    judgement = Judgement(digest, limits, outcome.verdict, outcome.findings, outcome.checks)
    write_json(folder / JUDGEMENT, to_plain(judgement))


def read_judgement(folder: Path, digest: str) -> Judgement | None:
    """Return the episode's judgement, or None if it has none. `digest` is the digest of its states."""
    if not (path := folder / JUDGEMENT).exists():
        return None
    remedy = "Delete that file, and the episode has the verdict of its report again."
    try:
        judgement = msgspec.json.decode(path.read_bytes(), type=Judgement)
    except (ValueError, RecursionError) as error:
        raise DamageError(f"{path} is damaged or cut off ({error})", remedy) from error
    if judgement.trace_digest != digest:
        raise DamageError(f"{path} belongs to another trace", remedy)
    return judgement
