"""One run of a DAG, from real Hive on HDFS into real Druid and `ovate serve`."""

import json
import os
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.support.fixtures_server import OvateServer
from tests.support.program import Ovate
from tools.toolchain import python_environment

DAGS = Path(__file__).with_name("airflow_dags")
COLUMNS = ["__time", "shop", "price", "tags", "paid", "due", "count", "total"]
# What Hive's table holds, with the two equal rows rolled up.
SALES = [
    [1704153600000, None, None, "c", None, None, 1, None],
    [1704153600000, "", None, "c", None, None, 1, 8],
    [1704164645000, "tab\there", "12345678901234567.25", ["a", "b"], "2024-07-01 23:30:00", "2024-02-29", 2, 3],
    [1704239999000, "two\nlines", "-0.01", "c", None, None, 1, 4],
]


def druid_connection(url):
    address = {"host": urlsplit(url).hostname, "port": urlsplit(url).port}
    return json.dumps(
        {"conn_type": "druid", "schema": "http", "extra": {"endpoint": "druid/indexer/v1/task"}} | address
    )


@pytest.fixture(scope="module")
def dag_run(hive, druid, tmp_path_factory):
    folder = tmp_path_factory.mktemp("airflow")
    name = f"t{uuid.uuid4().hex[:12]}"
    python = python_environment("airflow")
    storage = {"OVATE_WEBHDFS_ENDPOINT": hive.webhdfs}
    with OvateServer(Ovate(folder), "--allow-host", "127.0.0.1", env=storage) as server:
        env = (
            os.environ
            | storage
            | {
                "AIRFLOW_HOME": str(folder),
                "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
                "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
                "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
                "SCARF_ANALYTICS": "false",
                "DO_NOT_TRACK": "1",
                "AIRFLOW_CONN_HIVESERVER2_DEFAULT": f"hiveserver2://127.0.0.1:{hive.port}/default",
                "AIRFLOW_CONN_DRUID_INGEST_DEFAULT": druid_connection(server.url),
                "AIRFLOW_CONN_REAL_DRUID": druid_connection(druid.overlord),
                "TEST_DATASOURCE": name,
                "TEST_BROKER": druid.broker,
                "TEST_DEEP_STORAGE": str(druid.deep_storage),
            }
        )
        for arguments in (["-m", "airflow", "db", "migrate"], [DAGS / "transfers.py", folder / "result.json"]):
            subprocess.run([python, *arguments], env=env, cwd=folder, check=True, timeout=1200)
        yield SimpleNamespace(name=name, server=server, **json.loads((folder / "result.json").read_text()))


def rows_of(target, datasource, columns):
    query = {"queryType": "scan", "dataSource": datasource, "intervals": ["2000/2100"], "columns": columns}
    batches = target.query(query | {"resultFormat": "compactedList"})
    return sorted((row for batch in batches for row in batch["events"]), key=lambda row: (row[0], row[1] is not None))


def test_the_direct_route_gives_hives_rows_in_real_druid(dag_run, druid):
    assert dag_run.states["direct"] == "success", dag_run.failures
    assert rows_of(druid, f"{dag_run.name}_direct", COLUMNS) == SALES
    assert dag_run.reports["direct"]["rows"]["rolledUp"] == 1


def test_the_default_route_gives_hives_rows_in_ovate_serve(dag_run):
    assert dag_run.states["submitted"] == "success", dag_run.failures
    assert rows_of(dag_run.server, f"{dag_run.name}_submitted", COLUMNS) == SALES
    assert dag_run.reports["submitted"]["stagedRows"] == 5


def test_an_empty_result_succeeds_and_stores_nothing(dag_run):
    assert dag_run.states["empty"] == "success", dag_run.failures
    assert dag_run.reports["empty"]["stagedRows"] == 0


def test_a_failing_task_fails_the_operator_with_its_cause(dag_run):
    assert dag_run.states["bad_time"] == "failed"
    assert "tab" in dag_run.failures["bad_time"]
    assert rows_of(dag_run.server, f"{dag_run.name}_bad_time", COLUMNS) == []


def test_a_missing_connection_says_what_to_add(dag_run):
    assert "Add a connection of type hiveserver2 named 'nowhere'" in dag_run.failures["no_connection"]


def test_staging_is_dropped_after_success_failure_and_kill(dag_run):
    assert dag_run.killed == "Cancelled: stopped"
    assert dag_run.left_in_hive == []


def test_the_index_operator_runs_a_templated_spec(dag_run, druid):
    assert rows_of(druid, f"{dag_run.name}_index", ["__time", "word"]) == [[1704153600000, "templated"]]


def test_the_stock_druid_operator_drives_ovate_serve(dag_run):
    assert dag_run.states["stock"] == "success", dag_run.failures
    assert rows_of(dag_run.server, f"{dag_run.name}_stock", ["__time", "word"]) == [[1704153600000, "templated"]]
