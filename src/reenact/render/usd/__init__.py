"""A description and its frames as an OpenUSD stage."""

from reenact.render.usd.stage import StageWriter
