"""Renderers that draw a USD stage in a process of their own."""
