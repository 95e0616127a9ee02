"""Every way out of a cluster gives exactly the rows that were loaded, from real Druid and from `ovate serve`."""

import json
import uuid

import pyarrow.feather
import pytest

from tests.support.cutting_proxy import CuttingProxy
from tests.support.druid_api import DruidApi, wait_for
from tests.support.fixtures_server import OvateServer
from tests.support.program import Ovate, index_spec

WAYS = ["deep-storage", "historicals", "broker"]
JANUARY, FEBRUARY, DAY = 1_704_067_200_000, 1_706_745_600_000, 86_400_000
ID = {"name": "id", "type": "long"}

# A month that has rows on every day, a dense second, one crowded instant, and a row in its last millisecond.
TIMES = [JANUARY + i * DAY // 10 for i in range(310)] + [JANUARY + DAY + i % 1000 for i in range(17_000)]
TIMES += [JANUARY + 20 * DAY] * 3000 + [FEBRUARY - 1]
MONTH = [{"t": time, "id": i, "v": i % 7, "s": f'{{"{i}\\'} for i, time in enumerate(TIMES)]
# These overwrite the 10th, with other columns and types, and leave the 11th a tombstone.
PATCH = [{"t": JANUARY + 9 * DAY + i, "id": -1 - i, "v": i + 0.5, "tags": ["a", f"b{i}"][: i + 1]} for i in range(3)]
VISIBLE = [row for row in MONTH if not 9 * DAY <= row["t"] - JANUARY < 11 * DAY] + PATCH


class Cluster:
    def __init__(self, api, overlord, broker):
        self.api, self.overlord, self.broker = api, overlord, broker
        self.options = ["--cluster", overlord, "--broker", broker]
        self.datasource = f"t{uuid.uuid4().hex[:12]}"

    def load(self, rows, dimensions, granularity, **io):
        granularity = granularity | {"rollup": False}
        schema = {"dimensionsSpec": {"dimensions": dimensions}, "granularitySpec": granularity}
        self.api.run(index_spec(self.datasource, rows, io=io, **schema))

    def wait_for_rows(self, rows):
        query = {"queryType": "timeseries", "dataSource": self.datasource, "intervals": ["2000/2100"]}
        query |= {"granularity": "all", "aggregations": [{"type": "count", "name": "n"}]}
        wait_for("the rows", lambda: sum(row["result"]["n"] for row in self.api.query(query)) == rows or None)


@pytest.fixture(scope="module", params=["ovate", "druid"])
def cluster(request, tmp_path_factory):
    if request.param == "druid":
        druid = request.getfixturevalue("druid")
        made = Cluster(DruidApi(druid.overlord, druid.broker), druid.overlord, druid.broker)
    else:
        server = OvateServer(Ovate(tmp_path_factory.mktemp("server")))
        request.addfinalizer(server.__exit__)
        made = Cluster(server, server.url, server.url)
    made.load(MONTH, [ID, {"name": "v", "type": "long"}, "s"], {"segmentGranularity": "month"})
    days = {"segmentGranularity": "day", "intervals": ["2024-01-10/P2D"]}
    made.load(PATCH, [ID, {"name": "v", "type": "float"}, "tags"], days, dropExisting=True)
    made.wait_for_rows(len(VISIBLE))
    return made


def exported(ovate):
    table = pyarrow.feather.read_table(ovate.folder / "o.arrow")
    table = table.set_column(0, "t", table["__time"].cast("int64")).sort_by("id")
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_pylist()]


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


@pytest.mark.parametrize("way", WAYS)
def test_every_way_gives_the_visible_rows(ovate, cluster, way):
    report = ovate.json("export", cluster.datasource, "-o", "o.arrow", "--via", way, *cluster.options)
    assert report["way"] == way
    assert exported(ovate) == by_id(VISIBLE)


@pytest.mark.parametrize("way", WAYS)
def test_filters_and_intervals_are_pushed_down(ovate, cluster, way):
    above_two = json.dumps({"type": "range", "column": "v", "matchValueType": "DOUBLE", "lower": 2.25})
    narrowing = ["--filter", above_two, "--interval", "2024-01-02T00:00:00.5/2024-01-21T00:00:00.001"]
    ovate(
        "export", cluster.datasource, "-o", "o.arrow", "--via", way, "--split-rows", 900, *narrowing, *cluster.options
    )
    times = range(JANUARY + DAY + 500, JANUARY + 20 * DAY + 1)
    assert exported(ovate) == by_id(row for row in VISIBLE if row["v"] > 2 and row["t"] in times)


def test_the_broker_is_asked_in_even_splits_whatever_the_skew(ovate, cluster):
    options = ["--via", "broker", "--split-rows", 2000, *cluster.options]
    assert 10 <= ovate.json("export", cluster.datasource, "-o", "o.arrow", *options)["splits"] <= 12
    assert exported(ovate) == by_id(VISIBLE)


def test_the_quickest_open_way_is_chosen(ovate, cluster):
    export = ["export", cluster.datasource, "-o", "o.arrow", "--interval", "2024-01-10/P1D", *cluster.options]
    assert ovate.json(*export)["way"] == "historicals"
    assert ovate.json(*export, "--deep-storage", ovate.folder)["way"] == "deep-storage"


@pytest.mark.parametrize("way", WAYS)
def test_an_empty_datasource_has_no_rows(ovate, cluster, way):
    assert ovate.json("export", "absent", "-o", "o.arrow", "--via", way, *cluster.options)["rows"] == 0
    assert pyarrow.feather.read_table(ovate.folder / "o.arrow").column_names == ["__time"]


@pytest.mark.parametrize("way", ["deep-storage", "broker"])
def test_an_aggregate_is_one_split(ovate, cluster, way):
    query = {"queryType": "topN", "dimension": "tags", "metric": "rows", "threshold": 2, "granularity": "all"}
    query["aggregations"] = [{"type": "count", "name": "rows"}]
    options = ["--query", json.dumps(query), "--columns", "tags,rows", "--via", way, *cluster.options]
    expected = [{"tags": None, "rows": len(VISIBLE) - 3}, {"tags": "a", "rows": 3}]
    assert ovate.rows(cluster.datasource, *options) == expected


def export_through(ovate, cluster, way, spoil, seed=0, status=0):
    with CuttingProxy(cluster.overlord, cluster.broker, spoil, seed) as proxy:
        options = ["--via", way, "--split-rows", 18_000, "--cluster", proxy.url, "--broker", proxy.url]
        return ovate("export", cluster.datasource, "-o", "o.arrow", *options, status=status), proxy.scans


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", ["historicals", "broker"])
def test_replies_that_are_cut_are_asked_for_again(ovate, cluster, way, seed):
    failures = {}

    def cut_twice(body, random):
        """Once anywhere, and once so late that a batch has been delivered."""
        failures[len(body)] = failed = failures.get(len(body), 0) + 1
        if failed > 2:
            return body, True
        return body[: random.randrange(0 if failed == 1 else len(body) * 99 // 100, len(body))], random.random() < 0.5

    _, scans = export_through(ovate, cluster, way, cut_twice, seed)
    assert scans == 3 * len(failures)
    assert exported(ovate) == by_id(VISIBLE)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda body, _: (b"[]", True), "0 of"),
        (lambda body, _: (json.dumps(json.loads(body) * 2).encode(), True), "more rows"),
    ],
    ids=["missing", "doubled"],
)
def test_a_reply_with_other_rows_than_planned_fails(ovate, cluster, spoil, message):
    result, _ = export_through(ovate, cluster, "broker", spoil, status=1)
    assert message in result.stderr
    assert not list(ovate.folder.glob("*o.arrow*"))


def test_an_overwrite_during_the_read_gives_the_old_rows_or_fails(ovate, server):
    cluster = Cluster(server, server.url, server.url)
    old = [{"t": JANUARY + day * DAY, "id": day} for day in range(4)]
    cluster.load(old, [ID], {"segmentGranularity": "day"})

    def overwrite(body, _):
        cluster.load([row | {"id": 9} for row in old], [ID], {"segmentGranularity": "day"})
        return body, True

    result, _ = export_through(ovate, cluster, "broker", overwrite, status=None)
    assert exported(ovate) == old if result.returncode == 0 else "no used segment" in result.stderr
