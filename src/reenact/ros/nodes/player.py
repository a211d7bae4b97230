"""Reads the dataset, and sends each episode once the one before it is recorded."""

from reenact.pipeline.replay.plan import plan_run
from reenact.pipeline.timing import timed
from reenact.ros.bundles import BundlePublisher
from reenact.ros.node import Node
from reenact.ros.recorded_cameras import RecordedCameras
from reenact.settings import ReplayGraphSettings
from reenact.wire import topics
from reenact.wire.text import decode_json, encode_json
from reenact.wire.topics import Playlist, RecorderStatus


def serve(node: Node[ReplayGraphSettings]) -> None:
    playlist, episodes = node.publisher(topics.PLAYLIST), BundlePublisher(node, topics.EPISODE)
    statuses = node.subscription(topics.RECORDER_STATUS)
    plan, cameras = plan_run(node.settings), RecordedCameras(node)
    playlist.send(encode_json(Playlist(tuple(plan.episodes))))
    for index in plan.episodes:
        seconds: dict[str, float] = {}
        with timed(seconds, "load"):
            episode = plan.load(index)
        cameras.show(index, episode.origin)
        episodes.send(episode, seconds)
        del episode
        while not decode_json(statuses.next(), RecorderStatus).finished:
            pass
    node.idle()
