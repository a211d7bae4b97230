"""Scripts run by another Python (3.10 or later), which has numpy but need not have reenact."""
