"""The JSON on `/sim/scene`: all that is needed to understand, draw and repeat the states that follow."""

from dataclasses import dataclass, field
from typing import Any

from reenact.data import ControllerInfo, Layout
from reenact.errors import InputError
from reenact.scenes import Scene
from reenact.wire.text import decode_json

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Header:
    format: int = FORMAT
    source: str = "sim"
    """`sim`, `hardware` or `imported`. Only `sim` can be verified."""
    episode: int
    task: str = ""
    robot: str
    controller: ControllerInfo
    layout: Layout
    scene: Scene
    initial_state: tuple[float, ...] = ()
    """MuJoCo's mjSTATE_INTEGRATION."""
    versions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    """SHA-256 of every file that the run read."""
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Version:
    format: int


def decode_header(data: bytes) -> Header:
    if (version := decode_json(data, _Version).format) > FORMAT:
        raise InputError(f"The trace has format {version}, and this reenact reads up to {FORMAT}. Upgrade reenact.")
    return decode_json(data, Header)
