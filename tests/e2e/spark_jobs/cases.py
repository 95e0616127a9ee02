"""Runs every Spark case in one session with two executors, and saves what each gave. It needs Spark's Python."""

import json
import os
import signal
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import functions as sql

import ovate
import ovate.spark
from tests.support.local_spark import start_spark

FOLDER, FLIGHTS = map(Path, sys.argv[1:])
HOME = FOLDER / "ovate-data"
os.environ["OVATE_HOME"] = str(HOME)
quick_start = {f"spark.{side}.extraJavaOptions": "-XX:TieredStopAtLevel=1" for side in ("driver", "executor")}
spark = start_spark("local-cluster[2,1,1024]", FOLDER / "spark", **quick_start)
ovate.spark.register(spark)
events = spark.range(0, 3000, numPartitions=3).selectExpr(
    "timestamp_seconds(1704067200 + id * 60) AS ts",
    "id",
    "IF(id % 10 = 0, NULL, concat('page ', id % 97)) AS page",
    "array(id, NULL) AS pair",
)


def executor_pid(_):
    """A Python worker's parent is a daemon, whose parent is the executor."""
    return int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])


def failure_of(work):
    try:
        work()
    except Exception as error:
        return str(error)


def failing(df, attempts):
    """Partition 1 gives all its rows and then fails, on its first attempts."""

    def batches_then_fault(batches):
        yield from batches
        if TaskContext.get().partitionId() == 1 and TaskContext.get().attemptNumber() < attempts:
            raise RuntimeError("a planned fault")

    return df.mapInArrow(batches_then_fault, df.schema)


def flights_with_an_executor_killed():
    victim = spark.sparkContext.parallelize([0], 1).map(executor_pid).first()
    done, killed = threading.Event(), threading.Event()

    def kill_once_building():
        while not done.wait(0.005):
            if any((HOME / "segments/flights").glob("*")):
                os.kill(victim, signal.SIGKILL)
                return killed.set()

    threading.Thread(target=kill_once_building, daemon=True).start()
    report = ovate.spark.run(spark, FLIGHTS)
    done.set()
    totals = spark.read.format("ovate").load("flights").agg(sql.count("*"), sql.sum("flights")).first()
    return {"killed": killed.is_set(), "rows": report["rows"], "read_back": list(totals)}


def shuffled_writes():
    load = {"segment_granularity": "DAY", "replace": True}
    ranges = {"type": "range", "partitionDimensions": ["page"], "targetRowsPerSegment": 500}
    ovate.spark.write(failing(events, 1), "ranges", partitions_spec=ranges, **load)
    ovate.spark.write(events, "dynamic", **load)
    return failure_of(lambda: ovate.spark.write(events, "bad_time", time_column="page"))


def data_source():
    def save(df, mode, name):
        df.write.format("ovate").mode(mode).option("segment_granularity", "DAY").save(name)

    save(events.selectExpr("ts + INTERVAL 1 YEAR AS ts", "id"), "append", "saved")
    save(failing(events, 1), "overwrite", "saved")
    save(events.where("id < 10"), "append", "saved")
    aborted = failure_of(lambda: save(failing(events, 99), "append", "aborted"))
    stored = spark.read.format("ovate").load("saved")
    pushing = spark.read.format("ovate").option("push_filters", "true").load("saved")
    later = sql.col("__time") >= datetime(2024, 1, 2, tzinfo=UTC)
    wanted = later & sql.expr("page = 'page 5' AND id < 1700")
    options = {"intervals": "2024-01-02/P1D", "filter": '{"type": "selector", "dimension": "page", "value": "page 5"}'}
    narrow = spark.read.format("ovate").options(**options).load("saved").where("id < 1700")
    return {
        "aborted": aborted,
        "filtered": [
            sorted(row.id for row in df.collect()) for df in (stored.where(wanted), pushing.where(wanted), narrow)
        ],
        "partitions": [df.rdd.getNumPartitions() for df in (narrow, pushing.where(later), stored)],
        "rows": stored.count(),
        "types": stored.dtypes,
    }


result = {case.__name__: case() for case in (shuffled_writes, data_source, flights_with_an_executor_killed)}
(FOLDER / "result.json").write_text(json.dumps(result))
spark.stop()
