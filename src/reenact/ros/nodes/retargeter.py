"""Turns each episode into a reference for the robot."""

from reenact.data import Episode
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.retargeting import make_reference
from reenact.pipeline.timing import timed
from reenact.ros.bundles import BundlePublisher, BundleSubscription
from reenact.ros.node import Node
from reenact.settings import ReplayGraphSettings
from reenact.wire import topics
from reenact.wire.displays import encode_diagnostics, encode_paths


def serve(node: Node[ReplayGraphSettings]) -> None:
    settings = node.settings
    episodes, references = BundleSubscription(node, topics.EPISODE, Episode), BundlePublisher(node, topics.REFERENCE)
    paths, diagnostics = node.publisher(topics.REFERENCE_PATHS), node.publisher(topics.DIAGNOSTICS)
    models = ModelCache(settings)
    while True:
        episode, seconds = episodes.next()
        with timed(seconds, "retarget"):
            reference = make_reference(episode, models.robot(episode), settings)
        references.send(reference, seconds)
        paths.send(encode_paths(settings.frame_prefix + "world", reference.paths))
        notes = {f"note {number}": note for number, note in enumerate(reference.notes, 1)}
        summary = f"episode {reference.episode}: {reference.frames} frames, {len(reference.driven)} joints driven"
        diagnostics.send(encode_diagnostics("retargeter", summary, notes))
        del episode, reference
