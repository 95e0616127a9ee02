"""The Overlord and the Coordinator of `ovate serve`, and what its operator sees."""

import json
import signal

import pytest

from tests.support.druid_api import PATIENCE, quote, wait_for
from tests.support.program import index_spec

TASKS = "/druid/indexer/v1/task"
COORDINATOR = "/druid/coordinator/v1"
ROWS = [{"t": "2024-01-01", "name": "a"}, {"t": "2024-01-02", "name": "b"}]


@pytest.fixture
def server(serve, held):
    return serve("--allow-host", held.host, "--task-slots", 3)


def ids(server, listing):
    return sorted(task["id"] for task in server.ok(f"/druid/indexer/v1/{listing}"))


def names(server, datasource="held"):
    return [row["name"] for row in server.rows(datasource)]


def test_a_task_has_a_status_payload_report_and_log(server):
    spec = index_spec("d", ROWS) | {"id": "día 1?"}
    task = server.run(spec)
    status = server.status(task)
    assert (status["status"], status["runnerStatusCode"], status["dataSource"]) == ("SUCCESS", "NONE", "d")
    assert names(server, "d") == ["a", "b"]
    assert server.task(task, "")["payload"] == spec
    stats = server.task(task, "reports")["ingestionStatsAndErrors"]["payload"]["rowStats"]
    assert stats["totals"]["buildSegments"]["processed"] == 2
    assert server.task(task, "log?offset=-10") == "succeeded\n"
    assert server.call(TASKS, spec)[0] == 400
    assert server.call(f"{TASKS}/unknown/status")[0] == 404


def test_a_bad_spec_is_refused_with_its_path(server):
    status, reply = server.call(TASKS, index_spec("d", ROWS, tuning={"maxRowsInMemory": "many"}))
    assert status == 400
    assert "spec.tuningConfig.maxRowsInMemory" in reply["error"]
    assert "HiveToDruidOperator" in server.call(TASKS, b"type=index_hadoop&spec=dataSchema")[1]["error"]
    assert ids(server, "tasks") == []


def test_tasks_run_side_by_side_unless_they_share_an_interval(server, held):
    for name, day in [("first", 1), ("second", 1), ("other", 2)]:
        server.submit(held.spec(name, day))
    held.wait_until_asked("first", "other")
    assert ids(server, "runningTasks") == ["first", "other"]
    assert ids(server, "tasks?state=waiting&datasource=held") == ["second"]
    assert server.status("second")["status"] == server.status("second")["statusCode"] == "RUNNING"
    assert server.task("first", "reports")["ovate"]["status"] == "RUNNING"
    held.released.set()
    assert [server.wait(task)["status"] for task in ("second", "other")] == ["SUCCESS"] * 2
    assert names(server) == ["second", "other"]
    assert len(ids(server, "completeTasks?n=2")) == 2


def test_shutdown_ends_waiting_and_running_tasks(server, held):
    tasks = [server.submit(held.spec(name)) for name in ("running", "waiting")]
    held.wait_until_asked("running")
    for task in reversed(tasks):
        assert server.ok(f"{TASKS}/{task}/shutdown", method="POST") == {"task": task}
        assert server.wait(task)["errorMsg"] == "Shutdown request from user"
    assert held.asked == {"running"}
    assert server.ok(f"{COORDINATOR}/datasources") == []


def test_tasks_survive_a_restart(serve, server, held, ovate):
    done = server.run(index_spec("d", ROWS))
    files = set(ovate.home.glob("segments/**/*"))
    cut_off = [server.submit(held.spec(name)) for name in ("running", "waiting")]
    held.wait_until_asked("running")
    server.process.kill()
    server.process.wait()
    restarted = serve()
    assert restarted.status(done)["status"] == "SUCCESS"
    for task in cut_off:
        assert restarted.status(task)["status"] == "FAILED"
        assert "process" in restarted.status(task)["errorMsg"]
    assert names(restarted, "d") == ["a", "b"]
    wait_for("the leftovers to go", lambda: set(ovate.home.glob("segments/**/*")) == files)


def test_a_run_on_the_same_home_shows_at_once(server, ovate):
    server.run(index_spec("d", ROWS))
    assert names(server, "d") == ["a", "b"]
    ovate.run(index_spec("d", [{"t": "2024-01-01", "name": "new"}]) | {"id": "outside"})
    assert names(server, "d") == ["new", "b"]
    assert server.status("outside")["status"] == "SUCCESS"


def test_sigterm_drains(server, held):
    tasks = [server.submit(held.spec(name)) for name in ("running", "waiting")]
    server.process.send_signal(signal.SIGTERM)
    wait_for("the drain to begin", lambda: server.call("/status/health") == (503, False))
    assert server.call(TASKS, index_spec("d", ROWS))[0] == 503
    held.released.set()
    assert [server.wait(task)["status"] for task in tasks] == ["SUCCESS"] * 2
    assert server.process.wait(PATIENCE) == 0


def test_a_drain_has_a_deadline(serve, held):
    server = serve("--allow-host", held.host, "--drain-seconds", 0)
    tasks = [server.submit(held.spec(name)) for name in ("running", "waiting")]
    server.process.terminate()
    assert server.process.wait(PATIENCE) == 0
    restarted = serve()
    assert all("server was stopped" in restarted.status(task)["errorMsg"] for task in tasks)


def test_old_tasks_are_forgotten_but_their_rows_stay(serve, ovate):
    ovate.run(index_spec("d", ROWS))
    server = serve("--keep-tasks", "PT0.001S")
    wait_for("the record to go", lambda: ids(server, "tasks") == [])
    assert names(server, "d") == ["a", "b"]


def test_the_coordinator_describes_and_marks_segments(server):
    name = 'a "b" ü'
    server.run(index_spec(name, ROWS))
    datasource = f"{COORDINATOR}/datasources/{quote(name)}"
    assert server.ok(f"{COORDINATOR}/datasources") == server.ok("/druid/v2/datasources") == [name]
    assert server.ok(f"{datasource}/loadstatus?forceMetadataRefresh=true") == {name: 100.0}
    assert server.ok(datasource)["segments"]["maxTime"] == "2024-01-03T00:00:00.000Z"
    assert server.ok(f"{datasource}/intervals")[0] == "2024-01-02T00:00:00.000Z/2024-01-03T00:00:00.000Z"
    first, second = server.ok(f"{datasource}/segments")
    assert server.ok(f"{datasource}/intervals/2024-01-02_2025") == [second]
    assert server.ok(f"{datasource}/segments/{quote(first)}")["metadata"]["dimensions"] == "name"

    assert server.ok(f"{datasource}/markUnused", {"segmentIds": [first]})["numChangedSegments"] == 1
    assert names(server, name) == ["b"]
    stored = f"{COORDINATOR}/metadata/datasources/{quote(name)}/segments/{quote(first)}"
    assert (server.call(stored)[0], server.call(f"{stored}?includeUnused=true")[0]) == (404, 200)
    server.ok(f"{datasource}/segments/{quote(first)}", method="POST")
    assert names(server, name) == ["a", "b"]
    assert server.call(f"{datasource}/markUnused", {})[0] == 400
    assert server.call(f"{COORDINATOR}/datasources/unknown")[0] == 204


def test_metrics_and_logs(server):
    task = server.run(index_spec('a"b', ROWS))
    server.rows('a"b')
    wait_for("the task to leave the queue", lambda: "ovate_tasks_running 0" in server.ok("/metrics"))
    assert set(server.ok("/metrics").splitlines()) >= {
        'ovate_tasks_total{type="index_parallel",status="SUCCESS"} 1',
        'ovate_rows_total{datasource="a\\"b",outcome="stored"} 2',
        'ovate_segments{datasource="a\\"b"} 2',
        'ovate_query_seconds_bucket{type="scan",le="+Inf"} 1',
    }
    assert {"task submitted", "task succeeded"} <= {
        line["message"] for line in server.log() if line.get("task") == task
    }


def test_a_hadoop_task_and_its_native_form_store_the_same_rows(server, ovate):
    (ovate.folder / "table").mkdir()
    (ovate.folder / "table/000000_0").write_text("2024-01-02 10:00:00\tFR\t5\n2024-01-02 11:00:00\tFR\t7\n")
    (ovate.folder / "table/_SUCCESS").touch()
    columns = {"columns": ["ts", "country", "amount"], "timestampSpec": {"column": "ts"}}
    schema = {
        "dataSource": "sales",
        "parser": {"parseSpec": {"format": "tsv", "dimensionsSpec": {"dimensions": ["country"]}} | columns},
        "metricsSpec": [{"type": "longSum", "name": "amount", "fieldName": "amount"}],
        "granularitySpec": {"queryGranularity": "DAY", "intervals": ["2024-01-02/2024-01-03"]},
    }
    io = {"type": "hadoop", "inputSpec": {"type": "static", "paths": str(ovate.folder / "table")}}
    spec = {"type": "index_hadoop", "spec": {"dataSchema": schema, "ioConfig": io}}
    native = json.loads(ovate.run(spec, "--print-spec", "--datasource", "native").stdout)
    assert [server.status(server.run(task))["type"] for task in (spec, native)] == ["index_hadoop", "index_parallel"]
    assert server.rows("sales") == server.rows("native") == [{"__time": 1704153600000, "country": "FR", "amount": 12}]
