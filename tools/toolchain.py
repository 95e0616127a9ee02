"""Installs the compiler and libraries of environment.yml into the user's cache, with nothing but Python."""

from __future__ import annotations

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(
    os.environ.get("OVATE_DEV_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ovate"
)
# Solving as of a date gives every machine the same versions without a lock file.
PACKAGES_AS_OF = datetime(2027, 1, 2, tzinfo=UTC)


def install_once(name: str, contents: Sequence[str], install: Callable[[Path], None]) -> Path:
    """The cached folder that `install` fills. Other contents get another folder; a broken install starts over."""
    folder = CACHE / f"{name}-{hashlib.sha256(' '.join(contents).encode()).hexdigest()[:12]}"
    complete = folder / ".complete"
    if complete.exists():
        return folder
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Installing {name} into {folder} (first use only)", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            complete.touch()
    return folder


def pip_install(python: Path, *arguments: str | Path) -> None:
    subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True, stdout=sys.stderr)


def conda_prefix(name: str, specs: Sequence[str]) -> Path:
    """A folder with these conda-forge packages."""

    def install_solver(folder: Path) -> None:
        venv.create(folder, with_pip=True)
        pip_install(folder / "bin/python", "py-rattler")

    def install(prefix: Path) -> None:
        solver = install_once("solver", ["py-rattler"], install_solver)
        subprocess.run([solver / "bin/python", __file__, prefix, *specs], check=True)

    return install_once(name, [*specs, PACKAGES_AS_OF.isoformat()], install)


def toolchain_specs() -> list[str]:
    listed = (ROOT / "environment.yml").read_text().partition("dependencies:")[2]
    return [line.strip().removeprefix("- ") for line in listed.splitlines() if line.strip().startswith("- ")]


def toolchain() -> Path:
    return conda_prefix("toolchain", toolchain_specs())


def python_environment(name: str) -> Path:
    """The interpreter of a virtual environment with the packages of tools/requirements/NAME.txt."""
    requirements = ROOT / "tools/requirements" / f"{name}.txt"
    base = toolchain() / "bin/python"

    def install(folder: Path) -> None:
        subprocess.run([base, "-m", "venv", folder], check=True)
        pip_install(folder / "bin/python", "--no-compile", "-r", requirements)

    return install_once(name, [requirements.read_text(), str(base)], install) / "bin/python"


def build_environment(prefix: Path) -> dict[str, str]:
    """The variables that point CMake at the toolchain in `prefix`, in place of activating it."""
    return os.environ | {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "CXX": str(prefix / "bin/x86_64-conda-linux-gnu-g++"),
        "CC": str(prefix / "bin/x86_64-conda-linux-gnu-gcc"),
        "CMAKE_PREFIX_PATH": str(prefix),
        # Relative paths let every checkout share one cache.
        "CCACHE_DIR": str(CACHE / "ccache"),
        "CCACHE_BASEDIR": str(ROOT),
        "CCACHE_NOHASHDIR": "true",
        "CCACHE_DEPEND": "true",
        "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime",
    }


async def _solve_and_install(prefix: str, specs: list[str]) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine, exclude_newer=PACKAGES_AS_OF)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(_solve_and_install(sys.argv[1], sys.argv[2:]))
    os._exit(0)  # rattler's threads can abort the interpreter while it shuts down
