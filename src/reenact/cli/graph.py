"""The verbs that need ROS 2. Each replaces this process with one that has the runtime's environment."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from reenact.cli.flags import Verbs, add_settings, add_verb, settings_from
from reenact.progress import say
from reenact.settings.graph import GraphSettings, PlaySettings


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs,
        "play",
        _play,
        "publish a trace on ROS topics, with simulated time",
        "play runs/picks/episode_0 --rate 0.5",
    )
    add_settings(parser, PlaySettings, positional=["trace"])
    # Listed for --help; `main` hands its arguments on unparsed.
    verbs.add_parser("ros2", help="run ros2 on loopback: launch, node, topic, param, service")


def run_ros2(arguments: Sequence[str]) -> NoReturn:
    """`--network INTERFACE` may come first."""
    network = None
    if len(arguments) > 1 and arguments[0] == "--network":
        network, arguments = arguments[1], arguments[2:]
    _exec_in_runtime(["-P", "-m", "reenact.ros.command", *arguments], network)


def _play(parsed: Namespace) -> NoReturn:
    from reenact.ros.isolation import attach_hint, claim_domain

    settings, domain = settings_from(parsed, PlaySettings), claim_domain()
    say(attach_hint(domain, settings.network))
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    exec_node("bag_player", settings, settings.network)


def exec_node(node: str, settings: GraphSettings, network: str | None) -> NoReturn:
    from reenact.ros.parameters import node_arguments

    _exec_in_runtime(node_arguments(node, settings), network)


def _exec_in_runtime(arguments: Sequence[str], network: str | None) -> NoReturn:
    from reenact.ros.isolation import dds_environment
    from reenact.ros.runtime import ros_environment

    environment = ros_environment()
    os.execve(sys.executable, [sys.executable, *arguments], environment | dds_environment(environment, network))
