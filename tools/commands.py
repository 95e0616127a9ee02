"""The commands of ./dev."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable

from tools import lint, testing
from tools.build import build
from tools.toolchain import ROOT, python_environment


def ovate(arguments: list[str]) -> None:
    """ARGS: Build the program and run it"""
    program = build("ovate") / "ovate"
    os.execv(program, ["ovate", *arguments])


def build_targets(arguments: list[str]) -> None:
    """[TARGET...]: Build the program, as build/release/ovate"""
    build(*arguments or ["ovate"])


def test(arguments: list[str]) -> None:
    """[--long]: Run all tests; --long adds the slow reliability runs"""
    testing.run_unit_tests([])
    testing.run_end_to_end_tests(arguments)


def unit(arguments: list[str]) -> None:
    """[FOLDER...]: Run the C++ tests of these folders; options go to GoogleTest"""
    options = [word for word in arguments if word.startswith("-")]
    testing.run_unit_tests([word for word in arguments if word not in options], options)


def pytest(arguments: list[str]) -> None:
    """ARGS: Run end-to-end tests; arguments go to pytest"""
    testing.run_end_to_end_tests(arguments)


def python(arguments: list[str]) -> None:
    """ARGS: Run Python with the ovate package importable"""
    interpreter = python_environment("test")
    os.execve(interpreter, [str(interpreter), *arguments], testing.runtime_environment(build("ovate", "_native")))


def sanitize(_: list[str]) -> None:
    """Run the core's C++ tests under ASan and UBSan, and the threaded ones under TSan"""
    testing.run_unit_tests(testing.CORE_FOLDERS, profile="asan")
    testing.run_unit_tests(testing.THREADED_FOLDERS, profile="tsan")


def bench(arguments: list[str]) -> None:
    """[SUITE...]: Time ovate beside Druid, DuckDB and ClickHouse"""
    interpreter = python_environment("bench")
    os.chdir(ROOT)
    os.execve(
        interpreter,
        [str(interpreter), "-m", "bench", *arguments],
        testing.runtime_environment(build("ovate", "_native", profile="release")),
    )


def package(_: list[str]) -> None:
    """Build a self-contained wheel in dist/, for the Python that runs this"""
    from tools import wheel

    print(ROOT / "dist" / wheel.build_wheel(str(ROOT / "dist")))


def run_linters(arguments: list[str]) -> None:
    """[PATH...]: Check with clang-format, clang-tidy, ruff and mypy"""
    lint.lint(arguments)


def format_code(arguments: list[str]) -> None:
    """[PATH...]: Format the code in place"""
    lint.format_code(arguments)


COMMANDS: dict[str, Callable[[list[str]], None]] = {
    "ovate": ovate,
    "build": build_targets,
    "test": test,
    "unit": unit,
    "pytest": pytest,
    "python": python,
    "sanitize": sanitize,
    "bench": bench,
    "package": package,
    "lint": run_linters,
    "format": format_code,
}


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name not in COMMANDS:
        print("Usage: ./dev COMMAND\n")
        for word, run in COMMANDS.items():
            takes, _, job = str(run.__doc__).rpartition(": ")
            print(f"  {word + ' ' + takes:20}{job}")
        print("\nOVATE_DEV_PROFILE chooses the build: release (the default), debug, asan or tsan.")
        sys.exit(0 if name in ("-h", "--help") else 2)
    try:
        COMMANDS[name](arguments)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{os.path.basename(failure.cmd[0])} failed with status {failure.returncode}")
    except KeyboardInterrupt:
        sys.exit(130)
