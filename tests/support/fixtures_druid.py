"""A real Druid 33 for the tests."""

import contextlib
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from tests.support import real_druid
from tests.support.prerequisites import free_ports, require_programs


class Druid:
    """A running cluster with local deep storage."""

    def __init__(self, folder, port):
        self.folder = folder
        self.deep_storage = folder / "segments"
        self.overlord = f"http://localhost:{port + real_druid.PORTS['coordinator']}"
        self.broker = f"http://localhost:{port + real_druid.PORTS['broker']}"

    def run(self, spec):
        status = real_druid.run_task(self.overlord, spec)
        assert status["statusCode"] == "SUCCESS", status["errorMsg"]

    def query(self, query):
        return real_druid.http(f"{self.broker}/druid/v2", {"intervals": ["1000/9000"]} | query)

    def wait_for_rows(self, datasource, rows):
        """Waits until the Broker counts exactly this many."""
        count = {"queryType": "timeseries", "dataSource": datasource, "aggregations": [{"type": "count", "name": "n"}]}
        deadline = time.monotonic() + 120
        while (found := sum(row["result"]["n"] for row in self.query(count | {"granularity": "all"}))) != rows:
            assert time.monotonic() < deadline, f"the Broker counts {found} rows, not {rows}"
            time.sleep(0.2)


@contextlib.contextmanager
def running_druid(folder, extensions=("druid-datasketches",), start_options=()):
    require_programs("java", "mvn")
    port = free_ports(len(real_druid.PORTS))
    script = [sys.executable, real_druid.__file__, f"--port={port}", *(f"--extension={name}" for name in extensions)]
    try:
        subprocess.run([*script, "start", folder, "--heap=1g", *start_options], check=True)
        yield Druid(folder, port)
    finally:
        subprocess.run([*script, "stop", folder], check=True)


@pytest.fixture(scope="session")
def druid(tmp_path_factory):
    """OVATE_TEST_DRUID names the folder of a cluster that `real_druid.py start` already runs on its default ports."""
    if folder := os.environ.get("OVATE_TEST_DRUID"):
        yield Druid(Path(folder), 18080)
    else:
        with running_druid(tmp_path_factory.mktemp("druid")) as cluster:
            yield cluster


@pytest.fixture
def datasource():
    """A name that no other test uses on the shared cluster."""
    return f"t{uuid.uuid4().hex[:12]}"
