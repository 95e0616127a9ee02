"""Runs the unit tests (C++) and the end-to-end tests (pytest)."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.build import DEFAULT_PROFILE, build
from tools.toolchain import ROOT, python_environment

CORE_FOLDERS = ["base", "time", "column", "expression", "aggregate", "segment", "timeline", "input", "ingest"]
CORE_FOLDERS += ["deep_storage", "catalog"]
THREADED_FOLDERS = ["base", "column", "ingest", "deep_storage"]


def runtime_environment(build_folder: Path) -> dict[str, str]:
    """The variables under which tests find the built program, and no SDK looks for a metadata service."""
    return os.environ | {
        "OVATE_PROGRAM": str(build_folder / "ovate"),
        "PYTHONPATH": os.pathsep.join([str(build_folder / "python"), str(ROOT)]),
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
    }


def run_unit_tests(folders: Sequence[str], arguments: Sequence[str] = (), profile: str = DEFAULT_PROFILE) -> None:
    folders = folders or sorted({test.parent.name for test in (ROOT / "tests/unit").glob("*/*.cpp")})
    built = build(*(f"{folder}_test" for folder in folders), profile=profile)
    for folder in folders:
        command = [str(built / f"{folder}_test"), "--gtest_brief=1", *arguments]
        subprocess.run(command, cwd=ROOT, env=runtime_environment(built), check=True)


def run_end_to_end_tests(arguments: Sequence[str]) -> None:
    built = build("ovate", "_native")
    command = [str(python_environment("test")), "-m", "pytest", *arguments]
    subprocess.run(command, cwd=ROOT, env=runtime_environment(built), check=True)
