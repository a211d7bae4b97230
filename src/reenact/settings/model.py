"""Settings of what is simulated."""

from dataclasses import dataclass

from reenact.settings.option import Options, option


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Options):
    robot: str = option("g1", "a built-in robot, or a YAML file", path="any", common=True)
    hands: str | None = option(None, "none, dex3, inspire, wuji or a YAML file (default: the episode's)", path="any")
    scene: str | None = option(None, "a built-in scene or a YAML file (default: the episode's or robot's)", path="any")
