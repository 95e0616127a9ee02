"""`ovate run --dry-run` tells what a task would do, and does none of it."""

import json

from tests.support.program import compact_spec, index_spec, kill_spec

TWO_DAYS = [{"t": "2024-03-01", "city": "Oslo"}, {"t": "2024-03-05", "city": "Lima"}]


def try_out(ovate, spec, status=0):
    return json.loads(ovate.run(spec, "--dry-run", "--json", status=status).stdout)


def test_shows_the_schema_and_the_rows_as_they_would_be_stored(ovate):
    spec = index_spec(
        "d",
        [{"t": "2024-03-01T10:00", "city": "Oslo", "n": 1}, {"t": "2024-03-01T11:00", "city": "Oslo", "n": 2}],
        metricsSpec=[{"type": "longSum", "name": "total", "fieldName": "n"}],
        granularitySpec={"queryGranularity": "day"},
    )
    outcome = try_out(ovate, spec)
    assert [column["type"] for column in outcome["columns"]] == ["LONG", "STRING", "LONG"]
    assert outcome["rows"] == [{"__time": "2024-03-01T00:00:00.000Z", "city": "Oslo", "total": 3}]
    assert (outcome["runs"], outcome["sample"]["whole"], outcome["differences"]) == (True, True, [])
    assert not ovate.home.exists()


def test_says_what_would_be_replaced(ovate):
    ovate.run(index_spec("d", TWO_DAYS))
    first_day = {"interval": "2024-03-01T00:00:00.000Z/2024-03-02T00:00:00.000Z", "segments": 1, "rows": 1}
    assert try_out(ovate, index_spec("d", TWO_DAYS[:1]))["replaces"] == [first_day]
    assert try_out(ovate, index_spec("d", TWO_DAYS, io={"appendToExisting": True}))["replaces"] == []
    assert try_out(ovate, compact_spec("d", "2024-03-01/P1D"))["replaces"] == [first_day]

    partly_read = try_out(ovate, index_spec("d", TWO_DAYS[:1] * 13_000))
    assert (partly_read["sample"]["whole"], partly_read["replaces"]) == (False, [first_day])
    assert [stretch["interval"][:10] for stretch in partly_read["mayReplace"]] == ["2024-03-05"]

    assert try_out(ovate, kill_spec("d"))["replaces"] == []
    ovate.run(index_spec("d", TWO_DAYS[:1]))
    assert try_out(ovate, kill_spec("d"))["replaces"] == [first_day]
    assert len(try_out(ovate, kill_spec("d", markAsUnused=True))["replaces"]) == 2
    assert len(ovate.rows("d")) == 2


def test_says_of_each_spec_whether_it_runs_and_how_it_differs_from_druid(ovate):
    semicolons = {"type": "inline", "data": "t;city\n2024-03-01;Oslo\n"}
    specs = {
        "differs.json": index_spec("a", semicolons, {"type": "csv", "findColumnsFromHeader": True}),
        "bad-row.json": index_spec("b", [*TWO_DAYS, {"t": "soon"}]),
        "bad-spec.json": index_spec("c", TWO_DAYS, granularitySpec={"segmentGranularity": "fortnight"}),
    }
    paths = [ovate.write_json(name, spec) for name, spec in specs.items()]
    differs, bad_row, bad_spec = ovate("run", "--dry-run", *paths, status=2).stdout.split("\n== ")
    assert "would run" in differs
    assert 'unlike Druid split rows at ";"' in differs
    assert "would fail" in bad_row
    assert "line 3" in bad_row
    assert '"Lima"' in bad_row
    assert "segmentGranularity" in bad_spec
