"""The stand-alone renderer: it renders a trace, or a bag that is played onto its topics."""

from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.rendering.job import render
from reenact.progress import Notes, say
from reenact.render import RenderSession, check_render
from reenact.ros.live import LiveCameras
from reenact.ros.node import Node
from reenact.scenes.dressing import dressed
from reenact.settings.graph import RenderGraphSettings
from reenact.trace.folders import episode_folder


def serve(node: Node[RenderGraphSettings]) -> None:
    settings = node.settings
    if settings.trace:
        print(*render(settings), sep="\n")
        return
    check_render(settings.video)
    live = LiveCameras(node)
    say("Waiting for a bag. In this ROS domain, run `reenact play TRACE --wait` or `ros2 bag play TRACE --clock`.")
    header, run = live.next_scene(), output_folder(settings.out)
    folder = episode_folder(run, header.episode)
    check_free(run, [folder])
    scene = header.scene
    if look := settings.importer.scene:
        first = header.first_state()
        scene, notes = dressed(scene, (), first.qpos if first else scene.physics_model().qpos0, look)
        Notes().say(notes)
    with RenderSession(scene, (), settings.video, folder) as session:
        outcome = live.follow(header, session)
        print(*session.finish(failed=outcome.task_failed, provenance={"episode": header.episode}), sep="\n")
