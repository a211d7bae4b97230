"""OpenGL with no display, no settings and no root."""

from reenact.render.opengl.context import describe_context
from reenact.render.opengl.install import install_opengl
from reenact.render.opengl.probe import open_context, probe_opengl
