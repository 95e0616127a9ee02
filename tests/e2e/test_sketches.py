"""Sketches and first/last pairs that ovate stores, beside those that a real Druid stores of the same rows."""

import json
import uuid

import pytest

from tests.support.program import Ovate, index_spec

# Each size leaves the sketches in another of their forms.
SIZES = {"none": 0, "one": 1, "few": 6, "some": 100, "many": 6000}
ROWS = [{"t": "2024-01-01", "size": "none"}] + [
    {
        "t": f"2024-01-01T{n % 24:02}:{n // 24 % 60:02}:{n // 1440:02}",
        "size": size,
        "text": None if n % 24 == 5 else f"ü😀{n}",
        "whole": n,
        "real": n / 4,
        "list": [n, f"x{n % 7}"],
    }
    for size, count in SIZES.items()
    for n in range(count)
]
BUILDERS = {
    "unique": {"type": "hyperUnique"},
    "hll": {"type": "HLLSketchBuild"},
    "hll8": {"type": "HLLSketchBuild", "lgK": 8, "tgtHllType": "HLL_8", "stringEncoding": "utf8"},
    "theta": {"type": "thetaSketch", "size": 1024},
}
COUNTS = [
    builder | {"name": f"{kind}_{field}", "fieldName": field}
    for kind, builder in BUILDERS.items()
    for field in ("text", "whole", "real", "list")
]
OTHERS = [
    {"type": "quantilesDoublesSketch", "name": "spread", "fieldName": "real", "k": 4096},
    {"type": "stringLast", "name": "last_text", "fieldName": "text"},
    {"type": "doubleFirst", "name": "first_real", "fieldName": "real"},
]
SPREAD = {"field": {"type": "fieldAccess", "fieldName": "spread"}}
QUANTILES = [
    SPREAD | {"type": "quantilesDoublesSketchToQuantiles", "name": "quantiles", "fractions": [0, 0.1, 0.5, 1]},
    SPREAD | {"type": "quantilesDoublesSketchToRank", "name": "rank", "value": 1},
    SPREAD | {"type": "quantilesDoublesSketchToCDF", "name": "cdf", "splitPoints": [0, 1]},
    SPREAD | {"type": "quantilesDoublesSketchToHistogram", "name": "histogram", "numBins": 5},
]


def spec(datasource):
    return index_spec(
        datasource,
        ROWS,
        dimensionsSpec={"dimensions": ["size"]},
        metricsSpec=COUNTS + OTHERS,
        granularitySpec={"segmentGranularity": "day", "queryGranularity": "day"},
    )


def by_size(datasource, metrics, **more):
    merging = [m | {"type": m["type"].replace("Build", "Merge"), "fieldName": m["name"]} for m in metrics]
    query = {"queryType": "groupBy", "granularity": "all", "dimensions": ["size"], "intervals": ["2024/2025"]}
    return query | {"dataSource": datasource, "aggregations": merging} | more


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: f"{float(text):.9g}")


def assert_same(got, expected, *, is_merged=False):
    assert len(got) == len(expected) == len(SIZES)
    for ours, theirs in zip(got, expected, strict=True):
        for name, value in theirs["event"].items():
            if name.startswith("hll") and theirs["event"]["size"] in ("some", "many") and not is_merged:
                # Until it is merged, a full HLL sketch's estimate depends on the order and the batches of its values.
                assert ours["event"][name] == pytest.approx(value, rel=0.2 if "hll8" in name else 0.05), name
            else:
                assert rounded(ours["event"][name]) == rounded(value), f"{name} of {theirs['event']['size']}"


@pytest.fixture(scope="module")
def loaded(druid, tmp_path_factory):
    """The datasources that Druid and ovate loaded into the cluster. One thread keeps the order of the values."""
    theirs, ours = (f"{maker}{uuid.uuid4().hex[:12]}" for maker in ("druid", "ovate"))
    druid.run(spec(theirs))
    Ovate(tmp_path_factory.mktemp("sketches")).run(spec(ours), "--cluster", druid.overlord, "--threads=1")
    for datasource in (theirs, ours):
        druid.wait_for_rows(datasource, len(SIZES))
    return theirs, ours


def test_druid_reads_ovates_metrics_as_its_own(druid, loaded):
    theirs, ours = (druid.query(by_size(name, COUNTS + OTHERS, postAggregations=QUANTILES)) for name in loaded)
    assert_same(ours, theirs)


def test_merging_with_druids_sketches_of_the_same_values_adds_nothing(druid, loaded):
    theirs, ours = loaded
    # HLL changes its estimator once it merges, so the measure is Druid's sketch merged with itself.
    mixed, alone = (
        druid.query(by_size({"type": "union", "dataSources": [theirs, other]}, COUNTS)) for other in (ours, theirs)
    )
    assert_same(mixed, alone, is_merged=True)


def test_ovate_answers_as_druid_does(ovate, druid, loaded):
    query = by_size(loaded[0], COUNTS + OTHERS, postAggregations=QUANTILES)
    ovate.run(spec(loaded[0]), "--threads=1")
    assert_same(json.loads(ovate("query", ovate.write_json("query.json", query)).stdout), druid.query(query))
