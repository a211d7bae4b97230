"""The notation that picks episodes: `0`, `0,3,7-9` or `all`."""

import re
from collections.abc import Sequence

from reenact.errors import InputError


def select_episodes(selection: str, available: Sequence[int], source: str) -> list[int]:
    """The chosen episodes, each once, in the order given. A range skips numbers that the dataset lacks."""
    if selection.strip().lower() == "all":
        return list(available)
    known = set(available)
    chosen: list[int] = []
    for part in selection.split(","):
        match = re.fullmatch(r"\s*(\d{1,12})\s*(?:-\s*(\d{1,12})\s*)?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(f"Cannot read the episode selection {selection!r}. Write it as 0, or 0,3,7-9, or all.")
        first, last = int(match[1]), int(match[2] or match[1])
        for end in (first, last):
            if end not in known:
                raise InputError(f"{source} has no episode {end}. Choose from: {format_episodes(available)}.")
        chosen += [first] if first == last else [index for index in available if first <= index <= last]
    return list(dict.fromkeys(chosen))


def format_episodes(episodes: Sequence[int]) -> str:
    """The shortest selection that gives these episodes."""
    runs: list[list[int]] = []
    for index in sorted(episodes):
        if runs and index == runs[-1][1] + 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
