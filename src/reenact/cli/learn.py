"""The commands of `reenact.learn`."""

from reenact.cli.verb import verb
from reenact.settings import BaselineSettings, TrainSettings


@verb("train", "train a policy to lift an object, with PPO", "train --smoke", "train --out runs/lift")
def _train(settings: TrainSettings) -> int:
    from reenact.learn.jobs import smoke, train

    return smoke(settings) if settings.smoke else train(settings)


@verb("baseline", "run a policy on a stock cylinder and on the objects of clips", "baseline --clips mug.npz,can.npz")
def _baseline(settings: BaselineSettings) -> None:
    from reenact.learn.baseline import baseline

    print(baseline(settings))
