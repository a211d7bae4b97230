"""The verbs of `reenact.learn`."""

from reenact.cli.flags import Verbs


def add_verbs(verbs: Verbs) -> None:
    pass
