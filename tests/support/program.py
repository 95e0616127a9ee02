"""The built command, as users call it."""

import json
import os
import subprocess


class Ovate:
    """Runs `ovate` in a folder of its own, which holds its home."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "ovate-data"
        self.program = os.environ["OVATE_PROGRAM"]

    def __call__(self, *arguments, status=0, env=None, **options):
        """Runs the command and checks its exit status, unless `status` is None."""
        command = [self.program, *map(str, arguments)]
        options = {"cwd": self.folder, "capture_output": True, "text": True, "timeout": 300} | options
        result = subprocess.run(command, env=os.environ | (env or {}), check=False, **options)
        assert status in (None, result.returncode), f"exit status {result.returncode}: {result.stderr}"
        return result

    def start(self, *arguments, env=None, **options):
        """Starts the command without waiting for it."""
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen([self.program, *map(str, arguments)], env=os.environ | (env or {}), **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def write_json(self, name, document):
        path = self.folder / name
        path.write_text(json.dumps(document))
        return path

    def run(self, spec, *arguments, **options):
        return self("run", self.write_json("spec.json", spec), *arguments, **options)

    def rows(self, datasource, *arguments):
        printed = self("export", datasource, "-o", "-", *arguments).stdout
        return [json.loads(line) for line in printed.split("\n") if line]


def index_spec(datasource, source, input_format=None, *, io=None, tuning=None, **schema):
    """An index_parallel task. `source` is an inputSource or a list of rows; the time is in `t`; no rollup, by day."""
    if isinstance(source, list):
        source = {"type": "inline", "data": "\n".join(map(json.dumps, source))}
    defaults = {
        "dataSource": datasource,
        "timestampSpec": {"column": "t"},
        "dimensionsSpec": {},
        "granularitySpec": {"segmentGranularity": "day", "rollup": False},
    }
    io_config = {"type": "index_parallel", "inputSource": source, "inputFormat": input_format or {"type": "json"}}
    return {
        "type": "index_parallel",
        "spec": {
            "dataSchema": defaults | schema,
            "ioConfig": io_config | (io or {}),
            "tuningConfig": {"type": "index_parallel"} | (tuning or {}),
        },
    }


def compact_spec(datasource, interval="2000/2100", **fields):
    io_config = {"type": "compact", "inputSpec": {"type": "interval", "interval": interval}}
    return {"type": "compact", "dataSource": datasource, "ioConfig": io_config} | fields


def kill_spec(datasource, interval="2000/2100", **fields):
    return {"type": "kill", "dataSource": datasource, "interval": interval} | fields
