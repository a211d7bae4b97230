"""The search for commands with which a demonstration succeeds, on private copies of its simulation.

A `Cost` is a list of named terms. An `ActionSpace` says what is varied, and an `Optimiser` improves it over one
horizon. The `Planner` advances that horizon, and goes back from a failure. None of them names a robot.
"""
