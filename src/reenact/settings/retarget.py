"""Settings of the retargeter."""

from dataclasses import dataclass

from reenact.settings.option import Options, option


@dataclass(frozen=True, kw_only=True)
class RetargetSettings(Options):
    robot: str = option("g1", "a built-in robot, or a YAML file")
