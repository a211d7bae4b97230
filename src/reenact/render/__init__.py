"""Rendering states: scene descriptions, renderers and video output."""

from reenact.render.checks import check_render
from reenact.render.renderer import Picture
from reenact.render.session import RenderSession
