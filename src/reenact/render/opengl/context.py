"""Opening an EGL context."""

import moderngl


def open_context() -> moderngl.Context:
    return moderngl.create_context(330, standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1")


def describe_context(context: moderngl.Context) -> str:
    return f"EGL, {context.info['GL_RENDERER']}"


def probe_opengl() -> str:
    return describe_context(open_context())
