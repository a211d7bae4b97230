"""What stands round a scene and is only drawn: its floor, room, bench and stands."""

from reenact.render.scenery.scenery import Scenery
