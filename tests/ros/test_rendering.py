import json
from pathlib import Path

import pytest

from support.commands import succeed
from support.foreign import sliding

SMALL = "size:=64x36"


def test_the_render_graph_draws_a_foreign_recording_in_the_studio(tmp_path):
    given = f"trace:={sliding(tmp_path / 'in')}", "renderer:=studio", "pilot:=true", SMALL, f"out:={tmp_path}"
    succeed("ros2", "launch", "reenact", "render.launch.py", *given)
    assert json.loads((tmp_path / "episode_0/provenance.json").read_text())["frames"]["ticks"] == [0, 5, 10]


@pytest.mark.slow
def test_a_worker_draws_live_from_the_states_of_a_graph(tmp_path):
    given = "duration:=2", "render:=live", "renderer:=support.studio_worker:StudioWorker", "camera:=follow", SMALL
    tests = {"PYTHONPATH": str(Path(__file__).parents[1])}
    succeed("ros2", "launch", "reenact", "replay.launch.py", *given, f"out:={tmp_path}", env=tests)
    record = json.loads((tmp_path / "episode_0/provenance.json").read_text())
    assert record["frames"]["times"][-1] > 1.9
    assert record["read_back"]["frames"] > 2
