"""The fast way in and out of Apache Druid.

ovate.load(frame, "trips")
table = pyarrow.table(ovate.read("trips"))
"""

from _ovate_command import use_bundled_time_zones
from ovate._native import version as __version__
from ovate.config import (
    AzureAccountKeyCredentials,
    AzureConfig,
    GCSConfig,
    HMACCredentials,
    S3AccessKeyCredentials,
    S3Config,
    UserPasswordCredentials,
)
from ovate.connection import DruidConn, WriteResult
from ovate.errors import BadRequest, Cancelled, Error, TaskFailed
from ovate.loading import ArrowTable, dry_run, load, run, submit
from ovate.options import Options
from ovate.reading import Rows, Split, read, read_splits, splits

__all__ = [
    "ArrowTable",
    "AzureAccountKeyCredentials",
    "AzureConfig",
    "BadRequest",
    "Cancelled",
    "DruidConn",
    "Error",
    "GCSConfig",
    "HMACCredentials",
    "Options",
    "Rows",
    "S3AccessKeyCredentials",
    "S3Config",
    "Split",
    "TaskFailed",
    "UserPasswordCredentials",
    "WriteResult",
    "__version__",
    "dry_run",
    "load",
    "read",
    "read_splits",
    "run",
    "splits",
    "submit",
]

use_bundled_time_zones()
