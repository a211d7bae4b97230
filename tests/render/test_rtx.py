"""The scripts for Isaac Sim and OVRTX, each in its own process, against the stand-ins in support/stand_ins."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from reenact.cli.main import main
from reenact.errors import InputError
from reenact.render import check_render
from reenact.settings import RenderSettings
from support.foreign import falling_cloth, sliding

STAND_INS = Path(__file__).parents[1] / "support/stand_ins"
TELEMETRY = "NVIDIA_OMNIVERSE_PRODUCT_TELEMETRY_DISABLED"


class Machine:
    """One with an NVIDIA card, and a Python behind a shell script, as Isaac Sim's is."""

    def __init__(self, folder):
        self.folder, self.out, self.log = folder, folder / "out/episode_0", folder / "log"
        self.python = self._program("python.sh", f'PYTHONPATH="{STAND_INS}" "{sys.executable}" -B "$@"')
        self.install("NVIDIA L40S")

    def install(self, card):
        self._program("nvidia-smi", f"echo {card}")

    def render(self, renderer, *flags, make=sliding):
        arguments = [
            "render",
            make(self.folder / "in"),
            "--out",
            self.out.parent,
            "--size",
            "128x72",
            "--pilot",
            *flags,
        ]
        return main([*map(str, arguments), "--renderer", renderer, "--worker-python", str(self.python)])

    def still(self, name):
        return np.asarray(Image.open(self.out / f"{name}.png"))

    def red_centre(self, name):
        """Right of and below the picture's middle, in pixels."""
        rows, columns = np.nonzero((self.still(name) == (255, 0, 0)).all(axis=2))
        return columns.mean() - 63.5, rows.mean() - 35.5

    def _program(self, name, line):
        (self.folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.folder / name).chmod(0o755)
        return self.folder / name


@pytest.fixture
def machine(tmp_path, monkeypatch):
    made = Machine(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN_LOG", str(made.log))
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OVRTX_VERSION", "0.7.0")
    monkeypatch.setenv("OMNI_KIT_ACCEPT_EULA", "YES")
    monkeypatch.delenv(TELEMETRY, raising=False)
    return made


@pytest.mark.parametrize(
    ("renderer", "version"), [*(("ovrtx", f"0.{minor}.0") for minor in range(4, 8)), ("isaac", "110.4.0")]
)
def test_each_camera_shows_the_ball_in_its_place_with_all_the_samples(machine, monkeypatch, renderer, version):
    monkeypatch.setenv("OVRTX_VERSION", version)
    assert machine.render(renderer, "--camera", "closeup,side", "--quality", "high") == 0
    pixels_per_metre = 36 / np.tan(np.radians(22.5)) / 2
    assert machine.red_centre("side_first") == pytest.approx((0, 0), abs=1.5)
    assert machine.red_centre("side_last") == pytest.approx((0.5 * pixels_per_metre, 0), abs=1.5)
    assert machine.red_centre("closeup_last") != machine.red_centre("side_last")
    assert {machine.still(name)[0, -1, 1] for name in ("side_first", "side_last", "closeup_last")} == {128}
    record = json.loads((machine.out / "provenance.json").read_text())
    assert version in record["renderer"].values() and record["read_back"]["frames"] == 3
    assert machine.log.read_text() == "closed\n"


@pytest.mark.parametrize("renderer", ["ovrtx", "isaac"])
def test_a_cloth_is_seen_to_fall(machine, renderer):
    assert machine.render(renderer, "--camera", "overview", make=falling_cloth) == 0
    assert machine.red_centre("overview_last")[1] > machine.red_centre("overview_first")[1] + 2
    assert machine.still("overview_last")[0, -1, 1] == 32


@pytest.mark.parametrize(
    ("renderer", "variable", "value", "message"),
    [
        ("ovrtx", "OVRTX_FAULT", "output", "/Render/side gave no colour: the buffer is too large"),
        ("ovrtx", "OVRTX_FAULT", "restless", "did not reach 32 samples a pixel"),
        ("isaac", "OMNI_KIT_ACCEPT_EULA", "", "Set OMNI_KIT_ACCEPT_EULA=YES"),
    ],
)
def test_a_failure_ends_the_render_with_its_cause(machine, monkeypatch, capsys, renderer, variable, value, message):
    monkeypatch.setenv(variable, value)
    assert machine.render(renderer, "--camera", "side") == 1
    assert message in capsys.readouterr().err
    assert not list(machine.out.glob("side*"))


def test_ovrtx_draws_on_an_h100_with_one_warning_and_keeps_the_users_choice_of_telemetry(machine, monkeypatch, capsys):
    machine.install("NVIDIA H100 PCIe")
    monkeypatch.setenv(TELEMETRY, "0")
    assert machine.render("ovrtx", "--camera", "side") == 0
    assert capsys.readouterr().err.count("does not guarantee that OVRTX works on the NVIDIA H100 PCIe") == 1
    assert machine.log.read_text() == "telemetry\nclosed\n"


@pytest.mark.parametrize(
    ("renderer", "card", "message"),
    [
        ("isaac", "NVIDIA H100 PCIe", "RTX card.*H100"),
        ("isaac", "NVIDIA L40S", r"Python\)\. "),
        ("ovrtx", "NVIDIA A100-SXM4-80GB", r"Python\)\. "),
        ("ovrtx", "NVIDIA B200", r"Python\)\. "),
        ("ovrtx", "Tesla V100-SXM2-16GB", "RTX card.*V100"),
        ("ovrtx", "NVIDIA GeForce GTX 1080 Ti", "RTX card.*1080"),
        ("ovrtx", "", "RTX card.*none"),
    ],
)
def test_an_rtx_renderer_says_what_the_machine_lacks(machine, renderer, card, message):
    machine.install(card)
    with pytest.raises(InputError, match=f"package {renderer}.*{message}"):
        check_render(RenderSettings(renderer=renderer, worker_python=str(machine.folder / "no_python")))


def test_a_folder_named_isaacsim_in_the_working_directory_is_not_taken_for_the_package(machine, monkeypatch):
    (machine.folder / "isaacsim").mkdir()
    monkeypatch.chdir(machine.folder)
    with pytest.raises(InputError, match="needs the package isaacsim"):
        check_render(RenderSettings(renderer="isaac"))
