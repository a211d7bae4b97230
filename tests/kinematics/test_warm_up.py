import numpy as np
import pytest

from reenact.paths import cache_dir
from support.commands import reenact, succeed
from support.handumi import reaching, write_recording
from support.person import write_bvh


@pytest.mark.slow
def test_no_replay_compiles_a_kernel_after_set_up(samples, tmp_path):
    env, state = {"REENACT_CACHE": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}, reaching(60)
    state[:, 2] -= 0.2 * np.sin(np.linspace(0, np.pi, 60)) ** 2
    (tmp_path / "cache").mkdir()
    for folder in set(cache_dir().iterdir()) - {cache_dir() / "kernels"}:
        (tmp_path / "cache" / folder.name).symlink_to(folder)
    # Numba prints a line for each kernel that it saves or loads.
    assert "data saved" in reenact("doctor", "--fix", "--quiet", env=env).stdout
    clip = min((samples / "clips/dexycb").glob("*.npz"))
    for number, arguments in enumerate(
        [
            (write_bvh(tmp_path / "a.bvh"), "--robot", "t1"),
            (write_recording(tmp_path / "data", state), "--robot", "piper", "--avoid-collisions"),
            (clip, "--hands", "inspire", "--robot", "g1"),
        ]
    ):
        said = succeed("replay", *arguments, "--controller=kinematic", "--out", tmp_path / str(number), env=env).stdout
        assert "data loaded" in said and "data saved" not in said
