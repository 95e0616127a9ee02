"""A proxy that spoils Druid's replies to scans."""

import http.server
import json
import random
import threading
import urllib.error
import urllib.request


class CuttingProxy(http.server.ThreadingHTTPServer):
    """Stands for a whole cluster, naming itself as every segment's Historical.

    `spoil(body, random)` gives the bytes to send in place of a scan's reply, and whether to end the transfer properly.
    """

    def __init__(self, overlord, broker, spoil, seed=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.overlord, self.broker, self.spoil = overlord, broker, spoil
        self.random = random.Random(seed)
        self.scans = 0
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        target = self.server.broker if self.path.startswith("/druid/v2") else self.server.overlord
        request = urllib.request.Request(target + self.path, body, {"Content-Type": "application/json"})
        try:
            reply = urllib.request.urlopen(request, timeout=120)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            answer, ends_properly = reply.read(), True
        if "/candidates" in self.path:
            here = [{"host": self.server.host, "type": "historical"}]
            answer = json.dumps([candidate | {"locations": here} for candidate in json.loads(answer)]).encode()
        if self.path == "/druid/v2" and json.loads(body)["queryType"] == "scan":
            self.server.scans += 1
            answer, ends_properly = self.server.spoil(answer, self.server.random)
        self.send_response(reply.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(answer), answer) if answer else b"")
        self.wfile.write(b"0\r\n\r\n" if ends_properly else b"")
        self.close_connection = not ends_properly

    do_GET = do_POST = forward

    def log_message(self, *_):
        pass
