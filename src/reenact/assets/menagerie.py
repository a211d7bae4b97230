"""The models of MuJoCo Menagerie, which its own loader pins, checks and caches."""

from collections.abc import Container
from pathlib import Path

from reenact.errors import AssetError, UnknownNameError
from reenact.progress import say

MENAGERIE = "menagerie:"


def is_menagerie_name(name: str, taken: Container[str]) -> bool:
    """Return whether an unprefixed name is a Menagerie model, and is neither in `taken` nor an existing file."""
    if name in taken or not name.isidentifier() or Path(name).is_file():
        return False
    import mujoco_menagerie as menagerie

    return name in menagerie.names()


def menagerie_hands(reference: str) -> tuple[Path, ...]:
    """Return the MJCFs of the left and the right hand of `menagerie:NAME`, or else its one model."""
    import mujoco_menagerie as menagerie

    name = reference.removeprefix(MENAGERIE)
    entries = menagerie.get(name).entry_names if name in menagerie.names() else ()
    sided = [f"{reference}/{entry}" for entry in ("left_hand", "right_hand") if entry in entries]
    return tuple(map(menagerie_model, sided or [reference]))


def menagerie_model(reference: str) -> Path:
    """Return the MJCF of `menagerie:NAME`, or of `menagerie:NAME/ENTRY` for a non-default entry."""
    import mujoco_menagerie as menagerie

    name, _, entry = reference.removeprefix(MENAGERIE).partition("/")
    if name not in menagerie.names():
        raise UnknownNameError("Menagerie model", name, menagerie.names())
    robot, cache = menagerie.get(name), menagerie.Cache()
    if (entry := entry.removesuffix(".xml") or robot.default_model) not in robot.entry_names:
        raise UnknownNameError(f"file of {name}", entry, robot.entry_names)
    if not cache.root and not cache.is_cached(robot):
        say(f"Fetching {name}: {robot.display_name} (MuJoCo Menagerie). Licence: {robot.license}.")
    try:
        return Path(robot.xml(entry, cache)).absolute()
    except (menagerie.MenagerieError, OSError) as error:
        raise AssetError(
            f"Cannot fetch {name} from MuJoCo Menagerie: {error}. "
            "Check the network, or set MENAGERIE_ROOT to a checkout that has it."
        ) from error
