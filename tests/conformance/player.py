"""Plays a case's steps over Druid's HTTP API, and says what came of each."""

import base64
import json
import time
import uuid
from pathlib import Path

from tests.conformance.judge import canonical
from tests.support.druid_api import ETERNITY, quote, wait_for
from tests.support.prerequisites import ROOT

SAMPLES = (ROOT.parent / "shared/druid-samples").resolve()
ROW_STATS = ("processed", "processedWithError", "thrownAway", "unparseable")


def overshadowed(segment, used):
    """Whether newer versions cover the segment's whole interval."""

    def span(of):
        return [(int(t[: t.index("-", 1)]), t[t.index("-", 1) :]) for t in of["interval"].split("/")]

    reached, end = span(segment)
    for start, stop in sorted(span(s) for s in used if s["version"] > segment["version"]):
        if start <= reached:
            reached = max(reached, stop)
    return reached >= end


def describe(segment, metadata, rows):
    columns = metadata.get("columns", {}).items()
    return {
        "interval": segment["interval"],
        "shardSpec": segment["shardSpec"],
        "rowCount": metadata.get("numRows", 0),
        "columns": [[name, c["typeSignature"] + ("*" if c["hasMultipleValues"] else "")] for name, c in columns],
        "rows": rows,
    }


class Player:
    def __init__(self, api, datasource, lists_rows):
        self.api, self.datasource, self.lists_rows = api, datasource, lists_rows

    def play(self, step):
        if "query" in step:
            return self.ask(step["query"], step.get("unordered"))
        if "task" in step:
            outcome = self.run(step["task"])
        else:
            outcome = {"succeeded": self.api.call(step["path"], step.get("body"), step["method"])[0] < 300}
        return outcome | {"segments": self.visible_segments()}

    def query(self, query):
        return self.api.call("/druid/v2", {"dataSource": self.datasource, "intervals": [ETERNITY]} | query)

    def ask(self, query, unordered):
        status, reply = self.query(query)
        if status != 200:
            return {"succeeded": False, "error": str(reply)}
        if query["queryType"] == "scan":  # Batching and segment ids are free.
            reply = [event for batch in reply for event in batch["events"]]
        if query["queryType"] == "segmentMetadata":
            reply = [{k: v for k, v in s.items() if k not in ("id", "size")} for s in reply]
        return {"succeeded": True, "result": sorted(reply, key=canonical) if unordered else reply}

    def run(self, spec):
        status, reply = self.api.call("/druid/indexer/v1/task", spec)
        if status != 200:
            return {"succeeded": False, "error": str(reply)}
        ended = self.api.wait(reply["task"])
        if ended["statusCode"] != "SUCCESS":
            return {"succeeded": False, "error": ended["errorMsg"]}
        status, report = self.api.call(f"/druid/indexer/v1/task/{quote(reply['task'])}/reports")
        payload = report.get("ingestionStatsAndErrors", {}).get("payload", {}) if status == 200 else {}
        stats = payload.get("rowStats", {})
        built = stats.get("totals", stats).get("buildSegments")
        return {"succeeded": True} | ({"rowStats": {name: built[name] for name in ROW_STATS}} if built else {})

    def served_metadata(self, wanted):
        """ovate serves what it publishes at once; a cluster takes a while."""

        def attempt():
            status, found = self.query({"queryType": "segmentMetadata", "analysisTypes": ["rollup"]})
            served = {s["id"]: s for s in found if s["id"] in wanted or s["numRows"]} if status == 200 else None
            is_complete = served is not None and served.keys() == wanted
            assert is_complete or self.api.broker != self.api.url, f"published {wanted}, but served {found}"
            return served if is_complete else None

        return wait_for("the Broker to serve the published segments", attempt)

    def visible_segments(self):
        path = f"/druid/coordinator/v1/metadata/datasources/{self.datasource}/segments?full"
        used = self.api.call(path, [ETERNITY])[1] or []
        published = [s for s in used if not overshadowed(s, used)]
        published.sort(key=lambda s: (s["interval"], s["shardSpec"].get("partitionNum", 0)))
        wanted = {s["identifier"] for s in published if s["loadSpec"]["type"] != "tombstone"}
        if len(wanted) < len(published) and self.api.broker != self.api.url:
            time.sleep(4)  # No query shows whether a cluster has loaded a tombstone.
        metadata, rows = self.served_metadata(wanted), {}
        if wanted and self.lists_rows:
            status, batches = self.query({"queryType": "scan", "resultFormat": "list"})
            assert status == 200, batches
            for batch in batches:
                rows.setdefault(batch["segmentId"], []).extend(batch["events"])
        return [describe(s, metadata.get(s["identifier"], {}), rows.get(s["identifier"], [])) for s in published]


def play_case(api, path, folder):
    """The outcome of each step, on a fresh datasource. `folder` takes the case's input files."""
    names = {"${DS}": f"c{uuid.uuid4().hex[:12]}", "${DIR}": str(folder), "${SAMPLES}": str(SAMPLES)}
    text = path.read_text()
    for name, value in names.items():
        text = text.replace(name, value)
    case = json.loads(text)
    for name, content in case.get("files", {}).items():
        file = Path(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else base64.b64decode(content["base64"]))
    player = Player(api, names["${DS}"], lists_rows=case.get("compare") != "queries")
    text = json.dumps([player.play(step) for step in case["steps"]], ensure_ascii=False)
    for name, value in names.items():
        text = text.replace(value, name)
    return json.loads(text)
