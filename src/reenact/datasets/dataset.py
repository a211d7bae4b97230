"""What a reader of one format provides."""

from collections.abc import Sequence
from typing import Any, Protocol

from reenact.data import Episode
from reenact.datasets.limits import check_file
from reenact.datasets.location import Location
from reenact.files import sha256_of
from reenact.settings import DatasetSettings


class Dataset(Protocol):
    """Made as `Reader(location, settings)`, which should be cheap."""

    @property
    def episodes(self) -> Sequence[int]:
        """The episodes' numbers, ascending. There may be gaps."""

    def read(self, index: int) -> Episode:
        """One of `episodes`, unchecked. It may stop at the first frame at or after `settings.duration`."""


class Describes(Protocol):
    def describe(self) -> dict[str, Any]:
        """An optional hook of a reader. It gives at least `frames`, and spares `reenact info` reading every episode."""


class MotionFile:
    """Base of the formats in which a file is one episode."""

    episodes = (0,)

    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        check_file(location.path, location.name)
        self.source = location.name
        self.path = location.path
        self.settings = settings

    def inputs(self) -> dict[str, str]:
        return {self.path.name: sha256_of(self.path)}
