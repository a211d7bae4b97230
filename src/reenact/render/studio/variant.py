"""Choosing where Mitsuba runs."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from reenact.progress import say

CPU, GPU = "scalar_rgb", "cuda_ad_rgb"
_TRIAL = f"import mitsuba as mi; mi.set_variant({GPU!r}); mi.render(mi.load_dict(mi.cornell_box()), spp=1).numpy()"


@cache
def mitsuba() -> Any:
    """Return the Mitsuba module, set to the GPU variant if that works."""
    import mitsuba as mi

    mi.set_variant(GPU if _gpu_works() else CPU)
    mi.set_log_level(mi.LogLevel.Error)
    return mi


def _gpu_works() -> bool:
    if not any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg")):
        return False
    # In a child, because a variant that does not suit the driver aborts its process.
    try:
        works = subprocess.run([sys.executable, "-P", "-c", _TRIAL], capture_output=True, timeout=180).returncode == 0
    except subprocess.TimeoutExpired:
        works = False
    if not works:
        say("Mitsuba cannot use this machine's GPU (it needs CUDA and OptiX), so the studio renders on the CPU.")
    return works
