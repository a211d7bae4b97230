"""Draws each episode of a run: from its trace once that is closed, or live."""

import time
from pathlib import Path

from reenact.pipeline.render import finish_filming, render_episode
from reenact.render import Filming
from reenact.ros.live import LiveCameras, References
from reenact.ros.node import Inbox, Node, run_node
from reenact.settings import ReplayGraphSettings
from reenact.trace import Trace
from reenact.trace.folders import episode_folder
from reenact.trace.report import add_render_seconds, summarise
from reenact.wire import topics
from reenact.wire.signals import Playlist, RecorderStatus
from reenact.wire.text import decode_json


def serve(node: Node[ReplayGraphSettings]) -> None:
    settings = node.settings
    # It falls behind by whole episodes, so no status may be dropped.
    playlist, statuses = node.inbox(topics.PLAYLIST), node.inbox(topics.RECORDER_STATUS, keep_all=True)
    live = (LiveCameras(node), References(node)) if settings.render == "live" else None
    for episode in decode_json(playlist.next(), Playlist).episodes:
        folder = episode_folder(Path(settings.out or ""), episode)
        if live:
            while not _film_live(*live, statuses, settings, folder):
                pass
        else:
            while _next_closed(statuses).again:
                pass
            render_episode(folder, settings)
        print(summarise(folder))


def _film_live(
    live: LiveCameras, references: References, statuses: Inbox, settings: ReplayGraphSettings, folder: Path
) -> bool:
    """False if the episode was reset."""
    header, began = live.next_scene(), time.perf_counter()
    with Filming(header.scene, (), settings, folder, reference=references.of(header.episode)) as filming:
        live.follow(header, filming)
        if _next_closed(statuses).again:
            return False
        finish_filming(filming, Trace(folder))
    add_render_seconds(folder, time.perf_counter() - began)
    return True


def _next_closed(statuses: Inbox) -> RecorderStatus:
    return next(status for message in statuses if (status := decode_json(message, RecorderStatus)).closed)


if __name__ == "__main__":
    run_node("renderer", ReplayGraphSettings, serve)
