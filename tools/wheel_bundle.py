"""Copies the libraries that some binaries need out of the toolchain, under names that nothing else in a process has.

Renaming the files is not enough beside pyarrow, which has its own Arrow and C++ runtime: the loader shares some of
libstdc++'s symbols across the process, and any symbol under RTLD_GLOBAL. So the symbols are renamed too.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A process must have only one unwinder.
SYSTEM_LIBRARIES = {"libgcc_s.so.1"}
SYSTEM_AUTHORITIES = b"/etc/ssl/certs/ca-certificates.crt"


def _run(prefix: Path, tool: str, *arguments: str | Path) -> list[str]:
    """The words that a program of the toolchain prints."""
    program = next((prefix / "bin").glob(f"*-conda-linux-gnu-{tool}"), prefix / "bin" / tool)
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def _needed_libraries(binaries: list[Path], prefix: Path) -> set[str]:
    needed: set[str] = set()
    waiting = list(binaries)
    while waiting:
        for name in set(_run(prefix, "patchelf", "--print-needed", waiting.pop())) - needed - SYSTEM_LIBRARIES:
            if (prefix / "lib" / name).exists():
                needed.add(name)
                waiting.append(prefix / "lib" / name)
    return needed


def _forget_prefix(binary: Path, prefix: Path) -> None:
    """Otherwise OpenSSL, for one, would read its settings from the builder's path on the user's machine."""
    content = binary.read_bytes()
    for old, new in [(bytes(prefix / "ssl/cacert.pem"), SYSTEM_AUTHORITIES), (bytes(prefix), b"/nonexistent")]:
        content = content.replace(old, new.rjust(len(old), b"/")[: len(old)])
    binary.write_bytes(content)


def _copy_licenses(libraries: set[str], prefix: Path, licenses: Path) -> None:
    lines = []
    for record in sorted((prefix / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if not any(f"lib/{library}" in package["files"] for library in libraries):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        texts = Path(package.get("extracted_package_dir") or "") / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, licenses / package["name"])
    (licenses / "BUNDLED").write_text("The libraries in ovate/lib are conda-forge's builds of:\n\n" + "".join(lines))


def bundle(binaries: list[Path], prefix: Path, folder: Path, licenses: Path) -> None:
    """Adds the libraries to `folder`, and changes `binaries` in place to use them."""
    names = {name: name.replace(".so", "-ovate.so", 1) for name in sorted(_needed_libraries(binaries, prefix))}
    libraries = [Path(shutil.copy(prefix / "lib" / old, folder / new)) for old, new in names.items()]
    # nm also prints the name of each file, with a colon.
    listed = _run(prefix, "nm", "-Dj", "--defined-only", "--without-symbol-versions", *libraries)
    symbols = {symbol for symbol in listed if not symbol.endswith(":")}

    def relink(binary: Path) -> None:
        _run(prefix, "strip", "--strip-unneeded", binary)
        _forget_prefix(binary, prefix)
        needed = [name for name in _run(prefix, "patchelf", "--print-needed", binary) if name in names]
        replacements = [word for name in needed for word in ("--replace-needed", name, names[name])]
        own_symbols = set(_run(prefix, "nm", "-Dj", "--without-symbol-versions", binary))
        with tempfile.NamedTemporaryFile("w") as renames:
            renames.writelines(f"{symbol} {symbol}.ovate\n" for symbol in own_symbols & symbols)
            renames.flush()
            _run(prefix, "patchelf", *replacements, "--set-soname", binary.name, binary)
            _run(prefix, "patchelf", "--rename-dynamic-symbols", renames.name, binary)
        search_path = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
        _run(prefix, "patchelf", "--force-rpath", "--set-rpath", search_path, binary)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(relink, [*binaries, *libraries]))
    _copy_licenses(set(names), prefix, licenses)
