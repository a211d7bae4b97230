"""Renders each episode of a run, either live or from its closed trace."""

import time
from pathlib import Path

from reenact.errors import InputError
from reenact.pipeline.output import output_folder
from reenact.pipeline.rendering.episode import finish_session, render_episode
from reenact.pipeline.replay.ik_files import require_reachable
from reenact.render import RenderSession
from reenact.ros.live import LiveCameras, References
from reenact.ros.node import Node, Subscription
from reenact.settings import RenderSettings, ReplayGraphSettings
from reenact.trace import Trace, add_render_seconds, episode_folder, summarise
from reenact.wire import topics
from reenact.wire.text import decode_json
from reenact.wire.topics import Playlist, RecorderStatus


def serve(node: Node[ReplayGraphSettings]) -> None:
    settings = node.settings
    if not settings.out:
        raise InputError("The renderer reads the recorder's folder. Give both nodes the same parameter `out`.")
    # The renderer may lag by whole episodes, so it keeps every status message.
    playlist, statuses = node.subscription(topics.PLAYLIST), node.subscription(topics.RECORDER_STATUS, keep_all=True)
    live = (LiveCameras(node), References(node)) if settings.render == "live" else None
    folders = [episode_folder(output_folder(settings.out), n) for n in decode_json(playlist.next(), Playlist).episodes]
    for folder in folders:
        if live:
            while not _draw_live(*live, statuses, settings.video, folder):
                pass
        else:
            while _next_closed(statuses).again:
                pass
            render_episode(folder, settings.video)
        print(summarise(folder))
    require_reachable(folders if settings.retarget.strict_ik else ())


def _draw_live(
    live: LiveCameras, references: References, statuses: Subscription, settings: RenderSettings, folder: Path
) -> bool:
    """Render one attempt at an episode, and return False if it was reset."""
    header, began = live.next_scene(), time.perf_counter()
    with RenderSession(
        header.scene, (), settings, folder, reference=references.of(header.episode), first=header.first_state()
    ) as session:
        live.follow(header, session)
        if _next_closed(statuses).again:
            return False
        finish_session(session, Trace(folder))
    add_render_seconds(folder, time.perf_counter() - began)
    return True


def _next_closed(statuses: Subscription) -> RecorderStatus:
    return next(status for message in statuses if (status := decode_json(message, RecorderStatus)).closed)
