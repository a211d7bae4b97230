"""Jobs that join the stages in one process."""
