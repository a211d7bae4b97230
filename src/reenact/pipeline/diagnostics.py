"""What is written and checked once an episode that IK solved has been recorded."""

from pathlib import Path

from reenact.data import Reference
from reenact.settings import ReplaySettings


def after_recording(folder: Path, reference: Reference, settings: ReplaySettings) -> None:
    if "ik" not in reference.report:
        return
