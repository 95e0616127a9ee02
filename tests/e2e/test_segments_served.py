"""Real Druid serves ovate's nested, array and sketch columns with the same answers as its own."""

import uuid

import pytest

from tests.support import varied_rows
from tests.support.program import Ovate, index_spec

ROWS = 1500
INDEX_SPECS = {
    "default": {},
    "other": {
        "bitmap": {"type": "concise"},
        "dimensionCompression": "uncompressed",
        "longEncoding": "auto",
        "stringDictionaryEncoding": {"type": "frontCoded", "formatVersion": 1},
        "complexMetricCompression": "lz4",
    },
}
PATHS = {
    "id": ("$.id", "LONG"),
    "big": ("$.big", "LONG"),
    "city": ("$.at.city", "STRING"),
    "odd_key": ("$.at['x.y']", "DOUBLE"),
    "doc_tags": ("$.tags", "ARRAY<STRING>"),
    "first_tag": ("$.tags[0]", "STRING"),
    "any": ("$.any", "STRING"),
    "item_key": ("$.items[0].k", "LONG"),
    "item_flag": ("$.items[0].ok", "LONG"),
    "item_costs": ("$.items[1]", "ARRAY<DOUBLE>"),
}
VIRTUAL_COLUMNS = [
    {"type": "nested-field", "columnName": "doc", "outputName": name, "path": path, "expectedType": kind}
    for name, (path, kind) in PATHS.items()
]


def equals(column, kind, value):
    return {"type": "equals", "column": column, "matchValueType": kind, "matchValue": value}


def between(column, kind, lower, upper):
    return {"type": "range", "column": column, "matchValueType": kind, "lower": lower, "upper": upper}


def contains(column, kind, value):
    return {"type": "arrayContainsElement", "column": column, "elementMatchValueType": kind, "elementMatchValue": value}


NULLABLE = ["text", "count", "flag", "mixed", "words", "sometimes", "cast", "doc", "tags", "small", *PATHS]
FILTERS = [
    *({"type": "null", "column": column} for column in NULLABLE if column != "odd_key"),
    *(equals(column, "STRING", word) for column in ("text", "city", "tags") for word in ("", "😀", "\ufffd")),
    *(between(column, "STRING", "a", "😀") for column in ("text", "city", "word")),
    *(equals(column, "LONG", 1) for column in ("count", "flag", "id", "item_key", "item_flag")),
    *(between(column, "LONG", -1, 4) for column in ("count", "id")),
    *(between(column, "DOUBLE", 2.25, 30) for column in ("cost", "odd_key")),
    *(equals(column, "STRING", value) for column in ("mixed", "any") for value in ("ab", "3")),
    *(equals(column, "ARRAY<STRING>", value) for column in ("words", "doc_tags") for value in ([], ["a"], [None])),
    *(contains(column, "STRING", value) for column in ("words", "doc_tags", "sometimes") for value in ("東京", None)),
    equals("counts", "ARRAY<LONG>", [2]),
    contains("counts", "LONG", -3),
    contains("costs", "DOUBLE", None),
    contains("cast", "DOUBLE", 2.0),
    {"type": "like", "dimension": "text", "pattern": "a%"},
    {"type": "in", "dimension": "count", "values": ["0", "8", None]},
]


@pytest.fixture(scope="module")
def all_datasources(druid, tmp_path_factory):
    """For each indexSpec, the names of ovate's datasource and of Druid's."""
    ovate = Ovate(tmp_path_factory.mktemp("served"))
    source = varied_rows.write_varied_rows(ovate.folder / "varied.json", ROWS)
    schema = {
        "dimensionsSpec": {"dimensions": varied_rows.PLAIN_DIMENSIONS + varied_rows.AUTOMATIC_DIMENSIONS},
        "metricsSpec": varied_rows.METRICS + varied_rows.SKETCHES,
    }
    names = {case: [f"t{uuid.uuid4().hex[:12]}" for _ in range(2)] for case in INDEX_SPECS}
    for case, (ours, theirs) in names.items():
        tuning = {"indexSpec": INDEX_SPECS[case]}
        ovate.run(index_spec(ours, source, tuning=tuning, **schema), "--cluster", druid.overlord, "--no-wait")
        druid.run(index_spec(theirs, source, tuning=tuning, **schema))
    for pair in names.values():
        for name in pair:
            druid.wait_for_rows(name, ROWS)
    return names


@pytest.fixture(params=INDEX_SPECS)
def ask_both(request, druid, all_datasources):
    def ask(query):
        common = {"granularity": "all", "virtualColumns": VIRTUAL_COLUMNS}
        return [druid.query(common | query | {"dataSource": name}) for name in all_datasources[request.param]]

    return ask


def events(answer):
    return [row for batch in answer for row in batch["events"]]


def test_a_scan_gives_the_same_values(ask_both):
    columns = [dimension["name"] for dimension in varied_rows.AUTOMATIC_DIMENSIONS] + list(PATHS)
    ours, theirs = map(events, ask_both({"queryType": "scan", "columns": columns}))
    assert len(ours) == ROWS
    for our_row, their_row in zip(ours, theirs, strict=True):
        assert our_row == their_row


def test_filters_on_indexes_match_the_same_rows(ask_both):
    totals = [{"type": "count", "name": "rows"}, {"type": "longSum", "name": "checksum", "fieldName": "wide"}]
    for condition in FILTERS:
        ours, theirs = ask_both({"queryType": "timeseries", "filter": condition, "aggregations": totals})
        assert ours == theirs, condition
        assert 0 < theirs[0]["result"]["rows"] < ROWS, condition


@pytest.mark.parametrize(
    ("column", "kind"),
    [("text", "STRING"), ("cost", "DOUBLE"), ("mixed", "STRING"), ("counts", "ARRAY<LONG>"), ("city", "STRING")],
)
def test_groups_and_their_sketches_are_the_same(ask_both, column, kind):
    combining = {"count": "longSum", "HLLSketchBuild": "HLLSketchMerge"}
    aggregations = [
        metric | {"type": combining.get(metric["type"], metric["type"]), "fieldName": metric["name"]}
        for metric in varied_rows.METRICS + varied_rows.SKETCHES
    ]
    dimension = {"type": "default", "dimension": column, "outputType": kind}
    ours, theirs = ask_both({"queryType": "groupBy", "dimensions": [dimension], "aggregations": aggregations})
    assert len(theirs) > 5
    for our_group, their_group in zip(ours, theirs, strict=True):
        assert our_group == their_group
