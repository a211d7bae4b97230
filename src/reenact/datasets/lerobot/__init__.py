"""LeRobot datasets, v2.0 to v3.0. `store` finds an episode's columns, and a reader such as `joints` interprets them."""
