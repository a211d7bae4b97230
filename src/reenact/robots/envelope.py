"""Where a standing G1 can put its right hand."""

import numpy as np

WRIST = "right_wrist_yaw_link"
WRIST_POINT = np.array([0.18, 0.025, 0.0])
"""The point that SONIC's teleop mode steers and `reenact probe` measures, in the wrist's frame."""

ENVELOPES = {
    # From `reenact probe --controller decoupled`.
    "decoupled": np.array([[0.25, -0.30, -0.05], [0.40, -0.15, 0.25]]),
    # As reported for SONIC v1.1 in Isaac Lab.
    "sonic": np.array([[0.30, -0.28, -0.05], [0.42, -0.12, 0.15]]),
}
"""The lower and upper corner of the box, in the pelvis frame, in which the wrist point is tracked to 4 cm."""
