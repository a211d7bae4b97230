"""What `reenact info` says about a dataset."""

from typing import Any

from reenact.data import series_of
from reenact.datasets.dataset import Dataset, Describes
from reenact.datasets.formats import format_of
from reenact.datasets.load import load_episode
from reenact.errors import InputError
from reenact.plugins import has_hook
from reenact.settings import DatasetSettings


def describe_dataset(dataset: Dataset, settings: DatasetSettings) -> dict[str, Any]:
    """Return JSON with at least `kind`, `format`, `episodes` (a count), `frames` (in total), `joints` and `notes`."""
    details = dataset.describe() if has_hook(dataset, Describes) else _by_reading(dataset, settings)
    return {"kind": "dataset", "format": format_of(dataset), "episodes": len(dataset.episodes), **details}


def _by_reading(dataset: Dataset, settings: DatasetSettings) -> dict[str, Any]:
    frames, seconds, whole_body = 0, 0.0, True
    rates, joints, tracks, notes = set(), dict[str, None](), dict[str, None](), dict[str, None]()
    refused: list[InputError] = []
    for index in dataset.episodes:
        try:
            episode = load_episode(dataset, index, settings)
        except InputError as error:
            refused.append(error)
            notes[f"Episode {index} cannot be read: {error}"] = None
            continue
        rate = (episode.frames - 1) / float(episode.time[-1])
        frames += episode.frames
        seconds += episode.frames / rate
        whole_body &= episode.root_pose is not None or episode.skeleton is not None
        rates.add(round(rate, 3))
        joints |= dict.fromkeys(episode.joint_names)
        paths = (path for path in series_of(episode) if "/" in path)
        tracks |= dict.fromkeys("skeleton" if path.startswith("skeleton/") else path for path in paths)
        notes |= dict.fromkeys(episode.notes)
    if len(refused) == len(dataset.episodes):
        raise refused[0]
    length = {"frames": frames, "seconds": round(seconds, 3), "fps": rates.pop() if len(rates) == 1 else None}
    return length | {"whole_body": whole_body, "joints": list(joints), "tracks": list(tracks), "notes": list(notes)}
