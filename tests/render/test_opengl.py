import os
import subprocess
import sys
from pathlib import Path

import pytest

from reenact.errors import ReenactError
from reenact.render.opengl import install_opengl, probe_opengl
from reenact.render.opengl.probe import mesa_dir

DRAW = "from support.render import BALL, draw; print(draw(BALL, [0], 'side')[120, 160].argmax())"


@pytest.fixture
def no_system_egl(tmp_path, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", str(tmp_path / "none.json"))
    monkeypatch.setenv("REENACT_CACHE", str(tmp_path / "cache"))


def assert_ball_is_red_in_a_new_process():
    environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "MUJOCO_GL")}
    child = subprocess.run(
        [sys.executable, "-c", DRAW], env=environment, cwd=Path(__file__).parents[1], capture_output=True
    )
    assert child.stdout == b"0\n", (child.returncode, child.stderr.decode())


def test_drawing_needs_no_display_and_no_setting():
    assert probe_opengl().startswith("EGL, ")
    assert_ball_is_red_in_a_new_process()


def test_nothing_is_installed_where_opengl_works(capsys):
    install_opengl()
    assert capsys.readouterr().err == ""


def test_without_egl_the_message_gives_the_remedy(no_system_egl):
    with pytest.raises(ReenactError, match="No OpenGL.*reenact doctor --fix"):
        probe_opengl()


def test_an_installation_that_breaks_off_is_not_taken_for_whole(no_system_egl, tmp_path, monkeypatch):
    (tmp_path / "micromamba").write_text('#!/bin/sh\n/bin/mkdir -p "$5/lib"\necho "disk full" >&2\nexit 1\n')
    (tmp_path / "micromamba").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ReenactError, match="micromamba says: disk full"):
        install_opengl()
    assert not mesa_dir().exists()


@pytest.mark.slow
@pytest.mark.parametrize("path", [os.environ["PATH"], "/usr/bin:/bin"], ids=["conda if there is one", "rattler"])
def test_mesa_from_conda_forge_draws(no_system_egl, monkeypatch, capsys, path):
    monkeypatch.setenv("PATH", path)
    (mesa_dir().with_name("prefix") / "left by an interrupted run").mkdir(parents=True)
    install_opengl()
    assert "Mesa (MIT)" in capsys.readouterr().err
    assert probe_opengl().endswith("from the cache")
    assert_ball_is_red_in_a_new_process()
