"""Times Spark writing `orders` to ovate and to Parquet, and prints both. It needs Spark's Python."""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import functions as sql

import ovate.spark
from tests.support.local_spark import start_spark


def best_of_two(write: Callable[[], object], output: Path) -> float:
    timings = []
    for _ in range(2):
        shutil.rmtree(output, ignore_errors=True)
        start = time.perf_counter()
        write()
        timings.append(time.perf_counter() - start)
    return min(timings)


def main(spec: Path, parquet_input: Path, scratch: Path) -> None:
    spark = start_spark("local-cluster[2,1,3072]", scratch / "spark", **{"spark.executor.memory": "3g"})
    rows = spark.read.parquet(str(parquet_input))
    keys = [sql.col("l_shipdate").substr(1, 4), sql.col("l_shipmode"), sql.col("l_returnflag")]
    ordered = rows.repartitionByRange(14, *keys).sortWithinPartitions("l_shipdate")
    output = scratch / "spark-output"
    seconds = {
        "parquet": best_of_two(lambda: ordered.write.parquet(str(output)), output),
        "write": best_of_two(lambda: ovate.spark.write(rows, spec=spec, home=output), output),
        "run": best_of_two(lambda: ovate.spark.run(spark, spec, home=output), output),
        "small": best_of_two(lambda: ovate.spark.write(rows.limit(1000), spec=spec, home=output), output),
        "small parquet": best_of_two(lambda: rows.limit(1000).write.parquet(str(output)), output),
    }
    spark.stop()
    print(json.dumps(seconds))


main(*map(Path, sys.argv[1:]))
