"""The path tracer: Mitsuba 3, with Intel's Open Image Denoise."""

from reenact.render.studio.studio import Studio
