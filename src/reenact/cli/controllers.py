"""The commands for controllers: serving one, probing one, and rewriting SONIC for batches."""

from reenact.cli.verb import argument, verb
from reenact.progress import say
from reenact.settings import NO_EFFECT, SONIC_MODELS
from reenact.settings.jobs import ControllerJobSettings


@verb(
    "serve",
    "run sonic, twist2 or tracker as an external controller, on loopback",
    "serve --controller twist2",
    leave_out=["robot", "out"],
)
def _serve(settings: ControllerJobSettings, controller: str | None) -> None:
    from reenact.control.external.server import Server

    for option in settings.model.changed():
        say(f"{option.flag} {NO_EFFECT}: the robot and its scene are the other program's.")
    Server(settings.control.updated(controller=controller or "sonic")).run()


@verb(
    "probe",
    "measure how accurately a controller positions the right hand",
    "probe --controller sonic",
    leave_out=["robot"],
)
def _probe(settings: ControllerJobSettings) -> None:
    from reenact.pipeline.analysis.probe import probe

    print(probe(settings))


@argument("policy", "v1_1 (the default), release, low_latency or a folder", path="any", names=SONIC_MODELS)
@verb(
    "sonic-batch",
    "convert SONIC's networks to any batch size, check them and cache them",
    "sonic-batch v1_1",
    needs_positional=False,
)
def _batch(policy: str | None) -> None:
    from reenact.control.sonic.model import SonicModel
    from reenact.control.sonic.rebatch import batched_folder, largest_difference
    from reenact.control.sonic.weights import weights_folder

    folder = batched_folder(single := weights_folder(policy))
    difference = largest_difference(SonicModel(single), SonicModel(folder))
    print(f"{folder}\nRow by row in mixed modes, the outputs differ by at most {difference:.1e}.")
