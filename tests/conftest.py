import contextlib
import os
import signal
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import reenact
from reenact.assets.menagerie import menagerie_model
from reenact.errors import AssetError
from reenact.files import staged
from reenact.paths import cache_dir
from reenact.robots import load_robot
from reenact.ros import isolation
from support.graph import Graph

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of every module that is imported, which differ with the tests that ran before.
providers._get_local_constants = providers.Constants
# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    """The samples' copy of Menagerie stands in for its download."""
    archive = Path(os.environ.get("REENACT_SAMPLES", ""), "menagerie.tar.xz")
    if "MENAGERIE_ROOT" not in os.environ and archive.is_file():
        if not (root := cache_dir() / "test-peers/menagerie").exists():
            with staged(root) as draft, tarfile.open(archive) as models:
                models.extractall(draft, filter="data")
        os.environ["MENAGERIE_ROOT"] = str(root)


def pytest_collection_finish(session):
    """Importing Triton, as RSL-RL does, crashes a process in which Mesa has drawn: each brings its own LLVM."""
    if any("rsl_rl" in item.name for item in session.items):
        with contextlib.suppress(ImportError):
            import triton  # noqa: F401


@pytest.fixture(scope="session")
def samples():
    """The folder of public recordings."""
    folder = os.environ.get("REENACT_SAMPLES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("REENACT_SAMPLES names no folder of sample recordings")
    return Path(folder)


@pytest.fixture(scope="session")
def menagerie():
    try:
        menagerie_model("menagerie:robotstudio_so101")
    except AssetError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def g1():
    return load_robot("g1")


@pytest.fixture(scope="session")
def dance(tmp_path_factory):
    """The episode folder of eight seconds of the dance under `tracker`. Tests copy it before they change it."""
    [folder] = reenact.replay("sample:dance", controller="tracker", duration=8, out=tmp_path_factory.mktemp("dance"))
    return folder


@pytest.fixture(autouse=True)
def _free_domains_again():
    """A process keeps its ROS domains until it ends, and there are fewer of them than tests."""
    held = len(isolation._claims)
    yield
    while len(isolation._claims) > held:
        isolation._claims.pop().close()


@pytest.fixture
def graphs(tmp_path):
    """Starts graphs, each in a ROS domain of its own, and ends whatever is left of them."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Graph(tmp_path, *arguments, **options))
