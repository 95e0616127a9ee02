"""The direct route, against a real Druid with local deep storage."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cluster_checks import await_pages, pages, rows, scan, spec, stored_segments, used_segments
from tests.support.druid_api import ETERNITY

HASHED = {"type": "hashed", "numShards": 3, "partitionDimensions": ["page"]}
RANGE = {"type": "range", "targetRowsPerSegment": 10, "partitionDimensions": ["page", "n"]}

# Each is a list of tasks: the rows, and the keywords of `spec`.
HISTORIES = {
    "overwrite": [(rows("old", (1, 2)), {}), (rows("new", (2, 3)), {})],
    "append": [(rows("a"), {"append": True}), (rows("b", (1, 2)), {"append": True})],
    "tombstones": [
        (rows("old", (1, 2, 3)), {}),
        (rows("new"), {"drop": "2024-01-01/2024-01-10"}),
        (rows("late", (2,)), {"append": True}),
    ],
    "all": [(rows("a"), {"granularity": "all"}), (rows("b", (5,)), {"granularity": "all", "append": True})],
    "hashed": [(rows("a", count=30), {"partitions": HASHED}), (rows("b"), {"append": True})],
    "range": [(rows("a", count=30), {"partitions": RANGE})],
}


@pytest.fixture
def publish(ovate, druid):
    return lambda task, *options, **keywords: ovate.run(task, "--cluster", druid.overlord, *options, **keywords)


@pytest.fixture(scope="module")
def druids_own(druid, tmp_path_factory):
    """Druid runs every history meanwhile, two at a time."""

    def run(datasource, history):
        for data, keywords in history:
            # Druid makes range partitions only with subtasks, and those only for files.
            (file := folder / f"{datasource}.json").write_text("\n".join(map(json.dumps, data)))
            task = spec(datasource, {"type": "local", "files": [str(file)]}, **keywords)
            if keywords.get("partitions") == RANGE:
                task["spec"]["tuningConfig"] |= {"maxNumConcurrentSubTasks": 2, "taskStatusCheckPeriodMs": 100}
            druid.run(task)
        return datasource

    folder = tmp_path_factory.mktemp("inputs")
    prefix = f"own{uuid.uuid4().hex[:12]}"
    with ThreadPoolExecutor(2) as pool:
        yield {name: pool.submit(run, f"{prefix}_{n}", HISTORIES[name]) for n, name in enumerate(HISTORIES)}


@pytest.mark.parametrize("name", HISTORIES)
def test_the_broker_answers_as_for_druids_own_load(name, publish, ovate, druid, druids_own, datasource):
    for data, keywords in HISTORIES[name]:
        publish(spec(datasource, data, **keywords))
    theirs = druids_own[name].result()
    ours = scan(druid, datasource)
    await_pages(druid, theirs, ours)
    assert ours == scan(druid, theirs)
    # The Broker skips hashed and range partitions by their shard specs.
    for page in set(pages(ours)):
        only = {"filter": {"type": "selector", "dimension": "page", "value": page}}
        assert scan(druid, datasource, **only) == scan(druid, theirs, **only) != []
    assert "are the same" in ovate("diff", theirs, datasource, "--cluster", druid.overlord).stdout


def test_the_rows_are_served_when_the_command_ends(publish, druid, datasource):
    publish(spec(datasource, rows("a", (1, 2, 5))))
    assert pages(scan(druid, datasource)) == pages(rows("a", (1, 2, 5)))


def test_an_append_joins_a_wider_chunk_and_a_replace_may_cover_all_time(publish, druid, datasource):
    publish(spec(datasource, rows("a"), granularity="month"), "--no-wait")
    publish(spec(datasource, rows("b", (5,)), append=True))
    assert pages(scan(druid, datasource)) == pages(rows("a") + rows("b"))
    assert len({segment["interval"] for segment in used_segments(druid, datasource)}) == 1
    publish(spec(datasource, rows("c", (9,)), drop=ETERNITY))
    assert pages(scan(druid, datasource)) == pages(rows("c"))


def test_days_replace_a_segment_of_all_time(publish, ovate, druid, datasource):
    publish(spec(datasource, rows("a", (1, 9)), granularity="all"))
    publish(spec(datasource, rows("b", (2, 5)), drop=ETERNITY, id=f"days_{datasource}"))
    assert pages(scan(druid, datasource)) == pages(rows("b", (2, 5)))
    ovate("undo", f"days_{datasource}", "--cluster", druid.overlord)
    await_pages(druid, datasource, rows("a", (1, 9)))


def test_druid_appends_after_ovate_and_ovate_compacts_both(publish, druid, datasource):
    publish(spec(datasource, rows("a")), "--no-wait")
    druid.run(spec(datasource, rows("b"), append=True))
    assert [segment["shardSpec"]["partitionNum"] for segment in used_segments(druid, datasource)] == [0, 1]
    interval = {"type": "interval", "interval": "2024-01-01/2024-01-02"}
    publish({"type": "compact", "dataSource": datasource, "ioConfig": {"type": "compact", "inputSpec": interval}})
    batches = druid.query({"queryType": "scan", "dataSource": datasource})
    assert len({batch["segmentId"] for batch in batches}) == 1
    assert pages(scan(druid, datasource)) == pages(rows("a") + rows("b"))


def test_the_druid_source_reads_the_cluster(publish, druid, datasource):
    publish(spec(datasource, rows("a", (1, 2))), "--no-wait")
    task = spec(f"{datasource}_copy", {"type": "druid", "dataSource": datasource, "interval": "2024-01-02/2024-01-03"})
    del task["spec"]["ioConfig"]["inputFormat"]
    task["spec"]["dataSchema"]["timestampSpec"] = {"column": "__time", "format": "millis"}
    publish(task)
    assert pages(scan(druid, f"{datasource}_copy")) == pages(rows("a"))


def test_undo_brings_back_what_was_replaced(publish, ovate, druid, datasource):
    publish(spec(datasource, rows("old", (1, 2))))
    publish(spec(datasource, rows("new"), drop="2024-01-01/2024-01-03", id="replace"))
    publish(spec(datasource, rows("late"), append=True, id="append"))
    assert "would be lost" in ovate("undo", "replace", "--cluster", druid.overlord, status=1).stderr
    ovate("undo", "append", "--cluster", druid.overlord)
    ovate("undo", "replace", "--cluster", druid.overlord)
    assert pages(scan(druid, datasource)) == pages(rows("old", (1, 2)))
    assert "undone already" in ovate("undo", "replace", "--cluster", druid.overlord, status=1).stderr


def test_a_retry_from_another_machine_adds_nothing(publish, druid, datasource):
    task = spec(datasource, rows("a"), append=True, id="nightly")
    publish(task)
    assert "not added again" in publish(task, "--home", "elsewhere").stderr
    assert pages(scan(druid, datasource)) == pages(rows("a"))
    assert stored_segments(druid, datasource) == 1


def test_a_kill_task_removes_ovates_files(publish, druid, datasource):
    publish(spec(datasource, rows("a", (1, 2)), append=True), "--no-wait")
    kill = {"type": "kill", "dataSource": datasource, "interval": "2024-01-02/2024-01-03", "markAsUnused": True}
    publish(kill)
    assert stored_segments(druid, datasource) == len(used_segments(druid, datasource)) == 1


def test_load_appends_files(ovate, druid, datasource):
    (ovate.folder / "rows.json").write_text("\n".join(map(json.dumps, rows("a"))))
    ovate("load", "rows.json", "--datasource", datasource, "--time-column", "t", env={"OVATE_CLUSTER": druid.overlord})
    assert pages(scan(druid, datasource)) == pages(rows("a"))
