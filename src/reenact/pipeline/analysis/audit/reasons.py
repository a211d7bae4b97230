"""Findings in the audit's words, beside its own reasons for an episode that gave no run."""

from dataclasses import dataclass

from reenact.data import Finding, FindingKind


@dataclass(frozen=True)
class Reason:
    name: str
    """As the `reasons` column has it."""
    text: str
    ranges: tuple[tuple[float, float], ...] = ()
    advisory: bool = False
    """It is shown, and the episode can still pass."""

    @classmethod
    def of(cls, finding: Finding, *, advisory: bool = False, suffix: str = "") -> "Reason":
        name = "collisions" if finding.kind == FindingKind.COLLISION else finding.kind.replace("_", " ")
        return cls(name, finding.details + suffix, finding.ranges, advisory)

    def __str__(self) -> str:
        return f"{'note, ' * self.advisory}{self.name}: {self.text}"
