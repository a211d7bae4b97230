"""The fast renderer: a small OpenGL pipeline made for machines with no GPU."""
