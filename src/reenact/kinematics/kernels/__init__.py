"""The inner loops of IK, compiled by Numba. They use scalar loops, which both compile and run fastest at this size."""
