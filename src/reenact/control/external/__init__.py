"""Controllers in another process, which see the simulation as a real G1; and our own, served the same way."""
