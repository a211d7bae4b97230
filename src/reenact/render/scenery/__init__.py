"""Visual-only surroundings of a scene: its floor, room, bench and stands."""

from reenact.render.scenery.scenery import Scenery
