"""A description and its frames as an OpenUSD stage."""

from reenact.render.usd.stage import ROOT_LAYER, StageWriter

__all__ = ["ROOT_LAYER", "StageWriter"]
