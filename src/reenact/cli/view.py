"""The verbs of `reenact.view`."""

from reenact.cli.flags import Verbs


def add_verbs(verbs: Verbs) -> None:
    pass
