"""Renderers that draw a USD stage in a process of their own."""

from reenact.render.workers.rtx import Isaac, Ovrtx
from reenact.render.workers.worker import Worker
