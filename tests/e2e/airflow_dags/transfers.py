"""A DAG with every case, and a program that runs it and prints what became of each task. It needs Airflow's Python."""

import json
import os
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

from airflow.providers.apache.druid.operators.druid import DruidOperator
from airflow.providers.apache.hive.hooks.hive import HiveServer2Hook
from airflow.sdk import DAG

from ovate.airflow import HiveToDruidOperator, OvateIndexOperator

NAME = os.environ["TEST_DATASOURCE"]
SALES = r"""
CREATE TABLE sales STORED AS ORC AS
SELECT CAST(ts AS TIMESTAMP) AS ts, shop, CAST(price AS DECIMAL(20,2)) AS price, split(tags, ',') AS tags,
  CAST(paid AS TIMESTAMP) AS paid, CAST(due AS DATE) AS due, CAST(amount AS BIGINT) AS amount
FROM (SELECT stack(5,
  '2024-01-02 03:04:05', 'tab\there', '12345678901234567.25', 'b,a', '2024-07-01 23:30:00', '2024-02-29', '1',
  '2024-01-02 03:04:05', 'tab\there', '12345678901234567.25', 'a,b', '2024-07-01 23:30:00', '2024-02-29', '2',
  '2024-01-02 23:59:59', 'two\nlines', '-0.01', 'c', '', '', '4',
  '2024-01-02 00:00:00', '', '', 'c', '', '', '8',
  '2024-01-02 00:00:00', CAST(NULL AS STRING), '', 'c', '', '', ''
) AS (ts, shop, price, tags, paid, due, amount)) AS written
"""
SLOW = """
SELECT ts, amount FROM sales
LATERAL VIEW posexplode(split(space(2000), ' ')) a AS i, blank
LATERAL VIEW posexplode(split(space(2000), ' ')) b AS j, gap
WHERE i + j = 0
"""
FAILURES = Path(os.environ["AIRFLOW_HOME"])


def note_failure(context):
    (FAILURES / f"{context['task'].task_id}.failure").write_text(str(context["exception"]))


def transfer(task_id, **changes):
    metrics = [{"type": "count", "name": "count"}, {"type": "longSum", "name": "total", "fieldName": "Amount"}]
    defaults = {"sql": "SELECT * FROM sales WHERE to_date(ts) = '{{ ds }}';", "ts_dim": "TS", "metric_spec": metrics}
    return HiveToDruidOperator(task_id=task_id, druid_datasource=f"{NAME}_{task_id}", **defaults | changes)


def inline_spec(task_id):
    source = {"type": "inline", "data": '{"t": "{{ ds }}", "word": "templated"}'}
    schema = {"dataSource": f"{NAME}_{task_id}", "timestampSpec": {"column": "t"}, "dimensionsSpec": {}}
    io_config = {"type": "index_parallel", "inputSource": source, "inputFormat": {"type": "json"}}
    return {
        "type": "index_parallel",
        "spec": {"dataSchema": schema, "ioConfig": io_config},
        "context": {"files": "*.json"},
    }


with DAG("transfers", schedule=None, default_args={"on_failure_callback": note_failure}) as dag:
    cluster = {"druid_ingest_conn_id": "real_druid", "broker": os.environ["TEST_BROKER"]}
    transfer("direct", deep_storage=os.environ["TEST_DEEP_STORAGE"], num_shards=2, **cluster)
    transfer("submitted", hive_tblproperties={"comment": "it's \\ quoted"}, job_properties={"unused": "1"})
    transfer("empty", sql="SELECT * FROM sales WHERE amount < 0")
    transfer("bad_time", sql="SELECT shop AS ts, amount FROM sales")
    transfer("no_connection", hiveserver2_conn_id="nowhere")
    OvateIndexOperator(task_id="index", spec=inline_spec("index"), **cluster)
    DruidOperator(task_id="stock", json_index_file=json.dumps(inline_spec("stock")))


def kill_during_query():
    operator = transfer("killed", sql=SLOW, metric_spec=None, intervals=["2024/2025"])
    hook = HiveServer2Hook()

    def kill_once_staging():
        while not done.wait(0.3):
            if hook.run("SHOW VIEWS IN druid", handler=lambda cursor: cursor.fetchall()):
                operator.on_kill()

    done = threading.Event()
    killer = threading.Thread(target=kill_once_staging)
    killer.start()
    try:
        operator.execute({})
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        done.set()
        killer.join()


def main():
    hook = HiveServer2Hook()
    hook.run(["CREATE DATABASE druid", SALES])
    run = dag.test(logical_date=datetime(2024, 1, 2, tzinfo=UTC))
    instances = {instance.task_id: instance for instance in run.get_task_instances()}
    result = {
        "states": {name: str(instance.state) for name, instance in instances.items()},
        "reports": {name: instance.xcom_pull(task_ids=name) for name, instance in instances.items()},
        "failures": {file.stem: file.read_text() for file in FAILURES.glob("*.failure")},
        "killed": kill_during_query(),
        "left_in_hive": hook.run("SHOW TABLES IN druid", handler=lambda cursor: cursor.fetchall()),
    }
    with open(sys.argv[1], "w") as out:
        json.dump(result, out)


if __name__ == "__main__":
    main()
