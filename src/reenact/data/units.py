"""The array type and the rates that every stage shares."""

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]

PHYSICS_HZ = 200
CONTROL_HZ = 50
STEPS_PER_FRAME = PHYSICS_HZ // CONTROL_HZ
