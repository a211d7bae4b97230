"""One process each: a stage, wrapped in topics. Each module has a function `serve`, which is given the node."""
