"""Publishes a trace as physics did, for machines without `ros2 bag play`."""

from reenact.assets.blobs import blob_dir, intern, locate
from reenact.pipeline.timing import Pacer
from reenact.progress import progress_bar, say
from reenact.ros.bundles import BundlePublisher
from reenact.ros.node import Node
from reenact.ros.recorded_cameras import RecordedCameras
from reenact.ros.state_publisher import StatePublisher
from reenact.settings import PlaySettings
from reenact.trace import Trace
from reenact.wire import topics
from reenact.wire.displays import encode_paths
from reenact.wire.exchange import encode_state
from reenact.wire.text import encode_json


def serve(node: Node[PlaySettings]) -> None:
    trace = Trace(node.settings.trace)
    header, contents = trace.header, trace.contents
    scenes, states, results = node.publisher(topics.SCENE), node.publisher(topics.STATE), node.publisher(topics.RESULT)
    # Subscribers look for meshes in the cache, so copy those of the run folder there.
    for name in header.scene.files:
        intern(locate(name, trace.asset_folders, header.scene.withheld.get(name)))
    display = StatePublisher(node)
    display.show_scene(header, header.scene.physics_model(), blob_dir())
    scenes.send(encode_json(header))
    if reference := trace.reference():
        RecordedCameras(node).show(header.episode, reference.origin)
        BundlePublisher(node, topics.REFERENCE).send(reference, {})
        node.publisher(topics.REFERENCE_PATHS).send(encode_paths(node.settings.frame_prefix + "world", reference.paths))
    if node.settings.wait:
        say("Waiting for the renderer.")
        node.subscription(topics.RENDERER_READY).next()

    pacer = Pacer(node.settings.rate)
    with progress_bar("play", contents.states, "tick") as bar:
        for state in trace.states():
            pacer.wait_for(state.time)
            states.send(encode_state(state))
            display.show(state)
            bar.update()
    results.send(encode_json(trace.stored_outcome))
    for publisher in (scenes, states, results):
        publisher.wait_until_received()
