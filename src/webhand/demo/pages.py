"""The shop's web pages and forms."""

import re
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

from jinja2 import Environment, PackageLoader, StrictUndefined

from webhand.demo.store import PRODUCTS, InputError, Store, total

_BY_SLUG = {product.slug: product for product in PRODUCTS}
_TEMPLATES = Environment(loader=PackageLoader("webhand.demo"), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.filters["euros"] = "€{:,.2f}".format


class ShopHandler(BaseHTTPRequestHandler):
    """Answers one HTTP request to the shop."""

    def __init__(self, store: Store, *args: Any) -> None:
        self.store = store
        super().__init__(*args)

    def handle(self) -> None:
        with suppress(ConnectionError):  # a browser may close at any moment
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, so that the terminal shows only the run's progress."""

    def do_GET(self) -> None:
        match self._route():
            case [""]:
                self._render("catalogue", products=PRODUCTS)
            case ["products", slug] if slug in _BY_SLUG:
                self._render("product", product=_BY_SLUG[slug], quantity="1")
            case ["cart"]:
                self._render("cart", coupon="")
            case ["orders", number] if order := self.store.order(self.session, number):
                self._render("order", order=order)
            case _:
                self._render("missing", HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        form = dict(parse_qsl(body.decode(errors="replace")))
        match self._route():
            case ["products", slug] if slug in _BY_SLUG:
                self._add(slug, form.get("quantity", ""))
            case ["cart", "remove", slug] if slug in _BY_SLUG:
                self.store.remove(self.session, _BY_SLUG[slug])
                self._redirect("/cart")
            case ["cart"]:
                self._order(form.get("coupon", ""))
            case _:
                self._render("missing", HTTPStatus.NOT_FOUND)

    def _route(self) -> list[str]:
        """Set `session` from the cookie, or to a new one, and return the segments of the path."""
        cookie = re.search(r"\bshop_session=([0-9a-f]{32})", self.headers.get("Cookie", ""))
        self.session = cookie[1] if cookie else secrets.token_hex(16)
        return self.path.partition("?")[0].strip("/").split("/")

    def _add(self, slug: str, quantity: str) -> None:
        product = _BY_SLUG[slug]
        try:
            self.store.add(self.session, product, quantity)
        except InputError as error:
            self._render("product", HTTPStatus.UNPROCESSABLE_ENTITY, error, product=product, quantity=quantity)
        else:
            self._redirect("/cart")

    def _order(self, coupon: str) -> None:
        try:
            order = self.store.place_order(self.session, coupon)
        except InputError as error:
            self._render("cart", HTTPStatus.UNPROCESSABLE_ENTITY, error, coupon=coupon)
        else:
            self._redirect(f"/orders/{order.number}")

    def _render(
        self, name: str, status: HTTPStatus = HTTPStatus.OK, error: InputError | None = None, **values: object
    ) -> None:
        cart = self.store.cart(self.session)
        html = _TEMPLATES.get_template(f"{name}.html").render(values, cart=cart, total=total(cart), error=error)
        self._send(status, {"Content-Type": "text/html; charset=utf-8"}, html.encode())

    def _redirect(self, path: str) -> None:
        self._send(HTTPStatus.SEE_OTHER, {"Location": path})

    def _send(self, status: HTTPStatus, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", f"shop_session={self.session}; Path=/; HttpOnly; SameSite=Lax")
        self.end_headers()
        self.wfile.write(body)
