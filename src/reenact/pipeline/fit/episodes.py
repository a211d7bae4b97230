"""The episodes of a fit: those that it learns from, and those that it is judged on."""

from dataclasses import dataclass, replace

import numpy as np

from reenact.data import CONTROL_HZ, Reference, TrainingRows
from reenact.data.joint_names import is_finger
from reenact.datasets import open_reader
from reenact.datasets.dataset import HasTrainingRows
from reenact.errors import InputError
from reenact.pipeline.replay.plan import plan_run
from reenact.pipeline.replay.replayer import Replayer
from reenact.plugins import has_hook
from reenact.robots import Robot
from reenact.settings import ReplaySettings, format_episodes, select_episodes
from reenact.settings.batch import FitSettings

_FITTED, _HELD_OUT = 2, 6
_FEWEST_FRAMES = CONTROL_HZ
_MOST_LEAD_ROWS = 10


@dataclass(frozen=True)
class Split:
    settings: ReplaySettings
    """The settings of a replay that follows the recorded commands."""
    robot: Robot
    joints: list[str]
    fitted: list[Reference]
    held_out: list[Reference]
    fitted_on: str
    measured_on: str
    first_judged: int = 0
    """The frame of each held-out episode from which the gap counts."""


def split_episodes(settings: FitSettings) -> Split:
    dataset, name = open_reader(settings.data), settings.data.dataset
    numbers = list(dataset.episodes)
    held_out = select_episodes(settings.held_out, numbers, name) if settings.held_out else []
    fitted = [n for n in numbers if n not in held_out][: min(_FITTED, max(1, len(numbers) - 1))]
    fitted = select_episodes(settings.data.episode, numbers, name) if settings.data.episode else fitted
    if not fitted or set(fitted) & set(held_out):
        raise InputError(f"--held-out {settings.held_out} names an episode that is fitted. Keep the two apart.")
    held_out = held_out or [n for n in numbers if n not in fitted][:_HELD_OUT]

    flags = settings.data.values() | settings.model.values() | {"episode": format_episodes([*fitted, *held_out])}
    replayer = Replayer(plan_run(replay := ReplaySettings.of(**flags), dataset))
    references = {number: replayer.prepare(number)[0] for number in (*fitted, *held_out)}
    robot = replayer.models.robot(references[fitted[0]])
    joints = _joints_to_fit(robot, list(references.values()), name)
    if has_hook(dataset, HasTrainingRows):
        for number in fitted:
            if (rows := dataset.training_rows(number, every_feature=False)) and _copies_state(rows):
                raise InputError(
                    f"{name}, episode {number}: the action is a copy of the recorded state, so it does not show how "
                    "the arm follows commands. Give a recording whose action is what the arm was sent, such as a "
                    "leader arm's positions."
                )
    learned, judged = ([references[number] for number in each] for each in (fitted, held_out))
    if judged:
        return Split(replay, robot, joints, learned, judged, _named(fitted), f"held-out {_named(held_out)}")
    last, cut = learned[-1], 2 * learned[-1].frames // 3
    tail = f"the last third of episode {last.episode}"
    learned[-1] = _before(last, cut)
    return Split(replay, robot, joints, learned, [last], f"{_named(fitted)} without {tail}", "that third", cut)


def _joints_to_fit(robot: Robot, references: list[Reference], dataset: str) -> list[str]:
    """Return the joints to fit. Fingers are excluded, and a floating-base robot has only its arms fitted."""
    joints = robot.group("arms") if robot.floating else robot.joint_names
    own = [name for name in joints if name not in robot.fingers and name not in robot.couplings]
    if (transfer := references[0].report.get("transfer")) and transfer["from"] != robot.name:
        raise InputError(
            f"{dataset} was recorded on {transfer['from']}, so it cannot fit {robot.name}. Leave out --robot."
        )
    if not (paired := [name for name in own if all(name in each.measured for each in references)]):
        raise InputError(
            f"{dataset} does not have both the commands and the states of an arm's joints, which a fit compares. "
            "Give a LeRobot dataset whose action is joint positions, or a bag and its --command-topic."
        )
    for each in references:
        if each.frames < _FEWEST_FRAMES:
            raise InputError(f"{dataset}: episode {each.episode} is under 1 s. Choose others with --episode.")
    commands = np.vstack([each.joint_pos[:, robot.index(paired)] for each in references])
    if not np.ptp(commands, axis=0).any():
        raise InputError(f"{dataset}: the commands never change, so there is nothing to fit. Choose another --episode.")
    return paired


def _copies_state(rows: TrainingRows) -> bool:
    """Whether the arm's action is exactly its state of the same row or a later one, as in teaching by hand."""
    names = [name for name in rows.action if name in rows.state and not is_finger(name)]
    action, state = (np.array([part[name] for name in names]).T for part in (rows.action, rows.state))
    leads = range(min(_MOST_LEAD_ROWS, len(action) // 2))
    return any(np.array_equal(action[: len(action) - lead], state[lead:]) for lead in leads)


def _before(reference: Reference, frame: int) -> Reference:
    """Truncate the commands and the measured states at `frame`. A fit reads nothing else."""
    measured = {name: values[:frame] for name, values in reference.measured.items()}
    return replace(reference, joint_pos=reference.joint_pos[:frame], measured=measured)


def _named(numbers: list[int]) -> str:
    return f"episode{'s' * (len(numbers) > 1)} {format_episodes(numbers)}"
