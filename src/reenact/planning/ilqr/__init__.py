"""Trajectory optimisation through MuJoCo's contacts, with no policy: the search of `--controller planner`."""
