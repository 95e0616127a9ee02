"""A small client of Druid's HTTP API, for ovate's server and real Druid alike."""

import json
import time
import urllib.error
import urllib.parse
import urllib.request

ETERNITY = "-146136543-09-08T08:23:32.096Z/146140482-04-24T15:36:27.903Z"
PATIENCE = 180


def wait_for(what, attempt):
    """The first result of `attempt` that is neither None nor False."""
    deadline, pause = time.monotonic() + PATIENCE, 0.002
    while (result := attempt()) is None or result is False:
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause := min(pause * 1.3, 0.2))
    return result


def quote(name):
    return urllib.parse.quote(name, safe="")


class DruidApi:
    def __init__(self, url, broker=None):
        self.url = url
        self.broker = broker or url
        self.headers = {"Content-Type": "application/json", "Accept": "application/json"}
        self.tls = None

    def call(self, path, body=None, method=None, headers=None):
        """The status and the body, parsed if it is JSON. A body of bytes is sent as it is."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        url = (self.broker if path.startswith("/druid/v2") else self.url) + path
        request = urllib.request.Request(url, data, self.headers | (headers or {}), method=method)
        try:
            reply = urllib.request.urlopen(request, timeout=PATIENCE, context=self.tls)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            text = reply.read().decode()
        return reply.status, json.loads(text) if text and "json" in reply.headers.get("Content-Type", "") else text

    def ok(self, path, body=None, method=None):
        status, reply = self.call(path, body, method)
        assert status in (200, 202), f"{status}: {reply}"
        return reply

    def submit(self, spec):
        return self.ok("/druid/indexer/v1/task", spec)["task"]

    def task(self, task_id, part):
        return self.ok(f"/druid/indexer/v1/task/{quote(task_id)}/{part}")

    def status(self, task_id):
        return self.task(task_id, "status")["status"]

    def wait(self, task_id):
        """The task's status, once it has ended."""
        return wait_for("the task to end", lambda: (now := self.status(task_id))["statusCode"] != "RUNNING" and now)

    def run(self, spec):
        ended = self.wait(self.submit(spec))
        assert ended["statusCode"] == "SUCCESS", ended["errorMsg"]
        return ended["id"]

    def query(self, query):
        return self.ok("/druid/v2", {"intervals": [ETERNITY]} | query)

    def rows(self, datasource):
        batches = self.query({"queryType": "scan", "dataSource": datasource})
        return [row for batch in batches for row in batch["events"]]
