"""A real HiveServer2 on HDFS, in a time zone far from UTC."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support import real_hive
from tests.support.prerequisites import free_ports, require_programs


@pytest.fixture(scope="module")
def hive(tmp_path_factory):
    require_programs("java", "mvn")
    folder = tmp_path_factory.mktemp("hive")
    port = free_ports(len(real_hive.PORTS))
    script = [sys.executable, real_hive.__file__, f"--port={port}"]
    try:
        subprocess.run(
            [*script, "start", folder, "--hdfs", "--timezone=America/Los_Angeles", "--timeout=600"], check=True
        )
        yield SimpleNamespace(port=port, webhdfs=f"http://127.0.0.1:{port + real_hive.PORTS['webhdfs']}")
    finally:
        subprocess.run([*script, "stop", folder], check=True)
