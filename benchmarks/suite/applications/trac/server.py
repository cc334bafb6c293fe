"""Serve Trac, in its own environment: `server.py PORT USER`.

Trac has no login form, and leaves that to the web server. This one says that every request is USER's.
"""

import sys
from collections.abc import Callable, Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIServer, make_server

from trac.web.main import dispatch_request


class Server(ThreadingMixIn, WSGIServer):
    request_queue_size = 128


def application(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
    return dispatch_request({**environ, "trac.env_path": "trac", "REMOTE_USER": sys.argv[2]}, start_response)


make_server("127.0.0.1", int(sys.argv[1]), application, Server).serve_forever()
