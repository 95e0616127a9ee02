"""The Broker of `ovate serve`. What queries answer is in tests/conformance."""

import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from pydruid.client import PyDruid
from pydruid.utils.aggregators import count, doublesum
from pydruid.utils.filters import Bound, Dimension
from pydruid.utils.having import Aggregation
from pydruid.utils.postaggregator import Field

from tests.support.druid_api import ETERNITY, PATIENCE, wait_for
from tests.support.fixtures_server import OvateServer
from tests.support.program import Ovate, index_spec
from tests.support.web import reply, web_server

SCAN = {"queryType": "scan", "dataSource": "long", "intervals": [ETERNITY]}


def load_long_rows(server):
    """Ten days, whose scan is far larger than any buffer on its way."""
    rows = [{"t": f"2024-01-{1 + n % 10:02}", "n": n} for n in range(5000)]
    padding = {"type": "expression", "name": "padding", "expression": "repeat('x', 10000)"}
    server.run(
        index_spec(
            "long", rows, transformSpec={"transforms": [padding]}, dimensionsSpec={"dimensions": ["n", "padding"]}
        )
    )


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    with OvateServer(Ovate(tmp_path_factory.mktemp("server"))) as server:
        rows = [{"t": f"2024-01-0{day}", "city": city, "fare": day * 1.5} for day in (1, 2) for city in "aab"]
        dimensions = {"dimensions": ["city", {"type": "double", "name": "fare"}]}
        server.run(index_spec("trips", rows, dimensionsSpec=dimensions))
        load_long_rows(server)
        yield server


def begin(server, query):
    """A reply whose body is still unread."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("POST", "/druid/v2/", json.dumps(query), {"Connection": "close"})
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    return reply


def test_pydruid(loaded):
    client = PyDruid(loaded.url, "druid/v2/")
    trips = {"datasource": "trips", "intervals": "2024-01-01/P2D", "granularity": "all"}
    sums = trips | {"aggregations": {"n": count("n"), "fares": doublesum("fare")}}

    mean = {"post_aggregations": {"mean": Field("fares") / Field("n")}, "granularity": "day"}
    days = client.timeseries(**sums | mean, filter=Dimension("city") == "a")
    assert [day["result"] for day in days] == [{"n": 2, "fares": 3, "mean": 1.5}, {"n": 2, "fares": 6, "mean": 3}]
    top = client.topn(**sums, dimension="city", metric="fares", threshold=1)
    assert top[0]["result"] == [{"city": "a", "n": 4, "fares": 9}]
    groups = client.groupby(**sums, dimensions=["city"], having=Aggregation("n") < 3)
    assert groups.export_pandas()[["city", "fares"]].values.tolist() == [["b", 4.5]]
    rows = client.scan(**trips, columns=["city"], filter=Bound("fare", "2", None, ordering="numeric"))
    assert rows.export_pandas()["city"].tolist() == list("aab")
    assert client.time_boundary(datasource="trips")[0]["result"]["maxTime"] == "2024-01-02T00:00:00.000Z"
    assert client.segment_metadata(datasource="trips", intervals="2024/2025", merge=True)[0]["numRows"] == 6
    with pytest.raises(OSError, match="threshold"):
        client.topn(**sums, dimension="city", metric="fares", threshold=-1)


def test_candidates_name_segments_that_a_query_can_ask_for(loaded):
    (found,) = loaded.ok("/druid/v2/datasources/trips/candidates?intervals=2024-01-02/2025")
    assert [found] == loaded.ok("/druid/v2/candidates", SCAN | {"dataSource": "trips", "intervals": "2024-01-02/2025"})
    part = {"itvl": found["interval"], "ver": found["version"], "part": found["partitionNumber"]}
    (batch,) = loaded.query(SCAN | {"dataSource": "trips", "intervals": {"type": "segments", "segments": [part]}})
    assert [row["fare"] for row in batch["events"]] == [3.0] * 3


def test_errors_have_druids_bodies(loaded):
    status, reply = loaded.call("/druid/v2/sql", {"query": "SELECT 1"})
    assert (status, reply["error"]) == (501, "Unsupported operation")
    for body in (b"{", {"queryType": "select"}):
        status, reply = loaded.call("/druid/v2", body)
        assert status == 400
        assert {"error", "errorMessage"} <= reply.keys()


def test_a_timeout_is_a_504(loaded):
    slow = {"type": "expression", "name": "v", "expression": "strlen(replace(concat(n, padding), 'x', 'yy'))"}
    query = SCAN | {"queryType": "groupBy", "granularity": "all", "virtualColumns": [slow], "dimensions": ["v"]}
    status, reply = loaded.call("/druid/v2", query | {"context": {"timeout": 1}})
    assert (status, reply["error"]) == (504, "Query timeout")


def test_a_cancelled_scan_cannot_pass_for_a_whole_one(loaded):
    reply = begin(loaded, SCAN | {"context": {"queryId": "mine"}})
    assert reply.headers["X-Druid-Query-Id"] == "mine"
    assert loaded.call("/druid/v2/mine", method="DELETE")[0] == 202
    with pytest.raises(http.client.IncompleteRead) as cut:
        reply.read()
    with pytest.raises(json.JSONDecodeError):
        json.loads(cut.value.partial)


def test_a_query_that_waits_for_deep_storage_is_cancelled_by_its_id(ovate, serve):
    asked, done = threading.Event(), threading.Event()

    def store(request):
        if request.command in ("PUT", "DELETE"):
            return reply(request, 200)
        asked.set()
        done.wait()

    with web_server(store) as mock, ThreadPoolExecutor(1) as pool:
        env = {"OVATE_S3_ENDPOINT": mock.url, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
        ovate.run(index_spec("d", [{"t": "2024-01-01"}]), "--deep-storage=s3://bucket/deep", env=env)
        server = serve(env=env)
        query = {"queryType": "timeBoundary", "dataSource": "d", "context": {"queryId": "a/b"}}
        try:
            answer = pool.submit(server.call, "/druid/v2", query)
            assert asked.wait(PATIENCE)
            assert server.call("/druid/v2/another", method="DELETE")[0] == 202
            assert not wait([answer], 0.3).done
            assert server.call("/druid/v2/a%2Fb", method="DELETE")[0] == 202
            status, body = answer.result(PATIENCE)
        finally:
            done.set()
    assert (status, body["error"]) == (500, "Query cancelled")


def test_a_drain_lets_a_reply_end_but_no_stalled_client_outlasts_it(serve):
    server = serve()
    load_long_rows(server)
    slow, stalled = begin(server, SCAN), begin(server, SCAN)
    server.process.terminate()
    wait_for("the drain to begin", lambda: server.call("/status/health")[0] == 503)
    assert sum(len(batch["events"]) for batch in json.load(slow)) == 5000
    server.process.terminate()
    assert server.process.wait(20) == 0
    with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
        stalled.read()


def test_a_scan_stops_when_its_client_leaves(loaded):
    begin(loaded, SCAN).close()
    wait_for("the query to stop", lambda: "ovate_queries_running 0" in loaded.ok("/metrics"))
    assert sum(len(batch["events"]) for batch in json.load(begin(loaded, SCAN))) == 5000


def test_a_scan_that_meets_a_lost_segment_fails(server, ovate):
    load_long_rows(server)
    (last,) = ovate.home.glob("segments/long/2024-01-10*/**/00000.smoosh")
    last.unlink()
    try:
        assert server.call("/druid/v2", SCAN)[0] == 500
    except http.client.IncompleteRead as cut:
        assert not cut.partial.endswith(b"}]}]")


def test_32_clients_see_an_overwrite_wholly_or_not_at_all(server):
    def overwrite(edition):
        rows = [{"t": f"2024-01-0{day}", "edition": str(edition)} for day in range(1, 5) for _ in range(3)]
        server.run(index_spec("d", rows, tuning={"partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": 2}}))

    def by_group():
        query = {"queryType": "groupBy", "dataSource": "d", "granularity": "all", "dimensions": ["edition"]}
        groups = server.query(query | {"aggregations": [{"type": "count", "name": "n"}]})
        return [group["event"]["edition"] for group in groups for _ in range(group["event"]["n"])]

    def by_scan():
        return [row["edition"] for row in server.rows("d")]

    def client(read):
        seen = []
        for is_last in iter(finished.is_set, None):
            editions = read()
            assert editions == editions[:1] * 12
            seen.append(int(editions[0]))
            if is_last:
                return seen

    overwrite(0)
    finished = threading.Event()
    with ThreadPoolExecutor(32) as pool:
        histories = pool.map(client, [by_group, by_scan] * 16)
        try:
            for edition in range(1, 11):
                overwrite(edition)
        finally:
            finished.set()
    for seen in histories:
        assert seen == sorted(seen)
        assert seen[-1] == 10
