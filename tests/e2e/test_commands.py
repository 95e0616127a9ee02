"""run, ls, inspect, undo and verify, as a person at a terminal meets them."""

import json
import os
import pty
import re
import shutil
import stat

import pytest

from tests.support.prerequisites import ROOT
from tests.support.program import compact_spec, index_spec, kill_spec
from tests.support.tagged_rows import APPEND, shown, stray_files, tagged_spec, tags

COMMANDS = ["run", "load", "export", "query", "ls", "inspect", "undo", "diff", "verify", "serve"]
CSV = {"type": "csv", "findColumnsFromHeader": True}


def report_of(ovate, spec, *arguments, **options):
    return json.loads(ovate.run(spec, "--json", *arguments, **options).stdout)


def test_the_example_runs(ovate):
    home = ["--home", ovate.home]
    assert "trips: succeeded" in ovate("run", "examples/trips.json", *home, cwd=ROOT).stdout
    trips = len((ROOT / "examples/trips.csv").read_text().splitlines()) - 1
    assert sum(row["trips"] for row in ovate.rows("trips")) == trips
    answer = json.loads(ovate("query", "examples/busiest-stations.json", *home, cwd=ROOT).stdout)
    assert answer[0]["result"][0]["origin"] == "Central Station"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(ovate, command):
    assert f"  {command} " in ovate("--help").stdout
    assert re.search(rf"EXAMPLES:\n.*ovate {command}", ovate(command, "--help").stdout)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name a command"),
        (["rnu"], '"rnu" is not a command'),
        (["run"], "SPEC is required"),
        (["run", "missing.json"], "missing.json: No such file"),
        (["ls", "--colour"], "--colour"),
        (["ls", "--threads", "0"], "--threads: expected a whole number"),
        (["ls", "--memory", "lots"], "--memory: expected a size"),
        (["ls", "nothing"], "no datasource nothing"),
        (["inspect", "nothing"], "neither a segment's id"),
        (["verify"], "there is no home"),
        (["undo", "nothing"], "no record of a task nothing"),
    ],
)
def test_a_bad_call_exits_with_2_and_creates_nothing(ovate, arguments, words):
    result = ovate(*arguments, status=2)
    assert words in result.stderr
    assert not result.stdout
    assert not ovate.home.exists()


def test_variables_stand_in_for_options(ovate):
    env = {"OVATE_HOME": "elsewhere", "OVATE_JSON": "1"}
    assert json.loads(ovate.run(tagged_spec("a", [1]), env=env).stdout)["ovate"]["status"] == "SUCCESS"
    assert "\nd " in ovate("ls", env=env | {"OVATE_JSON": "0"}).stdout
    assert ovate.json("ls", "--home", "third", env=env) == []


def test_the_summary_accounts_for_every_row(ovate):
    ovate.run(tagged_spec("old", [1, 2]))
    rows = [{"t": "2024-01-01", "page": page} for page in "aaabx"] + [
        {"t": t, "page": "z"} for t in ["2030-01-01", "soon"]
    ]
    spec = index_spec(
        "d",
        rows,
        granularitySpec={"intervals": ["2024-01-01/2024-01-03"]},
        transformSpec={"filter": {"type": "not", "field": {"type": "in", "dimension": "page", "values": ["x"]}}},
    )
    summary = " ".join(ovate.run(spec, "--max-parse-exceptions", "1").stdout.split())
    assert "rows read 7 stored 2 rolled up 2 filtered 1 outside the intervals 1 rejected 1" in summary
    assert re.search(r"replaced 1 segment, 2 rows, [\d.]+ k?B, in 2024-01-01/2024-01-02 ", summary)


def test_skipped_rows_are_kept_whole_and_private(ovate):
    (ovate.folder / "in.csv").write_text('t,page\n2024-01-01,a\nsoon,"b,\nc"\n2024-01-01,d\n')
    spec = index_spec("d", {"type": "local", "files": ["in.csv"]}, CSV, tuning={"maxSavedParseExceptions": 5})
    failed = ovate.run(spec, status=1).stderr
    assert all(words in failed for words in ["in.csv", "line 3", "soon", "--max-parse-exceptions"])
    assert not list(ovate.home.glob("rejects/*"))

    report = report_of(ovate, spec, "--max-parse-exceptions", "unlimited")
    path = ovate.home / report["ovate"]["rejectsFile"]
    rejected = json.loads(path.read_text())
    assert (rejected["line"], rejected["row"]) == (3, 'soon,"b,\nc"')
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    payload = report["ingestionStatsAndErrors"]["payload"]
    assert [event["errorType"] for event in payload["unparseableEvents"]["buildSegments"]] == ["unparseable"]
    assert report_of(ovate, spec, "--max-parse-exceptions", "1", "--no-rejects")["ovate"]["rejectsFile"] is None


@pytest.mark.parametrize("drop", [False, True])
def test_a_task_whose_rows_are_all_bad_replaces_nothing(ovate, drop):
    ovate.run(tagged_spec("old", [1]))
    spec = index_spec("d", [{"t": "soon"}], io={"dropExisting": drop}, granularitySpec={"intervals": ["2024/2025"]})
    assert "none of its rows" in ovate.run(spec, "--max-parse-exceptions", "5", status=1).stderr
    assert tags(ovate) == ["old"]


def test_a_correction_is_named_in_the_report(ovate):
    spec = index_spec("d", {"type": "inline", "data": "t;page\n2024-01-01;a\n"}, CSV)
    assert "corrected" in ovate.run(spec).stdout
    assert report_of(ovate, spec)["ovate"]["corrections"]


def test_several_specs_are_checked_first_and_stop_at_a_failure(ovate):
    first, last = (ovate.write_json(f"{tag}.json", tagged_spec(tag, [1], io=APPEND)) for tag in ["first", "last"])
    assert "wrong.json" in ovate("run", first, ovate.write_json("wrong.json", {"type": "index"}), status=2).stderr
    assert not ovate.home.exists()
    failing = ovate.write_json("failing.json", index_spec("d", [{"t": "soon"}]))
    assert "were not run" in ovate("run", first, failing, last, status=1).stderr
    assert tags(ovate) == ["first"]
    assert [task["status"] for task in ovate.json("ls", "--tasks")] == ["FAILED", "SUCCESS"]


def test_a_spec_comes_from_standard_input_and_loads_under_another_name(ovate):
    spec = json.dumps(tagged_spec("a", [1]))
    printed = json.loads(ovate("run", "-", "--datasource", "trial", "--print-spec", input=spec).stdout)
    assert printed["spec"]["dataSchema"]["dataSource"] == "trial"
    assert not ovate.home.exists()
    ovate("run", "-", "--datasource", "trial", input=spec)
    assert [(row["dataSource"], row["rows"]) for row in ovate.json("ls")] == [("trial", 2)]


def test_a_terminal_gets_a_progress_bar(ovate, disk):
    spec = ovate.write_json("spec.json", tagged_spec("a", [1], 1000))
    screen, terminal = pty.openpty()
    with ovate.start("run", spec, stderr=terminal, env=disk.environment("hold", "fdatasync")) as process:
        os.close(terminal)
        drawn = b""
        while b"1,000 rows" not in drawn:
            drawn += os.read(screen, 4096)
        disk.release()
        assert b"rows/s" in drawn
        assert "succeeded" in process.communicate()[0]
    os.close(screen)


def test_ls_and_inspect_show_what_is_stored(ovate):
    ovate.run(tagged_spec("month", [1, 2, 3], granularitySpec={"segmentGranularity": "month", "rollup": False}))
    for tag in ["gone", "day"]:
        ovate.run(tagged_spec(tag, [2]))
    segments = ovate.json("ls", "d", "--all")
    assert [(s["state"], s["totalRows"]) for s in segments] == [("partly hidden", 6), ("visible", 2), ("unused", 2)]
    assert segments[0]["identifier"] in ovate("ls", "d").stdout

    zipped = shutil.make_archive(ovate.folder / "index", "zip", segments[0]["loadSpec"]["path"])
    for name in [segments[0]["identifier"], segments[0]["loadSpec"]["path"], zipped]:
        described = ovate.json("inspect", name)
        assert (described["rows"], described["size"]) == (6, segments[0]["size"])
        assert re.search(r"\ntag +dimension +STRING", ovate("inspect", name).stdout)


def test_undo_brings_back_what_was_replaced_until_it_is_killed(ovate):
    ovate.run(tagged_spec("old", [1, 2]))
    before = shown(ovate)
    dropping = {"io": {"dropExisting": True}, "granularitySpec": {"intervals": ["2024/2025"], "rollup": False}}
    ovate.run(tagged_spec("new", [2, 3], **dropping) | {"id": "overwrite"})
    ovate.run(tagged_spec("more", [1], io=APPEND) | {"id": "append"})
    assert "would be lost" in ovate("undo", "overwrite", status=1).stderr
    assert tags(ovate) == ["more", "new"]
    ovate("undo", "append")
    assert "restored   2 segments, 4 rows" in ovate("undo", "overwrite").stdout
    assert shown(ovate) == before

    ovate.run(tagged_spec("newer", [1]) | {"id": "again"})
    assert report_of(ovate, kill_spec("d"))["ovate"]["killed"]["segments"] == 4
    assert "kill task" in ovate("undo", "again", status=1).stderr
    assert tags(ovate) == ["newer", "old"]
    assert stray_files(ovate) == []


def test_compaction_keeps_the_schema_and_values_of_each_chunk(ovate):
    def load(day, dimension, value, **options):
        rows = [{"t": f"2024-01-0{day}", "x": value}]
        ovate.run(index_spec("d", rows, dimensionsSpec={"dimensions": [dimension]}, **options))

    load(1, {"type": "long", "name": "x"}, 7)
    load(1, {"type": "long", "name": "x"}, 8, io=APPEND)
    load(2, "x", "007")
    load(2, {"type": "long", "name": "x"}, 9, io=APPEND)
    load(3, {"type": "auto", "name": "x"}, {"a": [1, 2]})
    load(4, {"name": "x", "multiValueHandling": "array"}, ["b", "a"])
    ovate.run(compact_spec("d"))
    assert len(ovate.json("ls", "d")) == 4
    query = ovate.write_json("query.json", {"queryType": "scan", "dataSource": "d", "intervals": ["2024/2025"]})
    values = [event["x"] for part in json.loads(ovate("query", query).stdout) for event in part["events"]]
    assert values == [7, 8, "007", "9", {"a": [1, 2]}, ["b", "a"]]


def test_compaction_joins_a_partly_hidden_chunk_with_what_hides_it(ovate):
    ovate.run(tagged_spec("month", [1, 2, 3], granularitySpec={"segmentGranularity": "month", "rollup": False}))
    ovate.run(tagged_spec("day", [2]))
    before = shown(ovate)
    ovate.run(compact_spec("d", "2024-01-03/2024-01-04"))
    assert [segment["totalRows"] for segment in ovate.json("ls", "d")] == [6]
    assert shown(ovate) == before
    assert "nothing to compact" in ovate.run(compact_spec("d", "2020/2021"), status=1).stderr


def test_a_reindex_of_many_batches_reads_only_visible_rows(ovate):
    (ovate.folder / "in.csv").write_text("t,n\n" + "".join(f"2024-01-0{n % 3 + 1},{n}\n" for n in range(150_000)))
    schema = {"dimensionsSpec": {"dimensions": [{"type": "long", "name": "n"}]}}
    by_month = {"segmentGranularity": "month", "rollup": False}
    ovate.run(index_spec("d", {"type": "local", "files": ["in.csv"]}, CSV, granularitySpec=by_month, **schema))
    ovate.run(index_spec("d", [{"t": "2024-01-02", "n": -1}], **schema))
    copy = index_spec(
        "sums",
        {"type": "druid", "dataSource": "d", "interval": "2024/2025"},
        timestampSpec={"column": "__time", "format": "millis"},
        metricsSpec=[{"type": "longSum", "name": "n", "fieldName": "n"}],
        granularitySpec={"segmentGranularity": "day"},
    )
    ovate.run(copy)
    assert [row["n"] for row in ovate.rows("sums")] == [sum(range(0, 150_000, 3)), -1, sum(range(2, 150_000, 3))]


def test_no_secret_of_a_spec_reaches_the_home(ovate):
    spec = index_spec("d", [{"t": "2024-01-01"}]) | {"context": {"password": "hunter2"}}
    assert "hunter2" not in ovate.run(spec, "--json").stdout
    assert not [path for path in ovate.home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("damage", ["flip", "truncate", "remove"])
def test_verify_names_a_damaged_segment(ovate, damage):
    ovate.run(tagged_spec("a", [1, 2]))
    assert "checked 2 segments" in ovate("verify").stdout
    segment = ovate.json("ls", "d")[1]
    file = ovate.home / segment["loadSpec"]["path"] / "00000.smoosh"
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content[: 100 if damage == "truncate" else None])
    if damage == "remove":
        file.unlink()
    (problem,) = ovate.json("verify", status=1)["problems"]
    assert segment["identifier"] in problem
    if damage != "flip":
        assert segment["identifier"] in ovate.run(compact_spec("d"), status=1).stderr
