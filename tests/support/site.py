"""A web site on loopback whose pages each test writes, and which remembers what it was asked."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`delay` is in seconds. `hang` holds the connection open: "before" the headers, or "after" the body."""

    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    hang: str = ""


class Site:
    """`site["/path"] = ...` takes HTML, a `Reply`, or a function from a `Request` to either.

    `site.url` and `site.other` reach the same server as two different sites, so that a frame from one
    runs in another process than a page from the other.
    """

    def __init__(self):
        self.routes = {}
        self.requests = []
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        self.url, self.other = f"http://127.0.0.1:{self.port}", f"http://localhost:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __setitem__(self, path, route):
        self.routes[path] = route

    def page(self, html, path="/"):
        """Serve this HTML, and give its address."""
        self[path] = html
        return self.url + path

    def seen(self, path):
        return [request for request in self.requests if request.path == path]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        site, address = self.server.site, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), headers, body)
        site.requests.append(request)
        reply = site.routes.get(address.path, Reply("Not found", 404))
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(f"<!doctype html>{reply}")
        if reply.hang == "before":
            site._closing.wait()
        time.sleep(reply.delay)
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in {"Content-Type": "text/html; charset=utf-8", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body.encode() if isinstance(reply.body, str) else reply.body)
        if reply.hang == "after":
            site._closing.wait()

    do_GET = do_POST = do_PUT = do_DELETE = do_OPTIONS = answer

    def log_message(self, *args):
        pass
