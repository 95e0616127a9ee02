"""ovate and real Druid run the same specs, and each reads what the other wrote."""

import json
import random
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import varied_rows
from tests.support.prerequisites import ROOT, druid_samples
from tests.support.program import Ovate, index_spec
from tests.support.segment_probe import probe_segments


def compressed_with(codec):
    return dict.fromkeys(("dimensionCompression", "metricCompression", "jsonCompression"), codec)


def front_coded(bucket, version):
    return {"stringDictionaryEncoding": {"type": "frontCoded", "bucketSize": bucket, "formatVersion": version}}


CONCISE = {"bitmap": {"type": "concise"}}
INDEX_SPECS = {
    "default": {},
    "lzf": compressed_with("lzf") | CONCISE | front_coded(4, 0) | {"longEncoding": "auto"},
    "zstd": compressed_with("zstd") | front_coded(16, 1) | {"complexMetricCompression": "zstd"},
    "uncompressed": compressed_with("uncompressed"),
    "none": {"metricCompression": "none", "longEncoding": "auto", "complexMetricCompression": "lz4"},
}
CASES = [*INDEX_SPECS, "tall", "tall-concise", "wikipedia"]


def write_tall_rows(path):
    """Enough rows for several blocks, and for bitmaps with every kind of container."""
    rng = random.Random(2)
    with path.open("w") as lines:
        for number in range(90_000):
            stretch = number // 9000
            row = {
                "t": varied_rows.START + number * 300 + rng.randrange(300),
                "flag": rng.random() < [0.5, 0.001, 0.97, 1, 0.06][stretch % 5],
                "skewed": int(rng.paretovariate(0.7)),
                "id": number * 7919 % 70_001,
                "amount": None if stretch % 2 else rng.randrange(50),
            }
            lines.write(json.dumps(row) + "\n")
    return {"type": "local", "files": [str(path)]}


def make_specs(folder):
    def spec(source, dimensions, metrics, index):
        schema = {"dimensionsSpec": {"dimensions": dimensions}, "metricsSpec": metrics}
        return index_spec("", source, tuning={"indexSpec": index}, **schema)

    varied = varied_rows.write_varied_rows(folder / "varied.json", 2000)
    dimensions = varied_rows.PLAIN_DIMENSIONS + varied_rows.AUTOMATIC_DIMENSIONS
    specs = {name: spec(varied, dimensions, varied_rows.METRICS, index) for name, index in INDEX_SPECS.items()}
    tall = write_tall_rows(folder / "tall.json")
    dimensions = ["flag", "skewed", "id", {"type": "long", "name": "amount"}]
    specs["tall"] = spec(tall, dimensions, [], {})
    specs["tall-concise"] = spec(tall, dimensions, [], INDEX_SPECS["lzf"])
    if (ROOT.parent / "shared/druid-samples").is_dir():
        specs["wikipedia"] = json.loads((druid_samples() / "tutorial/wikipedia-index.json").read_text())
        specs["wikipedia"]["spec"]["ioConfig"]["inputSource"]["baseDir"] = str(druid_samples() / "tutorial")
    return specs


@dataclass
class Twins:
    """The segments that ovate and Druid made of one spec."""

    datasource: str
    spec: dict
    ours: Path
    theirs: Path


def only_segment(folder):
    [version] = folder.rglob("version.bin")
    return version.parent


def program_segment(program, datasource):
    [folder] = program.home.glob(f"*/{datasource}")
    return only_segment(folder)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Ovate(tmp_path_factory.mktemp("segments"))


@pytest.fixture(scope="module")
def all_twins(program, druid):
    twins = {}
    for case, spec in make_specs(program.folder).items():
        name = spec["spec"]["dataSchema"]["dataSource"] = f"t{uuid.uuid4().hex[:12]}"
        program.run(spec)
        druid.run(spec)
        twins[case] = Twins(name, spec, program_segment(program, name), only_segment(druid.deep_storage / name))
    return twins


@pytest.fixture(scope="module")
def dumps(all_twins):
    """What each version of Druid finds in each segment."""
    segments = [segment for twins in all_twins.values() for segment in (twins.ours, twins.theirs)]
    return {
        version: dict(zip(segments, probe_segments(version, segments), strict=True)) for version in ("33.0.0", "37.0.0")
    }


@pytest.fixture(params=CASES)
def twins(request):
    if request.param == "wikipedia":
        druid_samples()
    return request.getfixturevalue("all_twins")[request.param]


def assert_same(ours, theirs, path="$"):
    """Names the first difference, where pytest would take minutes to show them all."""
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours if ours != theirs else ():
            assert_same(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index in range(len(ours)) if ours != theirs else ():
            assert_same(ours[index], theirs[index], f"{path}[{index}]")
    elif ours != theirs:
        pytest.fail(f"at {path}, ovate has {ours!r:.500} and Druid has {theirs!r:.500}")


@pytest.mark.parametrize("version", ["33.0.0", "37.0.0"])
def test_druid_finds_the_same_rows_bitmaps_and_metadata_as_in_its_own_segment(twins, dumps, version):
    assert len(dumps[version][twins.ours]["rows"]) >= 2000
    assert_same(dumps[version][twins.ours], dumps[version][twins.theirs])


def test_a_segment_is_at_most_five_percent_larger_than_druids(twins):
    ours, theirs = (sum(file.stat().st_size for file in folder.iterdir()) for folder in (twins.ours, twins.theirs))
    assert ours <= 1.05 * theirs


def test_ovate_describes_druids_segment_as_it_does_its_own(twins, program):
    def columns(segment):
        described = json.loads(program("inspect", segment, "--json").stdout)["columns"]
        return [{key: column[key] for key in ("name", "type", "role", "multiValue", "index")} for column in described]

    assert columns(twins.ours) == columns(twins.theirs)


def test_ovate_reads_the_rows_and_bitmaps_of_druids_segment(twins, dumps, program):
    """Druid's files take the place of those of a copy in ovate's home."""
    copy = f"{twins.datasource}_copy"
    program.run(twins.spec, "--datasource", copy)
    shutil.copytree(twins.theirs, program_segment(program, copy), dirs_exist_ok=True)

    def scan(datasource, **more):
        query = {"queryType": "scan", "dataSource": datasource, "intervals": ["1000/9000"]} | more
        answer = json.loads(program("query", program.write_json("query.json", query)).stdout)
        return [row for batch in answer for row in batch["events"]]

    rows, dump = scan(copy), dumps["33.0.0"][twins.theirs]
    assert_same(rows, scan(twins.datasource))
    types = {fact[0]: fact[1] for fact in dump["facts"][2:]}
    comparable = [name for name, kind in types.items() if not kind.startswith("COMPLEX") or kind == "COMPLEX<json>"]
    assert_same(*([[row[name] for name in comparable] for row in found] for found in (rows, dump["rows"])))

    for column in ("flag", "skewed", "word", "tags", "text", "channel"):
        if types.get(column) == "STRING":
            values = sorted(dump["bitmaps"]["bitmaps"][column].keys() - {"null"})[::2]
            found = scan(copy, columns=["__time"], filter={"type": "in", "dimension": column, "values": values})
            lists = [row[column] if isinstance(row[column], list) else [row[column]] for row in dump["rows"]]
            expected = [row["__time"] for row, held in zip(dump["rows"], lists, strict=True) if set(held) & set(values)]
            assert_same([row["__time"] for row in found], expected)
