"""The running shop."""

import threading
from collections.abc import Callable
from functools import partial
from http.server import ThreadingHTTPServer
from typing import Any, Self

from webhand.demo.pages import ShopHandler
from webhand.demo.store import Order, Store


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # the default of 5 stalls browsers that connect at once


class Shop:
    """A shop that serves on a free loopback port for the length of a `with` block.

    It takes no order without a coupon, and only `get_coupon` issues those. So an entry in
    `orders` shows that both the browser and the custom tool were used.
    """

    def __init__(self) -> None:
        self._store = Store()

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), partial(ShopHandler, self._store))
        # The interval is how long the server takes to notice that it should stop.
        threading.Thread(target=self._server.serve_forever, args=[0.02], name="shop", daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self) -> str:
        """The catalogue's address, with no slash at its end."""
        return f"http://127.0.0.1:{self._server.server_port}"

    @property
    def orders(self) -> list[Order]:
        """The orders accepted so far, oldest first."""
        return self._store.orders

    @property
    def tools(self) -> list[Callable[..., Any]]:
        """The custom tools that an agent needs here."""
        return [self.get_coupon]

    def get_coupon(self) -> str:
        """Get a coupon code, good for one order."""
        return self._store.issue_coupon()
