"""Physics, and the judging of an episode."""

from reenact.sim.physics import Physics
from reenact.sim.simulation import Simulation

__all__ = ["Physics", "Simulation"]
