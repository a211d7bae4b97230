"""Replay robot demonstrations in MuJoCo, record exactly what happened, and render it."""

__version__ = "0.1.0"
