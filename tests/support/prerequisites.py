"""What some tests need beyond a bare clone. Without it they skip by name, except in CI, where they fail."""

import os
import shutil
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def require_programs(*names):
    for name in names:
        require(shutil.which(name), f"{name} on the PATH")


def druid_samples():
    """The folder of Apache Druid's public sample files, which are not part of this project."""
    folder = ROOT.parent / "shared/druid-samples"
    require(folder.is_dir(), "Druid's sample files in ../shared/druid-samples")
    return folder.resolve()


def free_ports(count=1):
    """The first of `count` neighbouring loopback ports that nothing listens on, below the range of client ports."""
    for first in range(20000 + os.getpid() % 500 * 20, 32000, count):
        probes = [socket.socket() for _ in range(count)]
        try:
            for offset, probe in enumerate(probes):
                probe.bind(("127.0.0.1", first + offset))
            return first
        except OSError:
            continue
        finally:
            for probe in probes:
                probe.close()
    raise RuntimeError("no free ports")
