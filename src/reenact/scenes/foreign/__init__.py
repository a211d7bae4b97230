"""Scenes that other simulators made."""
