"""Holding an object between two hands, for a whole body under the planner."""
