"""Human motion: from a file's own rig to a `Skeleton`."""
