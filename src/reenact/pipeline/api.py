"""Jobs as Python functions whose keywords are the command line's flags."""

import os
from pathlib import Path
from typing import Any

from reenact.pipeline.batch import replay as batch
from reenact.settings.batch import ReplayJobSettings


def replay(dataset: str | os.PathLike[str], **settings: Any) -> list[Path]:
    """Do what `reenact replay` does, and give the folder of each episode."""
    return sorted(batch.replay(ReplayJobSettings.parse({"dataset": dataset, **settings})), key=_number)


def _number(folder: Path) -> int:
    return int(folder.name.rpartition("_")[2])
