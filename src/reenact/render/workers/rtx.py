"""NVIDIA's two renderers, and what they need of the machine."""

import re
import subprocess
from pathlib import Path
from typing import ClassVar

from reenact.errors import InputError
from reenact.render.workers.worker import Worker, python_of
from reenact.settings import RenderSettings

_SCRIPTS = Path(__file__).parent / "scripts"
_WITHOUT_RT_CORES = re.compile(r"\b(A30|A100|A800|G?H\d{2,3}|G?B[123]00|V100S?|P100|GTX)\b")


class _Rtx(Worker):
    package: ClassVar[str]

    @classmethod
    def check(cls, settings: RenderSettings) -> None:
        python, lacking = python_of(settings), []
        probe = f"import importlib.util; print('found' if importlib.util.find_spec({cls.package!r}) else '')"
        if "found" not in _output_of(python, "-c", probe):
            lacking.append(f"the package {cls.package}, which {python} lacks (--worker-python names another Python)")
        cards = _output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").strip().splitlines()
        if all(_WITHOUT_RT_CORES.search(card) for card in cards):
            lacking.append(f"an NVIDIA RTX card, and this machine has {', '.join(cards) or 'none'}")
        if lacking:
            raise InputError(f"{cls.title} needs {'; and '.join(lacking)}. --renderer studio runs on any machine.")
        super().check(settings)


class Isaac(_Rtx):
    title, package, script = "Isaac Sim", "isaacsim", _SCRIPTS / "draw_isaac.py"


class Ovrtx(_Rtx):
    title, package, script = "OVRTX", "ovrtx", _SCRIPTS / "draw_ovrtx.py"


def _output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
