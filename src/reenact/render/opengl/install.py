"""Installing Mesa into the cache."""

from reenact.render.opengl.context import probe_opengl


def install_opengl() -> None:
    probe_opengl()
