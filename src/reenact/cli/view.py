"""The verb that serves the browser viewer."""

import os
from argparse import Namespace

from reenact.cli.flags import Verbs, add_settings, add_verb, settings_from
from reenact.cli.graph import exec_node
from reenact.progress import say
from reenact.settings.view import ViewSettings


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs,
        "view",
        _view,
        "look at a trace, a dataset or a training run in the browser, or drive a robot",
        "view runs/picks --port 8081",
        "view runs/sonic --beside runs/tracker",
        "view --drive --robot t1",
        "view --checkpoint model_900.pt --layout walk.yaml --live logs/live.json",
    )
    parser.add_argument(
        "trace",
        nargs="?",
        metavar="TRACE",
        help="a trace, a run folder, a dataset or a training run (default: the graph in ROS_DOMAIN_ID)",
    )
    add_settings(parser, ViewSettings, leave_out=["trace", "dataset"])


def _view(parsed: Namespace) -> None:
    settings = settings_from(parsed, ViewSettings)
    if settings.cmd_vel:
        from reenact.ros.isolation import attach_hint, claim_domain

        os.environ["ROS_DOMAIN_ID"] = str(domain := claim_domain())
        say(attach_hint(domain, settings.network))
    if settings.cmd_vel or settings.attaches:
        exec_node("viewer", settings, settings.network)
    # More threads would only spin beside the run that is being watched.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from reenact.viewer.app import serve

    serve(settings)
