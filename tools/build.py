"""Configures and builds the C++ code, one folder under build/ for each profile."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from tools.toolchain import ROOT, build_environment, toolchain

PROFILES = {
    "release": ["-DCMAKE_BUILD_TYPE=Release"],
    "wheel": ["-DCMAKE_BUILD_TYPE=Release"],
    "debug": ["-DCMAKE_BUILD_TYPE=Debug"],
    "asan": ["-DCMAKE_BUILD_TYPE=Debug", "-DOVATE_SANITIZE=address,undefined"],
    "tsan": ["-DCMAKE_BUILD_TYPE=Debug", "-DOVATE_SANITIZE=thread"],
}
DEFAULT_PROFILE = os.environ.get("OVATE_DEV_PROFILE", "release")
JOBS = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))


def configure(profile: str, python: Path | None = None) -> Path:
    """The profile's build folder, configured for the current toolchain and for its Python, or another."""
    prefix = toolchain()
    folder = ROOT / "build" / profile
    options = [
        *PROFILES[profile],
        "-DOVATE_TESTS=ON",
        "-DCMAKE_LINKER_TYPE=MOLD",
        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DPython_EXECUTABLE={python or prefix / 'bin/python'}",
    ]
    stamp = folder / "configured-with"
    if not stamp.exists() or stamp.read_text() != " ".join(options):
        command = ["cmake", "--fresh", "--log-level=WARNING", "-S", str(ROOT), "-B", str(folder), "-GNinja", *options]
        subprocess.run(command, env=build_environment(prefix), check=True, stdout=sys.stderr)
        stamp.write_text(" ".join(options))
    return folder


def build(*targets: str, profile: str = DEFAULT_PROFILE, python: Path | None = None) -> Path:
    """Builds the targets and returns the folder that holds them. Standard output stays free for the program."""
    folder = configure(profile, python)
    quiet = [] if sys.stderr.isatty() else ["--quiet"]
    command = ["ninja", "-j", str(JOBS), *quiet, *targets]
    subprocess.run(command, cwd=folder, env=build_environment(toolchain()), check=True, stdout=sys.stderr)
    return folder
