"""Reading an episode, with the checks that all formats share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reenact.data import Array, Episode, SceneChoice, Skeleton, series_of
from reenact.data.parts import ToolPaths
from reenact.data.skeleton import PARTS, POINTS, SIDES
from reenact.datasets.crop import cropped, first_frame, renumbered
from reenact.datasets.dataset import Dataset
from reenact.datasets.formats import unused_notes
from reenact.datasets.limits import MAX_SECONDS, check_size
from reenact.datasets.motion_objects import HOLOSOMAS_BOX
from reenact.datasets.units import QUATERNION_NORMS, check_root_height
from reenact.errors import InputError
from reenact.settings import DatasetSettings, select_episodes
from reenact.wire.text import to_plain

_POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")
# Rounding to three decimals can change a quaternion's length by this much, which needs no note.
_UNNOTED_NORM_ERROR = 0.002
MAX_MAGNITUDE = 1e9


class NotFiniteError(InputError):
    """A value is NaN, infinite or absurdly large."""


def load_episode(dataset: Dataset, index: int, settings: DatasetSettings) -> Episode:
    """Read and check an episode, cropped to `settings.start` and `settings.duration`."""
    if index not in dataset.episodes:
        select_episodes(str(index), dataset.episodes, settings.dataset)  # This raises the error.
    episode = dataset.read(index)
    if set(episode.objects) == {HOLOSOMAS_BOX}:  # A reader need not name its scene.
        episode = replace(episode, scene=episode.scene or SceneChoice("large_box"))
    _check_shapes(episode)
    # Before the values are checked, so that --start and --duration can leave out a damaged part.
    first = first_frame(episode.time, settings.start) if settings.start else 0
    skipped = float(episode.time[first]) if first else 0.0
    episode = cropped(episode, first, settings.duration)
    _check_time(episode)

    source = f"{episode.source} from {skipped:g} s on" if first else episode.source
    notes, root_pose = list(episode.notes), episode.root_pose
    check_finite(source, episode.joint_pos, episode.joint_names)
    if episode.joint_vel is not None:
        check_finite(source, episode.joint_vel, [f"the velocity of {name}" for name in episode.joint_names])
    objects = {name: checked_poses(source, f"objects/{name}", path, notes) for name, path in episode.objects.items()}
    for path, series in _of_parts(episode).items():
        rows = series.reshape(len(series), -1)
        check_finite(source, rows, [f"{path}[{column}]" for column in range(rows.shape[1])])
    if root_pose is not None:
        root_pose = checked_poses(source, "root", root_pose, notes)
        check_root_height(source, root_pose, settings)
    episode = _with_plain_json(episode, source)
    if tools := episode.tool_paths:
        episode = replace(episode, tool_paths=_checked_tools(source, tools, notes))
    if body := episode.skeleton:
        _check_skeleton(source, body)
    if first:
        episode = renumbered(episode, first, skipped)
        notes.append(f"Started at {episode.origin.start:.3f} s of the recording; the run's times count from there.")
    notes += unused_notes(dataset, settings)
    duration = DatasetSettings(duration=settings.duration or episode.duration).duration
    return replace(episode, root_pose=root_pose, objects=objects, notes=tuple(notes), duration=duration)


def _of_parts(episode: Episode) -> dict[str, Array]:
    """Return every series except those of the time, the joints and the root, by path."""
    return {path: series for path, series in series_of(episode).items() if "/" in path}


def _with_plain_json(episode: Episode, source: str) -> Episode:
    """Return the episode with its free-form values as a topic would deliver them: tuples and arrays become lists."""
    scene, hand = episode.scene, episode.hand
    try:
        scene = scene and replace(scene, objects=to_plain(scene.objects))
        hand = hand and replace(hand, object=to_plain(hand.object))
        return replace(episode, meta=to_plain(episode.meta), scene=scene, hand=hand)
    except (TypeError, NotImplementedError) as error:
        raise InputError(f"{source}: its `meta`, or an object of its scene, is not JSON ({error}).") from error


def _check_shapes(episode: Episode) -> None:
    source, frames, joints = episode.source, episode.frames, len(episode.joint_names)
    if frames < 2:
        raise InputError(f"{source} has {'one frame' if frames else 'no frames'}. A motion needs at least two.")
    check_size(source, frames, joints)
    if repeated := [name for name, count in Counter(episode.joint_names).items() if count > 1]:
        raise InputError(f"{source} has more than one column named {repeated[0]!r}. Keep one.")
    expected: list[tuple[str, Array | None, tuple[int, ...]]] = [
        ("joint positions", episode.joint_pos, (frames, joints)),
        ("joint velocities", episode.joint_vel, (frames, joints)),
        ("root poses", episode.root_pose, (frames, 7)),
    ]
    expected += [(f"rows of objects/{name}", path, (frames, 7)) for name, path in episode.objects.items()]
    expected += [(f"rows of {path}", each, (frames, *each.shape[1:])) for path, each in _of_parts(episode).items()]
    for what, series, shape in expected:
        if series is not None and series.shape != shape:
            raise InputError(f"{source}: the {what} have the shape {series.shape}, not {shape}. Export it again.")


def _checked_tools(source: str, tools: ToolPaths, notes: list[str]) -> ToolPaths:
    grips = tools.openings | tools.widths
    shapes = {side: (poses.shape[1:], np.ndim(grips.get(side, 0))) for side, poses in tools.poses.items()}
    if set(shapes.values()) != {((7,), 1)}:
        raise InputError(f"{source}: each tool path needs `poses` (T, 7), and `widths` or `openings` (T,).")
    unit = {side: checked_poses(source, f"{side} tool", poses, notes) for side, poses in tools.poses.items()}
    is_unit = all(np.abs(unit[side] - poses).max() < 1e-9 for side, poses in tools.poses.items())
    return tools if is_unit else replace(tools, poses=unit)


def _check_skeleton(source: str, body: Skeleton) -> None:
    for part, names, width in ((body.points, POINTS, 3), (body.rotations, PARTS, 4)):
        if wrong := [name for name in (*names, *part) if name not in part or part[name].shape[1:] != (width,)]:
            raise InputError(f"{source}: its skeleton needs {wrong[0]} with the shape (T, {width}).")
    if any(side not in SIDES or hand.shape[1:] != (21, 3) for side, hand in body.hands.items()):
        raise InputError(f"{source}: its skeleton's hands are `left` and `right`, with the shape (T, 21, 3).")


def _check_time(episode: Episode) -> None:
    time = episode.time
    if time[0] != 0 or not (np.diff(time) > 0).all():
        raise InputError(f"{episode.source}: its times must start at 0 and increase. Correct the reader or the data.")
    if time[-1] > MAX_SECONDS:
        raise InputError(
            f"{episode.source} lasts {time[-1] / 3600:.3g} hours, and the limit is {MAX_SECONDS // 3600}. "
            "Check its frame rate (--source-fps), or pass --duration."
        )


def check_finite(source: str, series: Array, names: Sequence[str]) -> None:
    good = (series > -MAX_MAGNITUDE) & (series < MAX_MAGNITUDE)
    if not good.all():
        frame, column = divmod(int(good.argmin()), good.shape[1])
        value = "NaN" if np.isnan(series[frame, column]) else f"{series[frame, column]:g}"
        remedy = "Repair or remove that frame" + (", or stop before it with --duration." if frame > 1 else ".")
        raise NotFiniteError(f"{source}, frame {frame}: {names[column]} is {value}. {remedy}")


def checked_poses(source: str, name: str, poses: Array, notes: list[str]) -> Array:
    """Check poses (T, 7), and return them with unit quaternions."""
    check_finite(source, poses, [f"{name} {part}" for part in _POSE])
    norms = np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    if (wrong := (norms < QUATERNION_NORMS[0]) | (norms > QUATERNION_NORMS[1])).any():
        frame = int(wrong.argmax())
        raise InputError(
            f"{source}, frame {frame}: the {name} quaternion has length {norms[frame, 0]:.3g}, not 1. "
            "Check that frame, and the order of the columns."
        )
    if np.abs(norms - 1).max() > _UNNOTED_NORM_ERROR:
        notes.append(f"Normalised the {name} quaternions, whose lengths were {norms.min():.3f} to {norms.max():.3f}.")
    return np.hstack([poses[:, :3], poses[:, 3:] / norms])
