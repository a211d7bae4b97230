"""OpenGL with no display, no settings and no root."""

from reenact.render.opengl.install import install_opengl
from reenact.render.opengl.probe import describe_context, open_context, probe_opengl
