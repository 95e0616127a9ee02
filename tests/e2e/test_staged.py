"""The staged route: on every store against `ovate serve`, and its handling of tasks against a real Druid."""

import datetime
import decimal
import io
import json
import signal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import real_druid
from tests.support.cluster_checks import pages, rows, scan, spec, used_segments
from tests.support.druid_proxy import DROP, DruidProxy, reply
from tests.support.fixtures_stores import ACCOUNT, SECRET

SUBMIT = "/druid/indexer/v1/task"


def load_arguments(ovate, data, datasource, cluster, store):
    file = ovate.folder / ("rows.json" if isinstance(data, list) else "rows.parquet")
    file.write_text("\n".join(map(json.dumps, data))) if isinstance(data, list) else pq.write_table(data, file)
    staging = ["--cluster", cluster, "--staging", f"{store.uri}/in box"]
    return ["load", file, "--datasource", datasource, "--time-column", "t", *staging]


def stage(ovate, data, datasource, cluster, store, *options, status=0):
    return ovate(*load_arguments(ovate, data, datasource, cluster, store), *options, env=store.env, status=status)


def awkward_table():
    return pa.table(
        {
            "t": pa.array([1_704_070_800_123_456_789, -1_000_000], pa.timestamp("ns", "UTC")),
            "page": ["a\tb\n", ""],
            "day": [datetime.date(2024, 1, 2), None],
            "price": [decimal.Decimal("12.25"), None],
            "counts": [[1, None, 3], None],
            'us"er': [{"id": 7, "tags": ["x"]}, None],
        }
    )


def test_append_and_replace_on_every_store(ovate, serve, store):
    server = serve("--lend-credentials", env=store.env)
    store.put("in box/another_load/part-00000.parquet", "not ours")
    stage(ovate, [{"t": "1960-01-01T00", "page": "early", "n": 1}], "sales", server.url, store)
    stage(ovate, rows("a"), "sales", server.url, store)
    assert pages(server.rows("sales")) == ["a0", "a1", "a2", "early"]
    stage(ovate, rows("b", (9,)), "sales", server.url, store, "--replace")
    assert pages(server.rows("sales")) == pages(rows("b"))
    assert store.keys() == ["in box/another_load/part-00000.parquet"]


def test_values_arrive_as_by_the_direct_route(ovate, serve, s3):
    server = serve("--lend-credentials", env=s3.env)
    stage(ovate, awkward_table(), "staged", server.url, s3)
    ovate("load", "rows.parquet", "--datasource", "direct", "--time-column", "t")
    assert server.rows("staged") == server.rows("direct")
    assert [row["__time"] for row in server.rows("staged")] == [-1, 1_704_070_800_123]


def test_a_bad_time_is_found_before_any_task(ovate, server, s3):
    table = pa.table({"t": pa.array([1, None], pa.timestamp("s")), "n": [1, 2]})
    assert "rows.parquet" in stage(ovate, table, "sales", server.url, s3, status=1).stderr
    assert server.ok("/druid/indexer/v1/tasks") == s3.keys() == []


class ParquetReader:
    """A proxy rule. The Druid of these tests has no Parquet extension, so its task gets the staged rows as JSON."""

    def __init__(self, store, folder, edit=lambda rows: rows):
        self.store, self.folder, self.edit = store, folder, edit
        self.tasks, self.schemas = [], []

    def __call__(self, request):
        if request.path != SUBMIT:
            return None
        self.tasks.append(json.loads(request.body))
        task = json.loads(request.body)
        files = []
        for key in self.store.keys():  # noqa: SIM118
            table = pq.read_table(io.BytesIO(self.store.get(key)))
            self.schemas.append(table.schema)
            files.append(self.folder / key.replace("/", "_"))
            files[-1].write_text("\n".join(map(json.dumps, self.edit(table.to_pylist()))))
        source = {"type": "local", "files": list(map(str, files))}
        task["spec"]["ioConfig"] |= {"inputSource": source, "inputFormat": {"type": "json"}}
        request.body = json.dumps(task).encode()
        return None


def test_druid_runs_the_task_once_although_a_reply_is_lost(ovate, druid, s3, datasource):
    reader = ParquetReader(s3, ovate.folder)

    def lose_the_first_reply(request):
        reader(request)
        return proxy.forward(request) and DROP if request.path == SUBMIT and len(reader.tasks) == 1 else None

    with DruidProxy(druid, lose_the_first_reply) as proxy:
        stage(ovate, awkward_table(), datasource, proxy.url, s3)
    assert reader.tasks[0]["id"] == reader.tasks[1]["id"]
    assert reader.schemas[0].types == [pa.int64(), pa.utf8(), pa.int64(), pa.float64(), pa.utf8(), pa.utf8()]
    ovate("load", "rows.parquet", "--datasource", "direct", "--time-column", "t")
    direct = [row | {"__time": None} for row in ovate.rows("direct")]
    assert [row | {"__time": None} for row in scan(druid, datasource)] == direct
    assert s3.keys() == []


@pytest.mark.parametrize("stored_by", ["month", "all"])
def test_a_replace_in_druid_covers_all_dates(stored_by, ovate, druid, s3, datasource):
    old = [{"t": "1960-01-01", "page": "early"}, {"t": "2200-01-01", "page": "late"}]
    ovate.run(spec(datasource, old, granularity=stored_by), "--cluster", druid.overlord)
    with DruidProxy(druid, ParquetReader(s3, ovate.folder)) as proxy:
        stage(ovate, rows("new"), datasource, proxy.url, s3, "--replace", "--segment-granularity", "month")
    assert pages(scan(druid, datasource)) == pages(rows("new"))


def test_subtasks_share_the_files(ovate, druid, s3, datasource):
    count = 20_000
    table = pa.table({"t": pa.array(range(count), pa.timestamp("s")), **{name: range(count) for name in "abc"}})
    reader = ParquetReader(s3, ovate.folder)
    with DruidProxy(druid, reader) as proxy:
        result = stage(ovate, table, datasource, proxy.url, s3, "--subtasks", "2", "--json")
    stats = json.loads(result.stdout)["report"]["ingestionStatsAndErrors"]["payload"]["rowStats"]
    assert stats["totals"]["buildSegments"]["processed"] == count
    assert len(used_segments(druid, datasource)) == len(reader.schemas) >= 2
    assert s3.keys() == []


def test_a_replace_with_no_rows_empties_the_datasource(ovate, druid, s3, datasource):
    ovate.run(spec(datasource, rows("old")), "--cluster", druid.overlord)
    pq.write_table(pa.table({"n": pa.array([], pa.int64())}), ovate.folder / "none.parquet")
    with DruidProxy(druid, ParquetReader(s3, ovate.folder, lambda _: [])) as proxy:
        staging = ["--cluster", proxy.url, "--staging", s3.uri]
        ovate("load", "none.parquet", "--datasource", datasource, "--no-time-column", "--replace", *staging, env=s3.env)
    assert scan(druid, datasource) == []


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: [row | {"__time": "soon"} for row in data], "Timestamp[soon] is unparseable"),
        (lambda data: data[1:], "counts 2 rows where 3 were staged"),
    ],
)
def test_druids_own_cause_and_row_count_are_reported(edit, message, ovate, druid, s3, datasource):
    with DruidProxy(druid, ParquetReader(s3, ovate.folder, edit)) as proxy:
        assert message in stage(ovate, rows("a"), datasource, proxy.url, s3, status=1).stderr
    assert s3.keys() == []


def test_ctrl_c_shuts_the_task_down(ovate, druid, s3, datasource):
    submitted = []

    def never_end(request):
        if request.path == SUBMIT:
            submitted.append(json.loads(request.body)["id"])
            request.body = json.dumps({"type": "noop", "id": submitted[0], "runTime": 300_000}).encode()
        elif request.path.endswith("/status") and len(submitted) == 1:
            submitted.append(process.send_signal(signal.SIGINT))

    with DruidProxy(druid, never_end) as proxy:
        process = ovate.start(*load_arguments(ovate, rows("a"), datasource, proxy.url, s3), env=s3.env)
        assert process.wait(120) > 0
    assert real_druid.http(f"{druid.overlord}{SUBMIT}/{submitted[0]}/status")["status"]["statusCode"] == "FAILED"
    assert s3.keys() == []


def test_the_files_stay_while_the_outcome_is_unknown(ovate, druid, s3, datasource):
    def lose_sight(request):
        if request.path.startswith(SUBMIT):
            return reply(200, {"task": "taken"}) if request.path == SUBMIT else reply(403)

    with DruidProxy(druid, lose_sight) as proxy:
        assert "Its files stay" in stage(ovate, rows("a"), datasource, proxy.url, s3, status=1).stderr
    assert len(s3.keys()) == 1


def test_tabsdatas_spec_runs_on_the_server(serve, s3):
    """What tabsdata-conn-druid submits to replace a table that has no time column."""
    server = serve(env={"OVATE_S3_ENDPOINT": s3.endpoint})

    def replace_with(table):
        pq.write_table(table, file := io.BytesIO())
        uri = s3.put("base/td-druid/tx/0a1b2c3d/slot0/part-00000-0.parquet", file.getvalue())
        keys = {"accessKeyId": ACCOUNT, "secretAccessKey": SECRET}
        source = {"type": "s3", "uris": [uri], "endpointConfig": {"signingRegion": "us-east-1"}, "properties": keys}
        chunks = {"segmentGranularity": "ALL", "queryGranularity": "none", "rollup": False}
        schema = {
            "dataSource": "people",
            "timestampSpec": {"column": "__td_dummy_time", "missingValue": "2000-01-01T00:00:00.000Z"},
            "dimensionsSpec": {"dimensions": [], "useSchemaDiscovery": True},
            "granularitySpec": chunks | {"intervals": ["1970-01-01/2100-01-01"]},
        }
        io_config = {
            "type": "index_parallel",
            "inputSource": source,
            "inputFormat": {"type": "parquet"},
            "appendToExisting": False,
            "dropExisting": True,
        }
        tuning = {
            "type": "index_parallel",
            "maxNumConcurrentSubTasks": 1,
            "maxRowsInMemory": 1_000_000,
            "partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": 5_000_000},
        }
        body = {"dataSchema": schema, "ioConfig": io_config, "tuningConfig": tuning}
        return server.run({"type": "index_parallel", "spec": body})

    replace_with(pa.table({"name": ["old"]}))
    task = replace_with(pa.table({"name": ["Ada"], "age": [36]}))
    assert server.rows("people") == [{"__time": 946_684_800_000, "name": "Ada", "age": 36}]
    assert server.task(task, "reports")["ingestionStatsAndErrors"]["payload"]["rowStats"]["totals"]
