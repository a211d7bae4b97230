"""What the stages hand to each other. Metres, radians, Z up; a pose is (x, y, z, qw, qx, qy, qz)."""

from reenact.data.command import Action, Actuation, Command, ControllerInfo, GiveUp, Teleport
from reenact.data.episode import Episode
from reenact.data.finding import Finding, FindingKind
from reenact.data.ik import IkResult
from reenact.data.layout import FreeBody, Layout
from reenact.data.outcome import Failure, FailureKind, Outcome
from reenact.data.reference import Reference
from reenact.data.state import State
from reenact.data.units import CONTROL_HZ, DEFAULT_RATES, Array, Rates

__all__ = [
    "CONTROL_HZ",
    "DEFAULT_RATES",
    "Action",
    "Actuation",
    "Array",
    "Command",
    "ControllerInfo",
    "Episode",
    "Failure",
    "FailureKind",
    "Finding",
    "FindingKind",
    "FreeBody",
    "GiveUp",
    "IkResult",
    "Layout",
    "Outcome",
    "Rates",
    "Reference",
    "State",
    "Teleport",
]
