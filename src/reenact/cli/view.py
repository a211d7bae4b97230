"""The commands that show a trace: in the browser, or on ROS topics."""

import os

from reenact.cli.verb import verb
from reenact.settings import PlaySettings, ViewSettings


@verb(
    "view",
    "show a trace, a dataset or a training run in the browser, or drive a robot",
    "view runs/picks --port 8081",
    "view runs/sonic --beside runs/tracker",
    "view --drive --robot t1",
    "view --checkpoint model_900.pt --layout walk.yaml --live logs/live.json",
    positional="trace",
    needs_positional=False,
    common="host port episode robot scene beside controller policy drive checkpoint layout live out rendered",
    leave_out=["dataset"],
)
def _view(settings: ViewSettings) -> None:
    if settings.cmd_vel or settings.attaches:
        from reenact.ros.runtime import exec_node

        exec_node("viewer", settings, own_domain=settings.cmd_vel)
    # More threads would only spin beside the run that is being watched.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from reenact.viewer.app import serve

    serve(settings)


@verb(
    "play",
    "publish a trace on ROS topics, with simulated time",
    "play runs/picks/episode_0",
    positional="trace",
)
def _play(settings: PlaySettings) -> None:
    from reenact.ros.runtime import exec_node

    exec_node("bag_player", settings, own_domain=True)
