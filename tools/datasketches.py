"""Installs the C++ headers of Apache DataSketches, which its makers ship in their Python source package."""

from __future__ import annotations

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.toolchain import install_once, toolchain

# The last source package that holds the headers; later ones clone them while they build.
REQUIREMENT = "datasketches==4.1.0 --hash=sha256:6a57e4d1e93ccf1035604e3d9181dbe490281673833ce5be477c197b1195c840"
FAMILIES = ("common", "hll", "quantiles", "theta")


def datasketches() -> Path:
    """The folder that holds the headers, with their LICENSE and NOTICE."""

    def install(folder: Path) -> None:
        folder.mkdir()
        with tempfile.TemporaryDirectory() as downloads:
            requirements = Path(downloads, "requirements.txt")
            requirements.write_text(REQUIREMENT)
            download = ["download", "--quiet", "--no-deps", "--no-binary", "datasketches", "--dest", downloads]
            python = toolchain() / "bin/python"
            subprocess.run([python, "-m", "pip", *download, "-r", requirements], check=True, stdout=sys.stderr)
            with tarfile.open(next(Path(downloads).glob("*.tar.gz"))) as archive:
                for member in archive:
                    parts = Path(member.name).parts[1:]
                    is_header = parts[:-1] in [(family, "include") for family in FAMILIES]
                    if (is_header or parts in [("LICENSE",), ("NOTICE",)]) and (file := archive.extractfile(member)):
                        (folder / parts[-1]).write_bytes(file.read())

    return install_once("datasketches", [REQUIREMENT, *FAMILIES], install)


if __name__ == "__main__":
    print(datasketches())
