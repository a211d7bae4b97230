"""LeRobot datasets, v2.0 to v3.0. `store` finds an episode's columns; what they mean is up to a reader such as `joints`."""
