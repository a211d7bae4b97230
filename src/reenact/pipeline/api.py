"""Jobs as Python functions whose keywords are the command line's flags."""

import os
from pathlib import Path
from typing import Any

from reenact.pipeline import replay as pipeline
from reenact.settings import ReplaySettings


def replay(dataset: str | os.PathLike[str], **settings: Any) -> list[Path]:
    """Do what `reenact replay` does, and give the folder of each episode."""
    return list(pipeline.replay(ReplaySettings.parse({"dataset": dataset, **settings})))
