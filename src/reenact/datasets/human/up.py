"""Finding the up direction of a person's motion.

The format's usual axis is used unless the motion disproves it. Another direction is used only if the motion proves it,
and a file that supports two readings is refused. docs/reference/methods.md lists the rules.
"""

import numpy as np

from reenact.data import Array
from reenact.datasets.human.posture import Body, Posture
from reenact.datasets.human.reading import AXES, Reading, read_along
from reenact.errors import InputError
from reenact.geometry.rotations import unit

_CAMERA_UP = "-y"


def find_up(source: str, body: Body, usual: str, given: str | tuple[float, ...] | None, notes: list[str]) -> Array:
    """Return the up direction (3,) in the file's axes. `usual` is the format's axis, and `given` is from --skeleton."""
    if isinstance(given, tuple):
        notes.append(f"Up is {list(given)}, as --skeleton says.")
        return unit(np.array(given))
    if given:
        chosen = read_along(body, given)
        notes.append(f"Up is {given.upper()}, as --skeleton says.")
    else:
        chosen, reason = _choose(source, body, usual)
        notes.append(f"Up is {chosen.axis.upper()}, {reason} (--skeleton to change).")
    if chosen.is_levelled:
        notes.append(
            f"The floor is tilted by {chosen.tilt_deg:.0f}°, as the soles and the body's balance both show, and is "
            f"levelled. To keep the tilt, give --skeleton `up: {AXES[chosen.axis].astype(int).tolist()}`."
        )
    return chosen.posture.up


def _choose(source: str, body: Body, usual: str) -> tuple[Reading, str]:
    """Return the best reading, and the reason for it."""
    own = read_along(body, usual)
    rivals = [] if own.steps else [read_along(body, axis) for axis in AXES if axis != usual]
    readings = [own, *rivals]
    if len(stepping := [each for each in readings if each.steps]) == 1:
        return stepping[0], "as the body's steps show"

    floored = [each for each in rivals if each.is_common and each.at_zero and each.is_possible]
    standing = [each for each in readings if each.stands]
    lying = _lying(body, readings)
    if not own.is_levelled and own.at_zero and (own.is_possible or _slides_on_floor(own, rivals)):
        if _outweighs(own, rivals, floored):
            return own, "as is usual in this format, and the floor is at 0"
    elif not own.is_levelled and own.is_possible:
        if not floored and _needs_no_floor(own, standing, lying):
            return own, "as is usual in this format"
    elif len(floored) == 1 and _is_proved_by_floor(floored[0], own):
        return floored[0], "as the body is on a floor at 0"
    elif len(standing) == 1 and standing[0].is_on_soles and standing[0].posture.keeps_to_floor and not lying:
        return standing[0], "as the body stands along it"

    others = {each.axis: each for each in (*floored, *standing) if each is not own}
    if own.is_levelled or own.is_possible:
        fitting = f"it also fits {' and '.join(each.name for each in others.values())}"
        doubt = "the body could also be resting on another floor" if own.at_zero else "the floor is then not at 0"
        problem = f"the motion fits {own.name}, but {fitting if others else doubt}"
        raise _undecided(source, problem, [own, *others.values()])
    state = "leans throughout, as on a tilted floor" if own.looks_tilted else "is neither upright nor on a level floor"
    problem = f"with {own.name} up, as is usual in this format, the body {state}"
    raise _undecided(source, problem, list(others.values()) or [own])


def _slides_on_floor(own: Reading, rivals: list[Reading]) -> bool:
    """Return whether the body is dragged or crawls in place. An upright, moving body looks the same from the side."""
    in_use = [each for each in rivals if each.is_common or each.axis == _CAMERA_UP]
    return own.slides and not any(each.is_over_feet or each.is_seated for each in in_use)


def _outweighs(own: Reading, rivals: list[Reading], floored: list[Reading]) -> bool:
    """Return whether the format's axis, which has a floor at 0, beats the others. A body may touch 0 by chance."""
    if own.stands_on_soles or (own.is_on_legs and not floored):
        return True
    if own.is_seated:
        return not any(each.is_upright for each in floored)
    is_contested = any(each.is_common and (each.is_seated or each.lies_flat) for each in rivals)
    return not floored and (own.posture.is_flat or not is_contested)


def _is_proved_by_floor(rival: Reading, own: Reading) -> bool:
    """Return whether a reading with a floor at 0 is proved, where the format's own axis is disproved."""
    may_be_tilted = own.is_levelled or own.leans
    return not may_be_tilted and (rival.is_seated or rival.lies_flat or (rival.is_on_soles and rival.is_over_feet))


def _needs_no_floor(own: Reading, standing: list[Reading], lying: list[Posture]) -> bool:
    """Return whether the posture alone confirms the format's axis. Most lying bodies could rest in several ways."""
    if own.stands_on_soles:
        return True
    if any(each is not own for each in standing):
        return False
    if own.rests:
        return own.is_seated or own.lies_flat
    return not any(each.is_flat for each in lying)


def _lying(body: Body, readings: list[Reading]) -> list[Posture]:
    """Return the postures in which the body could rest on a floor. A standing body could be lying on its back."""
    postures = [*(each.posture for each in readings), body.posture(body.facing), body.posture(-body.facing)]
    return [each for each in postures if each.is_at_rest]


def _undecided(source: str, problem: str, readings: list[Reading]) -> InputError:
    lines = [
        f"    up: {np.round(each.posture.up, 3).tolist() if each.is_levelled else each.axis}"
        + ("    # if the body stands" if each.stands else "    # if the body is on the floor" if each.rests else "")
        for each in readings
    ]
    return InputError(
        f"{source}: cannot tell which way is up: {problem}. Write the file's up axis in a YAML file, or the direction "
        "[x, y, z] if its floor is tilted, and pass it as --skeleton. For example:\n\n" + "\n".join(lines)
    )
