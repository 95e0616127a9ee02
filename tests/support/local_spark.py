"""Spark on loopback, for the tests and the benchmarks. It needs the Python of tools/requirements/spark.txt."""

import os
import sys

from pyspark.sql import SparkSession


def start_spark(master, scratch, **settings):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    defaults = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": f"{scratch}/warehouse",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "4",
    }
    return SparkSession.builder.master(master).config(map=defaults | settings).getOrCreate()
