"""The path tracer: Mitsuba 3, with Intel's Open Image Denoise."""
