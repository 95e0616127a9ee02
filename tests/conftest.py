import signal
from pathlib import Path

import pytest

from tests.support.program import Ovate

# A shell starts background jobs with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = [f"tests.support.{file.stem}" for file in sorted(Path(__file__).parent.glob("support/fixtures_*.py"))]


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the slow reliability tests in full")


def pytest_collection_modifyitems(items):
    """A real cluster loads and drops segments in its own time, so its tests get a second try."""
    for item in items:
        if "druid" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(scope="session")
def long_run(request):
    return request.config.getoption("--long")


@pytest.fixture
def ovate(tmp_path):
    return Ovate(tmp_path)
