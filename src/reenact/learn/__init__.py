"""Gymnasium environments, and training in them."""
