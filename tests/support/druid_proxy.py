"""A loopback proxy in front of a real Druid, which tests make demand credentials, redirect or misbehave."""

import base64
import http.client
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

DROP = object()
"""As a reply: hang up without one."""


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def action(self):
        """The type of the task action, if this is one."""
        return json.loads(self.body)["action"]["type"] if self.path.endswith("/v1/action") else None

    @property
    def is_publish(self):
        return (self.action or "").startswith("segmentTransactional")


def reply(status, body=None, **headers):
    return status, headers, body.encode() if isinstance(body, str) else json.dumps(body).encode()


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class DruidProxy:
    """Like a Router, it sends queries to the Broker and all else to the Overlord.

    `rule(request)` may give a reply of its own, which it may get from `forward`. None forwards the request.
    """

    def __init__(self, druid, rule=None, tls=None):
        self.druid = druid
        self.rule = rule or (lambda request: None)
        self.requests = []
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, self.path, dict(self.headers), body)
                proxy.requests.append(request)
                answer = proxy.rule(request) or proxy.forward(request)
                if answer is DROP:
                    self.close_connection = True
                    return
                status, headers, content = answer
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # Tests kill clients in mid-request.
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"

    def forward(self, request):
        target = self.druid.broker if request.path.startswith("/druid/v2") else self.druid.overlord
        connection = http.client.HTTPConnection(urlsplit(target).netloc, timeout=120)
        try:
            headers = {name: request.headers[name] for name in ("Content-Type", "Accept") if name in request.headers}
            connection.request(request.method, request.path, request.body or None, headers)
            response = connection.getresponse()
            return response.status, {"Content-Type": "application/json"}, response.read()
        finally:
            connection.close()

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
