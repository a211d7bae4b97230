"""NVIDIA's two renderers, and what they need of the machine."""

import re
import subprocess
from pathlib import Path
from typing import ClassVar

from reenact.errors import InputError
from reenact.progress import Notes
from reenact.render.workers.worker import Worker, python_of
from reenact.settings import RenderSettings

_SCRIPTS = Path(__file__).parent / "scripts"
_BEFORE_TURING = re.compile(r"\b(V100S?|P100|P40|GTX (?!16)\w+)\b")
_WITHOUT_RT_CORES = re.compile(rf"\b(A30|A100|A800|G?H\d{{2,3}}|G?B[123]00|GTX)\b|{_BEFORE_TURING.pattern}")
# `-c` puts the working folder on the path, where any folder of the package's name would pass for it.
_FIND_PACKAGE = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import importlib.util; print('found' if importlib.util.find_spec(sys.argv[1]) else '')"
)
_notes = Notes()


class _Rtx(Worker):
    package: ClassVar[str]
    unsupported: ClassVar[re.Pattern[str]]
    """Matches the GPUs that NVIDIA does not support for this renderer."""

    @classmethod
    def check(cls, settings: RenderSettings) -> None:
        python, lacking = python_of(settings), []
        if "found" not in _output_of(python, "-c", _FIND_PACKAGE, cls.package):
            lacking.append(f"the package {cls.package}, which {python} lacks (--worker-python names another Python)")
        cards = _output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").strip().splitlines()
        if all(map(cls.unsupported.search, cards)):
            lacking.append(f"an NVIDIA RTX card, and this machine has {', '.join(cards) or 'none'}")
        if lacking:
            raise InputError(f"{cls.title} needs {'; and '.join(lacking)}. --renderer studio runs on any machine.")
        super().check(settings)
        if all(map(_WITHOUT_RT_CORES.search, cards)):
            warning = (
                f"Warning: NVIDIA does not guarantee that {cls.title} works on the {cards[0]}, which has no RT cores."
            )
            _notes.say([f"{warning} If it fails, use --renderer studio."])


class Isaac(_Rtx):
    title, package, script = "Isaac Sim", "isaacsim", _SCRIPTS / "draw_isaac.py"
    unsupported = _WITHOUT_RT_CORES


class Ovrtx(_Rtx):
    title, package, script = "OVRTX", "ovrtx", _SCRIPTS / "draw_ovrtx.py"
    unsupported = _BEFORE_TURING
    # From 0.7 it reports each start to NVIDIA. It takes this variable only from the start of its process.
    environment: ClassVar = {"NVIDIA_OMNIVERSE_PRODUCT_TELEMETRY_DISABLED": "1"}


def _output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
