"""The build backend: makes a wheel that holds the Python package, the program and every library that they need."""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import re
import shutil
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tools.build import build
from tools.toolchain import ROOT, conda_prefix, toolchain
from tools.wheel_bundle import bundle

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION = re.findall(r"project\(ovate VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"ovate-{VERSION}"
SOURCES = [
    "CMakeLists.txt",
    "LICENSE",
    "README.md",
    "cmake",
    "environment.yml",
    "pyproject.toml",
    "python",
    "src",
    "tools",
]


def _python_target() -> tuple[Path, str]:
    """The interpreter to compile against, and the wheel's tag. From 3.12 on, one module serves all versions."""
    if sys.version_info >= (3, 12):
        return toolchain() / "bin/python", "cp312-abi3"
    # A system Python's headers do not compile against the toolchain's sysroot.
    return conda_prefix("python311", ["python=3.11"]) / "bin/python", "cp311-cp311"


def _metadata() -> str:
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", PROJECT["name"]),
        ("Version", VERSION),
        ("Summary", PROJECT["description"]),
        ("License-Expression", PROJECT["license"]),
        ("Requires-Python", PROJECT["requires-python"]),
        ("Description-Content-Type", "text/markdown"),
    ]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        fields.append(("Provides-Extra", extra))
        fields += [("Requires-Dist", f'{requirement}; extra == "{extra}"') for requirement in requirements]
    readme: Path = ROOT / PROJECT["readme"]
    return "".join(f"{key}: {value}\n" for key, value in fields) + "\n" + readme.read_text()


def _lay_out_package(root: Path, python: Path, abi: str, licenses: Path) -> None:
    built = build("ovate", "_native", profile="wheel", python=python)
    shutil.copytree(ROOT / "python/ovate", root / "ovate", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "python/_ovate_command.py", root)
    shutil.copytree(toolchain() / "share/zoneinfo", root / "ovate/share/zoneinfo")
    (root / "ovate/bin").mkdir()
    # The folder may hold another Python's module too.
    (module,) = (built / "python/ovate").glob("_native.abi3.so" if abi.endswith("abi3") else "_native.cpython-311-*.so")
    binaries = [shutil.copy(built / "ovate", root / "ovate/bin"), shutil.copy(module, root / "ovate")]
    (root / "ovate/lib").mkdir()
    binaries += [
        shutil.copy(library, root / "ovate/lib")
        for library in (built / "libovate.so", *built.glob(f"libovate_*-{VERSION}.so"))
    ]
    bundle([Path(binary) for binary in binaries], toolchain(), root / "ovate/lib", licenses)


def _pack(root: Path, wheel: Path) -> None:
    record_name = f"{NAME}.dist-info/RECORD"
    record = f"{record_name},,\n"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(path for path in root.rglob("*") if path.is_file()):
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).rstrip(b"=").decode()
            record += f"{file.relative_to(root)},sha256={digest},{file.stat().st_size}\n"
            archive.write(file, file.relative_to(root))
        archive.writestr(record_name, record)


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    # pip isolates a build through this variable, which would reach into the toolchain's own Pythons.
    os.environ.pop("PYTHONPATH", None)
    python, abi = _python_target()
    tag = f"{abi}-manylinux_2_28_{platform.machine()}"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        info = root / f"{NAME}.dist-info"
        (info / "licenses").mkdir(parents=True)
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        _lay_out_package(root, python, abi, info / "licenses")
        (info / "METADATA").write_text(_metadata())
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: ovate\nRoot-Is-Purelib: false\nTag: {tag}\n")
        (info / "entry_points.txt").write_text(f"[console_scripts]\novate = {PROJECT['scripts']['ovate']}\n")
        wheel = Path(wheel_directory) / f"{NAME}-{tag}.whl"
        wheel.parent.mkdir(parents=True, exist_ok=True)
        _pack(root, wheel)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{NAME}.tar.gz"
    with tarfile.open(Path(sdist_directory) / name, "w:gz") as archive, tempfile.NamedTemporaryFile("w") as info:
        info.write(_metadata())
        info.flush()
        archive.add(info.name, f"{NAME}/PKG-INFO")
        for source in SOURCES:
            archive.add(
                ROOT / source, f"{NAME}/{source}", filter=lambda file: None if "__pycache__" in file.name else file
            )
    return name
