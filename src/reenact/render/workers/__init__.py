"""Renderers that render a USD stage in a separate process."""
