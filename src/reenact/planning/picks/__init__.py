"""Transferring one arm's picks and placements to any arm, with the objects anywhere."""
