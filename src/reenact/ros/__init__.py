"""The ROS 2 graph. Only this package imports ROS, and only within the environment of `runtime`."""
