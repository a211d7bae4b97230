"""The verbs of `reenact.learn`."""

from argparse import Namespace

from reenact.cli.flags import Verbs, add_settings, add_verb, settings_from
from reenact.settings.learn import BaselineSettings, TrainSettings


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs, "train", _train, "train a policy to lift an object, by PPO", "train --smoke", "train --out runs/lift"
    )
    add_settings(parser, TrainSettings)

    parser = add_verb(
        verbs,
        "baseline",
        _baseline,
        "run a policy on a stock cylinder and on the objects of clips",
        "baseline --policy runs/lift/policy.onnx --clips mug.npz,can.npz",
    )
    add_settings(parser, BaselineSettings)


def _train(parsed: Namespace) -> int:
    settings = settings_from(parsed, TrainSettings)
    from reenact.learn.jobs import smoke, train

    return smoke(settings) if settings.smoke else train(settings)


def _baseline(parsed: Namespace) -> None:
    settings = settings_from(parsed, BaselineSettings)
    from reenact.learn.baseline import baseline

    print(baseline(settings))
