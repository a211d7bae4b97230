"""The low-level DDS interface of the Unitree G1."""
