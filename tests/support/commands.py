"""Running `reenact` as users do, and reading what it leaves."""

import contextlib
import json
import os
import resource
import subprocess
import sys
import time

REENACT = [sys.executable, "-m", "reenact"]


def reenact(*arguments, env=None, cwd=None, timeout=300):
    command = [*REENACT, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd, timeout=timeout
    )


def succeed(*arguments, **options):
    result = reenact(*arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def assert_refused(status, output, *words):
    """Exit 2, one message that has the words, and no traceback."""
    assert status == 2, output
    [message] = [line for line in output.splitlines() if "error" in line.lower().replace("_error", "")]
    assert all(word in message for word in words), message
    assert "Traceback" not in output


def report_of(folder):
    return json.loads((folder / "report.json").read_text())


def wait_until(condition, seconds=90, explain=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting. {explain()}"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def with_room_for(size, *arguments):
    """No file may grow past `size`, which fails a write as a full disk does."""
    return subprocess.run(
        [*REENACT, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )


def assert_one_clear_error(result, *words):
    assert result.returncode in (1, 2) and "Traceback" not in result.stderr, result.stderr
    [message] = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    assert all(word in message for word in words), message
