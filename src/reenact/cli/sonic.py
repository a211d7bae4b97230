"""The verbs around controllers: serving one, probing one, and rewriting SONIC for batches."""

from argparse import Namespace
from pathlib import Path

from reenact.cli.flags import Verbs, add_settings, add_verb, settings_from
from reenact.progress import say
from reenact.settings.jobs import ControllerJobSettings
from reenact.settings.scope import NO_EFFECT


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs,
        "serve",
        _serve,
        "run sonic, twist2 or tracker as an external controller, on loopback",
        "serve --controller twist2",
    )
    add_settings(parser, ControllerJobSettings, leave_out=["robot", "out"])

    parser = add_verb(
        verbs, "probe", _probe, "measure where a controller really puts the right hand", "probe --controller decoupled"
    )
    add_settings(parser, ControllerJobSettings, leave_out=["robot"])

    parser = add_verb(
        verbs,
        "sonic-batch",
        _batch,
        "rewrite SONIC's networks for any batch, prove them equal, and cache them",
        "sonic-batch v1_1",
    )
    parser.add_argument(
        "policy", metavar="POLICY", nargs="?", help="v1_1 (the default), release, low_latency or a folder"
    )


def _serve(parsed: Namespace) -> None:
    parsed.controller = parsed.controller or "sonic"
    settings = settings_from(parsed, ControllerJobSettings)
    from reenact.control.external.server import Server

    for option in settings.model.changed():
        say(f"{option.flag} {NO_EFFECT}: the robot and its scene are the other program's.")
    Server(settings.control).run()


def _probe(parsed: Namespace) -> None:
    settings = settings_from(parsed, ControllerJobSettings)
    from reenact.pipeline.analysis.probe import probe

    print(probe(settings))


def _batch(parsed: Namespace) -> None:
    from reenact.control.sonic.model import SonicModel
    from reenact.control.sonic.rebatch import batched_folder, largest_difference
    from reenact.control.sonic.weights import weights_folder

    folder: Path = batched_folder(single := weights_folder(parsed.policy))
    difference = largest_difference(SonicModel(single), SonicModel(folder))
    print(f"{folder}\nRow by row in mixed modes, the outputs differ by at most {difference:.1e}.")
