"""Makes each input once, and keeps it in the cache."""

import json
import shutil
from pathlib import Path

import duckdb

from bench import shapes, variety, workloads
from tools.toolchain import CACHE

FOLDER = CACHE / "bench-data"
MAKERS = workloads.MAKERS | variety.MAKERS | shapes.MAKERS | {"hourly_years": variety.hourly_years}


class MissingInput(Exception):
    """The benchmark needs something that a bare clone lacks."""


def spec_file(workload: str, scale: float = 1) -> Path:
    """The workload's task spec. Its input is in the folder of the same name."""
    if workload == "edits" and not workloads.WIKITICKER.exists():
        raise MissingInput("Druid's Wikipedia sample in ../shared/druid-samples")
    out = FOLDER / f"scale-{scale:g}"
    spec = out / f"{workload}.json"
    if not spec.exists():
        out.mkdir(parents=True, exist_ok=True)
        with duckdb.connect() as db:
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            MAKERS[workload](db, out, scale)
        shutil.rmtree(out / "scratch", ignore_errors=True)
    return spec


def spec_of(workload: str, scale: float = 1) -> workloads.Json:
    spec: workloads.Json = json.loads(spec_file(workload, scale).read_text())
    return spec


def files_of(spec: workloads.Json) -> list[Path]:
    source = spec["spec"]["ioConfig"]["inputSource"]
    return sorted(Path(source["baseDir"]).glob(source["filter"]))


def in_one_file(workload: str) -> workloads.Json:
    """The workload's spec, over its files joined into one."""
    spec = spec_of(workload)
    files = files_of(spec)
    joined = files[0].parent.with_name(f"{workload}-joined") / files[0].name
    if not joined.exists():
        joined.parent.mkdir(exist_ok=True)
        with open(partial := joined.with_suffix(".partial"), "wb") as out:
            for file in files:
                with open(file, "rb") as part:
                    if file.suffix != ".json" and file != files[0]:
                        part.readline()
                    shutil.copyfileobj(part, out)
        partial.rename(joined)
    spec["spec"]["ioConfig"]["inputSource"]["baseDir"] = str(joined.parent)
    return spec


def read_into_page_cache(spec: workloads.Json) -> None:
    for file in files_of(spec):
        with open(file, "rb") as data:
            while data.read(1 << 24):
                pass
