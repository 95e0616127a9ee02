"""Formats and lints the code."""

from __future__ import annotations

import hashlib
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tools.build import DEFAULT_PROFILE, JOBS, configure
from tools.toolchain import CACHE, ROOT, python_environment, toolchain

PROJECT_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def cpp_files(paths: Sequence[str]) -> list[Path]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()
    return [ROOT / name for name in names if name.endswith((".cpp", ".h")) and (ROOT / name).exists()]


def run_python_tool(*arguments: str) -> bool:
    return subprocess.run([python_environment("test"), "-m", *arguments], cwd=ROOT, check=False).returncode == 0


def run_clang_format(files: Sequence[Path], *options: str) -> bool:
    return (
        not files or subprocess.run([toolchain() / "bin/clang-format", *options, *files], check=False).returncode == 0
    )


def format_code(paths: Sequence[str]) -> None:
    run_clang_format(cpp_files(paths), "-i")
    if python_paths := [path for path in paths or ["."] if path.endswith(".py") or (ROOT / path).is_dir()]:
        run_python_tool("ruff", "format", "--quiet", *python_paths)
        run_python_tool("ruff", "check", "--quiet", "--fix", *python_paths)


@cache
def usable_folders(folder: str) -> set[str]:
    """The folder of src/, those that its CMakeLists.txt USES, and what those use."""
    uses = re.search(r"USES ([a-z_ ]+)", (ROOT / "src" / folder / "CMakeLists.txt").read_text())
    return {folder}.union(*map(usable_folders, uses[1].split() if uses else []))


def includes_run_one_way(files: Sequence[Path]) -> bool:
    faults = [
        f"{file.relative_to(ROOT)} may not include {header}"
        for file in files
        if file.is_relative_to(ROOT / "src")
        for header in PROJECT_INCLUDE.findall(file.read_text())
        if header.split("/")[0] not in usable_folders(file.relative_to(ROOT / "src").parts[0])
    ]
    print(*faults, sep="\n", end="\n" * bool(faults))
    return not faults


def with_project_headers(file: Path, found: set[Path]) -> set[Path]:
    found.add(file)
    for name in PROJECT_INCLUDE.findall(file.read_text()):
        for header in (ROOT / "src" / name, ROOT / "tests/unit" / name, file.parent / name):
            if header.exists() and header not in found:
                with_project_headers(header, found)
    return found


def passes_clang_tidy(source: Path, compile_command: str) -> bool:
    """Runs clang-tidy, unless it has already passed this source with these headers and settings."""
    inputs = [ROOT / ".clang-tidy", *sorted(with_project_headers(source, set()))]
    passed = CACHE / "clang-tidy" / hashlib.sha256(b"".join(file.read_bytes() for file in inputs)).hexdigest()
    if passed.exists():
        return True
    prefix = toolchain()
    flags = [
        word for word in shlex.split(compile_command)[1:] if word.startswith(("-I", "-D", "-isystem", "-std", "/"))
    ]
    target = "x86_64-conda-linux-gnu"
    platform = [f"--target={target}", f"--sysroot={prefix / target / 'sysroot'}", f"--gcc-toolchain={prefix}"]
    command = [str(prefix / "bin/clang-tidy"), "--quiet", str(source), "--", *platform]
    command += [flag for flag in flags if flag != str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    passed.parent.mkdir(exist_ok=True)
    passed.touch()
    return True


def run_clang_tidy(files: Sequence[Path]) -> bool:
    database = json.loads((configure(DEFAULT_PROFILE) / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database if Path(entry["file"]) in files}
    with ThreadPoolExecutor(JOBS) as pool:
        return all(list(pool.map(passes_clang_tidy, commands.keys(), commands.values())))


def lint(paths: Sequence[str]) -> None:
    files = cpp_files(paths)
    results = [
        run_python_tool("ruff", "check", "--quiet"),
        run_python_tool("ruff", "format", "--quiet", "--check"),
        run_python_tool("mypy"),
        run_clang_format(files, "--dry-run", "--Werror"),
        includes_run_one_way(files),
        run_clang_tidy(files),
    ]
    if not all(results):
        sys.exit("lint failed")
