"""The query engine against DuckDB, on segments that are long enough to have many blocks, morsels and slices."""

import json

import duckdb
import pytest

from tests.support.fixtures_server import OvateServer
from tests.support.program import Ovate, index_spec

START, HOUR = 1_704_067_200_000, 3_600_000
# One long day, and many short ones.
ROWS = f"""
    SELECT {START} + CASE WHEN i < 150000 THEN i // 2 * 1000 ELSE (i - 149000) * 100000 END AS t, i AS id,
           CASE WHEN i % 11 > 0 THEN 'a' || hash(i) % 7 END AS a, 'b' || hash(i + 1) % 40000 AS b,
           'c' || hash(i + 2) % 90000 AS c, CASE WHEN i % 13 > 0 THEN (hash(i + 3) % 100)::BIGINT END AS n
    FROM range(170000) rows(i)"""
TOTALS = [{"type": "count", "name": "rows"}, {"type": "longSum", "name": "sum", "fieldName": "id"}]
FILTERS = {
    "true": None,
    "a != 'a3'": {"type": "not", "field": {"type": "selector", "dimension": "a", "value": "a3"}},
    "b LIKE 'b123%' OR n >= 99": {
        "type": "or",
        "fields": [
            {"type": "like", "dimension": "b", "pattern": "b123%"},
            {"type": "range", "column": "n", "matchValueType": "LONG", "lower": 99},
        ],
    },
    "a IS NULL AND id % 5 = 0": {
        "type": "and",
        "fields": [{"type": "null", "column": "a"}, {"type": "expression", "expression": "id % 5 == 0"}],
    },
}
WITHIN = f"t >= {START + HOUR + 1} AND t < {START + 500 * HOUR}"


@pytest.fixture(scope="module")
def db():
    connection = duckdb.connect()
    connection.execute(f"CREATE TABLE d AS {ROWS}")
    return connection


@pytest.fixture(scope="module")
def broker(db, tmp_path_factory):
    ovate = Ovate(tmp_path_factory.mktemp("queries"))
    db.execute(f"COPY d TO '{ovate.folder}/d.csv'")
    source, csv = {"type": "local", "files": ["d.csv"]}, {"type": "csv", "findColumnsFromHeader": True}
    columns = ["a", "b", "c", {"name": "id", "type": "long"}, {"name": "n", "type": "long"}]
    hashed = {"forceGuaranteedRollup": True, "partitionsSpec": {"type": "hashed", "numShards": 2}}
    ovate.run(index_spec("by_time", source, csv, dimensionsSpec={"dimensions": columns}, tuning=hashed))
    by_string = {"dimensions": [*columns, {"name": "__time", "type": "long"}], "forceSegmentSortByTime": False}
    ovate.run(index_spec("by_string", source, csv, dimensionsSpec=by_string))
    with OvateServer(ovate, "--threads", 3) as server:
        yield server


def ask(broker, query_type, datasource="by_time", condition="true", **fields):
    common = {"dataSource": datasource, "intervals": ["2024-01-01T01:00:00.001/2024-01-21T20"], "granularity": "all"}
    return broker.query({"queryType": query_type, "filter": FILTERS[condition]} | common | fields)


@pytest.mark.parametrize("condition", FILTERS)
@pytest.mark.parametrize("datasource", ["by_time", "by_string"])
def test_groups_by_time_and_mixed_keys(broker, db, datasource, condition):
    fields = {"granularity": "hour", "aggregations": TOTALS, "context": {"resultAsArray": True}}
    rows = ask(
        broker, "groupBy", datasource, condition, dimensions=["a", {"dimension": "n", "outputType": "LONG"}], **fields
    )
    sql = f"SELECT t // {HOUR} * {HOUR}, a, n, count(*), sum(id) FROM d WHERE {WITHIN} AND ({condition})"
    assert list(map(tuple, rows)) == db.sql(f"{sql} GROUP BY ALL ORDER BY ALL NULLS FIRST").fetchall()


def test_groups_by_keys_too_wide_to_pack_at_once(broker, db):
    dimensions = [{"dimension": column, "outputName": f"k{i}"} for i, column in enumerate("bcbcab")]
    limit = {"type": "default", "columns": [{"dimension": "rows", "direction": "descending"}], "limit": 500}
    context = {"resultAsArray": True}
    rows = ask(broker, "groupBy", dimensions=dimensions, aggregations=TOTALS, limitSpec=limit, context=context)
    sql = f"SELECT b, c, b, c, a, b, count(*), sum(id) FROM d WHERE {WITHIN} GROUP BY ALL"
    assert list(map(tuple, rows)) == db.sql(f"{sql} ORDER BY 7 DESC, 1, 2, 5 NULLS FIRST LIMIT 500").fetchall()


def test_top_n_is_exact_over_many_values(broker, db):
    [bucket] = ask(broker, "topN", dimension="b", metric="sum", threshold=50, aggregations=TOTALS)
    sql = f"SELECT b, count(*), sum(id) FROM d WHERE {WITHIN} GROUP BY b ORDER BY 3 DESC, 1 LIMIT 50"
    assert [tuple(row.values()) for row in bucket["result"]] == db.sql(sql).fetchall()


@pytest.mark.parametrize("order", ["ascending", "descending"])
def test_a_scan_merges_partitions_by_time(broker, db, order):
    fields = {"columns": ["__time", "id"], "resultFormat": "compactedList", "batchSize": 50_000}
    batches = ask(broker, "scan", condition="a != 'a3'", order=order, **fields)
    rows = [tuple(row) for batch in batches for row in batch["events"]]
    assert len(batches[0]["events"]) == 50_000
    assert rows == sorted(rows, key=lambda row: row[0], reverse=order == "descending")
    assert sorted(rows) == db.sql(f"SELECT t, id FROM d WHERE {WITHIN} AND a != 'a3' ORDER BY ALL").fetchall()


def test_pages_of_a_scan_add_up(broker):
    def ids(**page):
        return [row["id"] for batch in ask(broker, "scan", columns=["id"], **page) for row in batch["events"]]

    assert ids(limit=70_000) + ids(offset=70_000, limit=3) + ids(offset=70_003) == ids()


@pytest.mark.parametrize("datasource", ["by_time", "by_string"])
def test_time_boundary_honours_filters(broker, db, datasource):
    condition = "a IS NULL AND id % 5 = 0"
    [answer] = ask(broker, "timeBoundary", datasource, condition)
    iso = "strftime(epoch_ms({}(t)), '%Y-%m-%dT%H:%M:%S.%gZ')"
    expected = db.sql(f"SELECT {iso.format('min')}, {iso.format('max')} FROM d WHERE {WITHIN} AND {condition}")
    assert [(answer["result"]["minTime"], answer["result"]["maxTime"])] == expected.fetchall()


@pytest.mark.parametrize(
    ("fields", "status", "error"),
    [
        ({"queryType": "timeseries", "granularity": "none"}, 400, "Resource limit exceeded"),
        ({"queryType": "groupBy", "dimensions": ["b", "c", "id"], "context": {"timeout": 1}}, 504, "Query timeout"),
        (
            {"queryType": "scan", "virtualColumns": [{"type": "expression", "name": "v", "expression": "v"}]},
            400,
            "itself",
        ),
        (
            {"queryType": "scan", "intervals": {"type": "segments", "segments": [{"itvl": "2024/P1D", "ver": "gone"}]}},
            500,
            "no used segment",
        ),
        (
            {
                "queryType": "timeseries",
                "granularity": "all",
                "postAggregations": [{"type": "HLLSketchUnion", "name": "u", "fields": [], "lgK": 260}],
            },
            400,
            "lgK: expected a number from 4 to 21",
        ),
    ],
)
def test_failures_have_druids_bodies(broker, fields, status, error):
    found, body = broker.call("/druid/v2", {"dataSource": "by_time", "intervals": ["2024/2025"]} | fields)
    assert (found, set(body)) == (status, {"error", "errorMessage", "errorClass", "host"})
    assert error in body["error"] + body["errorMessage"]


def test_the_command_answers_with_no_server(ovate):
    ovate.run(
        index_spec("d", [{"t": "2024-01-01", "doc": {"x": [4, {"y": 5}]}}], dimensionsSpec={"useSchemaDiscovery": True})
    )
    field = {"type": "nested-field", "columnName": "doc"}
    columns = [
        field | {"outputName": "y", "path": "$.x[1].y"},
        field | {"outputName": "x", "path": "$.x", "processFromRaw": True},
    ]
    query = {
        "queryType": "scan",
        "dataSource": "d",
        "intervals": "2024/2025",
        "columns": ["x", "y"],
        "virtualColumns": columns,
    }
    [batch] = json.loads(ovate("query", ovate.write_json("query.json", query)).stdout)
    assert batch["events"] == [{"x": [4, {"y": 5}], "y": 5}]
