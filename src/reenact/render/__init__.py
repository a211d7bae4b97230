"""Drawing states: a scene's description, the renderers that take it, and the videos that they fill."""

from reenact.render.checks import check_render
from reenact.render.renderer import Picture
from reenact.render.session import RenderSession
