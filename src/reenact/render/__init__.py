"""Drawing states: a scene's description, the renderers that take it, and the videos that they fill."""

from reenact.render.checks import check_render
from reenact.render.filming import Filming
from reenact.render.renderer import Picture, Renderer

__all__ = ["Filming", "Picture", "Renderer", "check_render"]
