"""Physics, and the rules that end an episode."""

from reenact.sim.batch import Batch
from reenact.sim.physics import Physics
from reenact.sim.simulation import Simulation, Snapshot
from reenact.sim.staging import build_simulation
