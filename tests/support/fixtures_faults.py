"""Runs ovate under `fault_shim.c`, which fails a chosen write or sync and simulates a power cut."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tools.toolchain import build_environment, toolchain


@pytest.fixture(scope="session")
def fault_shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "fault_shim.so"
    environment = build_environment(toolchain())
    source = Path(__file__).with_name("fault_shim.c")
    subprocess.run([environment["CC"], "-shared", "-fPIC", "-o", library, source, "-ldl"], env=environment, check=True)
    return library


class FaultyDisk:
    """Watches the folder `root`, which holds the home. What is in it when `environment` is called counts as synced."""

    def __init__(self, library, folder):
        self.library = library
        self.root = folder / "disk"
        self.home = self.root / "home"
        self.synced = folder / "synced"
        self.log = folder / "calls.log"
        self.hold = folder / "hold"
        self.root.mkdir()

    def restore(self, template):
        shutil.rmtree(self.home, ignore_errors=True)
        if template.exists():
            shutil.copytree(template, self.home)

    def environment(self, fault="", at="", errno=0):
        shutil.rmtree(self.synced, ignore_errors=True)
        self.synced.mkdir()
        self.log.write_text("")
        self.hold.touch()
        for path in [self.root, *self.root.rglob("*")]:
            kept = self.synced / str(path.stat().st_ino)
            if path.is_dir():
                kept.write_text("".join(f"{p.stat().st_ino} {'fd'[p.is_dir()]} {p.name}\n" for p in path.iterdir()))
            else:
                shutil.copyfile(path, kept)
        settings = {
            "ROOT": self.root,
            "DISK": self.synced,
            "LOG": self.log,
            "HOLD": self.hold,
            "AT": at,
            "ERRNO": errno,
        }
        return {"LD_PRELOAD": str(self.library), "FAULT": fault} | {f"FAULT_{k}": str(v) for k, v in settings.items()}

    def calls(self):
        return self.log.read_text().splitlines()

    def wait_until_held(self, call):
        deadline = time.monotonic() + 120
        while not any(line.startswith(call) and "/index/" in line for line in self.calls()):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def release(self):
        self.hold.unlink(missing_ok=True)

    def cut_power(self):
        """Leaves only the bytes and the names that were synced."""
        inode = str(self.root.stat().st_ino)
        shutil.rmtree(self.root)
        self._rebuild(self.root, inode, "d")

    def _rebuild(self, path, inode, kind):
        kept = self.synced / inode
        content = kept.read_bytes() if kept.exists() else b""
        if kind == "f":
            path.write_bytes(content)
            return
        path.mkdir()
        for line in content.decode().splitlines():
            child_inode, child_kind, name = line.split(" ", 2)
            self._rebuild(path / name, child_inode, child_kind)


@pytest.fixture
def disk(fault_shim, ovate, monkeypatch):
    """A FaultyDisk that holds the home of the `ovate` fixture."""
    disk = FaultyDisk(fault_shim, ovate.folder.resolve())
    ovate.home = disk.home
    monkeypatch.setenv("OVATE_HOME", str(disk.home))
    yield disk
    disk.release()
