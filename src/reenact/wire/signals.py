"""The small JSON messages by which the nodes keep in step."""

from dataclasses import dataclass

from reenact.data import ControllerInfo


@dataclass(frozen=True)
class Playlist:
    episodes: tuple[int, ...]


@dataclass(frozen=True)
class ControllerReady:
    episode: int
    controller: ControllerInfo


@dataclass(frozen=True)
class RendererReady:
    episode: int


@dataclass(frozen=True)
class RecorderStatus:
    episode: int
    flushed: int
    """How many states are in the file."""
    closed: bool = False
    again: bool = False
    """Whether the episode was reset, and starts anew."""

    @property
    def finished(self) -> bool:
        return self.closed and not self.again
