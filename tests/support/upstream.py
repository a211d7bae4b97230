"""Other projects' own code, as a second opinion. Each wheel is unpacked into the cache without its dependencies."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from reenact.assets.download import download_wheel
from reenact.files import sha256_of, staged
from reenact.paths import cache_dir

WHEELS = {
    "lerobot==0.7.1": "5ec1db641efd4bb7e10e8aac64ce40ff16bb0c42e0322c82c68a9b116823f550",
    "unitree-sdk2==1.0.1": "554cb48ae372a1dba1914834ee1fb82a06a3a8a249ad470c912b9c08f47c72c1",
}


def unpacked(name):
    [(requirement, digest)] = [item for item in WHEELS.items() if item[0].startswith(f"{name}==")]
    folder = cache_dir() / "test-peers" / requirement
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as scratch, staged(folder) as draft:
            wheel = download_wheel(requirement, Path(scratch))
            assert sha256_of(wheel) == digest
            zipfile.ZipFile(wheel).extractall(draft)
    return folder


def uv(*arguments):
    """The installer, with the system's certificates as in scripts/setup.sh."""
    program = shutil.which("uv") or Path(__file__).parents[2] / ".tools/bin/uv"
    certificates = {"UV_NATIVE_TLS": "1", "UV_SYSTEM_CERTS": "1"}
    subprocess.run([program, "--quiet", *arguments], check=True, env=os.environ | certificates)


def run_lerobot(script, *arguments, home):
    """One of support/peers, in an environment that has LeRobot itself."""
    python = cache_dir() / "test-peers/lerobot/bin/python"
    if not python.exists():
        uv("venv", "--python", sys.executable, python.parents[1])
    uv("pip", "install", "--python", python, "lerobot[dataset]==0.7.1")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(home)}
    subprocess.run([python, Path(__file__).with_name("peers") / script, *arguments], check=True, env=offline)
