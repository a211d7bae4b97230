"""`reenact generate`: many successful episodes from a few, with the objects moved."""
