"""A small web server whose answers a test decides."""

import contextlib
import http.server
import re
import ssl
import subprocess
import threading


def reply(request, status, body=b"", *, cut_after=None, **headers):
    body = body.encode() if isinstance(body, str) else body
    request.send_response(status)
    for name, value in ({"Content_Length": len(body)} | headers).items():
        request.send_header(name.replace("_", "-"), str(value))
    request.end_headers()
    request.close_connection = cut_after is not None
    if request.command != "HEAD":
        request.wfile.write(body[:cut_after])


def reply_with_range(request, content, **options):
    asked = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))
    if not asked:
        return reply(request, 200, content, **options)
    first, last = int(asked[1]), min(int(asked[2]), len(content) - 1)
    reply(request, 206, content[first : last + 1], Content_Range=f"bytes {first}-{last}/{len(content)}", **options)


def self_signed_certificate(folder):
    """The paths of a certificate for 127.0.0.1 and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


@contextlib.contextmanager
def web_server(answer, tls=None):
    """Gives a server with a `url` and a list of the `requests` so far. `answer` takes each request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.command, self.path, self.headers))
            answer(self)

        do_HEAD = do_PUT = do_POST = do_DELETE = do_GET

        def handle(self):
            with contextlib.suppress(OSError):
                super().handle()

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.requests = []
    server.address = f"127.0.0.1:{server.server_port}"
    server.url = f"{'https' if tls else 'http'}://{server.address}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
