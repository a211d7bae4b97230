"""One process each: a stage, wrapped in topics."""
