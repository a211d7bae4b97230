import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from reenact.robots import load_robot

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder of public recordings."""
    folder = os.environ.get("REENACT_SAMPLES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("REENACT_SAMPLES names no folder of sample recordings")
    return Path(folder)


@pytest.fixture(scope="session")
def g1():
    return load_robot("g1")
