"""The pins in config/assets.yaml."""

from functools import cache

import msgspec

from reenact.config import Config
from reenact.errors import UnknownNameError
from reenact.paths import config_dir


class Wheel(Config, frozen=True):
    requirement: str
    sha256: tuple[str, ...]
    """One hash for each platform's build."""


class Repository(Config, frozen=True):
    name: str
    """OWNER/NAME."""
    revision: str
    sha256: str | None = None
    """The hash of the `sha256sum` listing of the files, sorted by name. None only where it cannot be known."""


class Asset(Config, frozen=True):
    summary: str
    licence: str
    files: tuple[str, ...]
    """Paths relative to `root`: patterns for a wheel, names for a repository."""
    root: str = ""
    exclude: tuple[str, ...] = ()
    redistributable: bool = True
    wheel: Wheel | None = None
    github: Repository | None = None
    huggingface: Repository | None = None

    @property
    def repository(self) -> Repository:
        repository = self.github or self.huggingface
        assert repository is not None
        return repository

    @property
    def terms(self) -> str:
        return self.licence if self.redistributable else f"{self.licence}. Do not redistribute it"

    @property
    def source(self) -> str:
        if self.wheel:
            return f"PyPI {self.wheel.requirement}"
        return f"{'GitHub' if self.github else 'Hugging Face'} {self.repository.name}@{self.repository.revision[:8]}"


@cache
def catalog() -> dict[str, Asset]:
    return msgspec.yaml.decode((config_dir() / "assets.yaml").read_bytes(), type=dict[str, Asset])


def lookup(name: str) -> Asset:
    if name not in catalog():
        raise UnknownNameError("asset", name, catalog())
    return catalog()[name]
