"""Rendering traces."""
