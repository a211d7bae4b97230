"""Rotations and poses as arrays: quaternions wxyz, a pose (x, y, z, qw, qx, qy, qz), any leading axes."""
