"""Drawing traces."""
