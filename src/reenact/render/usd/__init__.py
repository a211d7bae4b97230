"""A description and its frames as an OpenUSD stage."""
