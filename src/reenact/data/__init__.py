"""What the stages hand to each other. Metres, radians, Z up; a pose is (x, y, z, qw, qx, qy, qz)."""

from reenact.data.command import Action, Actuation, Command, ControllerInfo, GiveUp, Teleport
from reenact.data.episode import Episode
from reenact.data.finding import Finding, FindingKind
from reenact.data.layout import FreeBody, Layout
from reenact.data.outcome import Outcome
from reenact.data.reference import Reference
from reenact.data.state import State
from reenact.data.units import CONTROL_HZ, PHYSICS_HZ, STEPS_PER_FRAME, Array

__all__ = [
    "CONTROL_HZ",
    "PHYSICS_HZ",
    "STEPS_PER_FRAME",
    "Action",
    "Actuation",
    "Array",
    "Command",
    "ControllerInfo",
    "Episode",
    "Finding",
    "FindingKind",
    "FreeBody",
    "GiveUp",
    "Layout",
    "Outcome",
    "Reference",
    "State",
    "Teleport",
]
