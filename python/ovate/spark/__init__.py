"""Loads that outgrow one machine, with ovate's core in Spark's executors.

ovate.spark.write(df, "sales", time_column="ts", segment_granularity="DAY")
ovate.spark.run(spark, "spec.json")
ovate.spark.register(spark)  # for spark.read.format("ovate") and df.write.format("ovate")
"""

from ovate.spark.shuffled import run, write
from ovate.spark.source import OvateDataSource, register

__all__ = ["OvateDataSource", "register", "run", "write"]
