"""Whole-body retargeting: a person's or another humanoid's motion on a robot."""
