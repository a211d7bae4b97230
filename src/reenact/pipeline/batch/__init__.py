"""Many episodes, each a task for a process or a cluster."""
