"""The wheel runs the main job in a clean environment outside the checkout, beside PyPI's pyarrow."""

import os
import subprocess
import sys

import pytest

from tests.support.fixtures_stores import ACCOUNT, SECRET
from tests.support.prerequisites import ROOT, require, require_programs
from tools.toolchain import CACHE

JOB = """
import importlib, os, sys
sys.setdlopenflags(os.RTLD_NOW | int(sys.argv[1]))
for name in sys.argv[2:]:
    importlib.import_module(name)
import ovate, pyarrow as pa, pyarrow.orc, pyarrow.parquet as pq

table = pa.table({"t": pa.array([0, 1], pa.timestamp("s")), "x": [1.5, 2.5]})
pq.write_table(table, "a.parquet")
pa.orc.write_table(table, "a.orc")
for source in (table, "a.parquet", "a.orc"):
    ovate.load(source, "d", replace=True)
    assert pa.table(ovate.read("d"))["x"].to_pylist() == [1.5, 2.5]
try:
    ovate.load("missing.csv", "d")
except ovate.Error as error:
    assert "missing.csv" in str(error)
else:
    sys.exit("no error")
"""


def installed(folder, package):
    """A function that runs the programs of a new environment with the package and pyarrow."""
    builder = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], env=builder, check=True)
    subprocess.run(
        [folder / "venv/bin/pip", "install", "-q", "--no-compile", package, "pyarrow"], env=builder, check=True
    )

    def run(program, *arguments, env=None):
        clean = {"PATH": "/usr/bin:/bin", "AWS_EC2_METADATA_DISABLED": "true"} | (env or {})
        return subprocess.check_output([folder / "venv/bin" / program, *arguments], cwd=folder, env=clean, text=True)

    return run


def check_main_job(run, folder):
    (folder / "a.csv").write_text("t,city\n2024-01-01,Oslo\n")
    run("ovate", "load", "a.csv", "--datasource", "c")
    assert '"Oslo"' in run("ovate", "export", "c", "-o", "-")
    binaries = [*folder.glob("venv/lib/*/site-packages/ovate/bin/ovate"), *folder.glob("venv/lib/*/*/ovate/*.so")]
    binaries += folder.glob("venv/lib/*/site-packages/ovate/lib/libovate*")
    libraries = subprocess.check_output(["ldd", *binaries], text=True)
    assert len(binaries) == 5 and str(CACHE) not in libraries and "not found" not in libraries
    for scope in (os.RTLD_LOCAL, os.RTLD_GLOBAL):
        for order in (["ovate", "pyarrow"], ["pyarrow", "ovate"]):
            run("python", "-c", JOB, str(scope), *order)


def test_the_wheel(tmp_path, s3):
    wheel = subprocess.check_output([sys.executable, ROOT / "dev", "package"], text=True).strip()
    run = installed(tmp_path, wheel)
    check_main_job(run, tmp_path)
    # A profile, unlike keys in the environment, needs the bundled SDK.
    (tmp_path / "aws").write_text(f"[default]\naws_access_key_id={ACCOUNT}\naws_secret_access_key={SECRET}\n")
    profile = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws"), "AWS_ACCESS_KEY_ID": ""}
    run("ovate", "export", "c", "-o", f"{s3.uri}/c.csv", env=s3.env | profile)
    assert b"Oslo" in s3.get("c.csv")


def test_pip_installs_from_git(tmp_path, long_run):
    if not long_run:
        pytest.skip("builds the last commit anew; --long runs it")
    require_programs("git")
    require((ROOT / ".git").exists(), "a git checkout")
    check_main_job(installed(tmp_path, f"git+file://{ROOT}"), tmp_path)
