"""A cooperative's small site: a shop, a canteen, a list of members and a few forms."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from html import escape
from typing import Any, Self

from benchmarks.suite.application import Records
from benchmarks.suite.applications.people import address, person
from tests.support.site import Reply, Request, Site

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
PRICES = {"Desk lamp": 34.0, "Notebook": 6.5, "Stapler": 14.5, "Blue mug": 9.0, "Office chair": 189.0}
PRICES |= {"Floor lamp": 72.0, "Travel mug": 13.5, "Clip lamp": 18.0, "Whiteboard": 48.0, "Enamel mug": 11.0}
_PAGE_SIZE = 10
_DATA: dict[str, Any] = {
    "prices": PRICES,  # in the order of the catalogue and of search results
    "sold_out": ["Whiteboard"],
    "offers": {},  # for each product, each seller's price
    "basket": {},
    "today": "Wednesday",
    "dishes": ["Lentil soup", "Mushroom risotto", "Fish pie", "Vegetable curry", "Spinach lasagne"],
    "takes_visitors": True,
    "tables": {
        "order": [],
        "notification": [],
        "lunch": [],
        "member": [{"name": person(n), "email": address(person(n))} for n in range(8)],
        "booking": [{"room": "Library", "day": "Monday"}],
        "visitor": [{"name": person(n), "company": "Pine Paper"} for n in (30, 31)],
        "registration": [],
        "delivery": [],
    },
}
_MENU = {"/shop": "Shop", "/offers": "Marketplace", "/basket": "Basket", "/canteen": "Canteen", "/members": "Members"}
_MENU |= {"/rooms": "Rooms", "/visitors": "Visitors", "/course": "First aid course", "/post": "Post room"}
_LAYOUT = """<html lang="en"><title>{title} | Quayside Cooperative</title>
<style>
body {{ font: 16px/1.5 sans-serif; max-width: 60em; margin: auto }}
header, footer {{ background: #e8eef2; padding: 1em }} nav a {{ margin-right: 1em }}
main {{ padding: 1em; min-height: 20em }} th, td {{ padding: .2em 1em; text-align: left }}
</style>
<header><a href="/">Quayside Cooperative</a> <span>Free delivery on orders over €15.00</span>
<form action="/search" role="search"><input name="q" aria-label="Search the shop"> <button>Search</button></form>
<nav>{menu}</nav></header>
<main><h1>{title}</h1>{body}</main>
<footer>Quayside Cooperative, 2 Harbour Road. Open Monday to Friday. <a href="/contact">Contact us</a></footer>"""

Page = tuple[str, str]  # a title, and the HTML below it


def _euros(amount: float) -> str:
    return f"€{amount:,.2f}"


def _table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _input(label: str, name: str, attributes: str = "required") -> str:
    return f'<p><label>{label} <input name="{name}" {attributes}></label></p>'


def _select(label: str, name: str, options: Iterable[str]) -> str:
    items = "".join(f"<option>{option}</option>" for option in options)
    return f'<p><label for="{name}">{label}</label> <select id="{name}" name="{name}">{items}</select></p>'


def _form(action: str, button: str, *fields: str, **hidden: str) -> str:
    kept = "".join(f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in hidden.items())
    return f'<form method="post" action="{action}">{kept}{"".join(fields)}<button>{button}</button></form>'


def _link(path: str, product: str) -> str:
    return f'<a href="{path}?name={product.replace(" ", "+")}">{product}</a>'


class Cooperative:
    def __init__(self, site: Site) -> None:
        self.url = site.url
        self.reset()
        site["/"] = partial(self._respond, self._home)
        for path in [*_MENU, "/product", "/search", "/order", "/notify", "/contact"]:
            site[path] = partial(self._respond, getattr(self, "_" + path[1:]))

    @classmethod
    @contextmanager
    def running(cls) -> Iterator[Self]:
        with Site() as site:
            yield cls(site)

    def reset(self, tables: dict[str, Any] | None = None, **data: Any) -> None:
        """Go back to the first data, but for these parts."""
        self.data = deepcopy(_DATA | data | {"tables": _DATA["tables"] | (tables or {})})
        self.tables = self.data["tables"]

    def records(self) -> Records:
        return {(table, n): dict(row) for table, rows in self.tables.items() for n, row in enumerate(rows)}

    def _respond(self, page: Callable[[Request], Page], request: Request) -> Reply:
        try:
            (title, body), status = page(request), 200
        except KeyError:
            title, body, status = "Not found", "<p>There is no such page.</p>", 404
        menu = "".join(f'<a href="{path}">{name}</a> ' for path, name in _MENU.items())
        return Reply("<!doctype html>" + _LAYOUT.format(title=title, body=body, menu=menu), status)

    def _store(self, table: str, request: Request) -> dict[str, str] | None:
        """Keep the form that was posted, if one was, and give its values ready for HTML."""
        if request.method != "POST":
            return None
        self.tables[table].append(request.form)
        return {name: escape(value) for name, value in request.form.items()}

    def _listing(self, table: str, *columns: str) -> str:
        rows = [[escape(row[column]) for column in columns] for row in self.tables[table]]
        return _table(map(str.title, columns), rows)

    def _home(self, request: Request) -> Page:
        return "Welcome", "<p>Supplies, lunch and meeting rooms for everyone who works at Quayside.</p>"

    def _contact(self, request: Request) -> Page:
        return "Contact us", "<p>Call the front desk on 555 0100.</p>"

    def _products(self, names: Iterable[str]) -> str:
        rows = [(_link("/product", name), _euros(self.data["prices"][name]), self._stock(name)) for name in names]
        return _table(["Product", "Price", "Availability"], rows)

    def _stock(self, product: str) -> str:
        return "Not in stock" if product in self.data["sold_out"] else "In stock"

    def _shop(self, request: Request) -> Page:
        number, names = int(request.query.get("page", 1)), list(self.data["prices"])
        last = -(-len(names) // _PAGE_SIZE)
        earlier = f'<a href="/shop?page={number - 1}">Previous</a>' * (number > 1)
        later = f'<a href="/shop?page={number + 1}">Next</a>' * (number < last)
        shown = self._products(names[(number - 1) * _PAGE_SIZE : number * _PAGE_SIZE])
        return "Shop", f"{shown}<p>{earlier} Page {number} of {last} {later}</p>"

    def _search(self, request: Request) -> Page:
        names = [name for name in self.data["prices"] if request.query.get("q", "").lower() in name.lower()]
        return "Search results", self._products(names) if names else "<p>Nothing matches your search.</p>"

    def _product(self, request: Request) -> Page:
        name, prices = request.query["name"], self.data["prices"]
        if name in self.data["sold_out"]:
            form = _form("/notify", "Notify me", _input("Email", "email", "type=email required"), product=name)
        else:
            form = _form("/order", "Order now", product=name)
        others = [f"<li>{_link('/product', other)} {_euros(prices[other])}</li>" for other in prices if other != name]
        facts = f"<p>Price: {_euros(prices[name])}</p><p>{self._stock(name)}</p>"
        return name, f"{facts}{form}<h2>Others also bought</h2><ul>{''.join(others[:3])}</ul>"

    def _order(self, request: Request) -> Page:
        product = escape(request.form["product"])
        self._store("order", request)
        return "Thank you", f"<p>Order {4100 + len(self.tables['order'])} is placed: 1 × {product}.</p>"

    def _notify(self, request: Request) -> Page:
        email = escape(request.form["email"])
        self._store("notification", request)
        return "Thank you", f"<p>We will write to {email} when it is back.</p>"

    def _offers(self, request: Request) -> Page:
        if not (name := request.query.get("name")):
            items = "".join(f"<li>{_link('/offers', product)}</li>" for product in self.data["offers"])
            return "Marketplace", f"<p>Goods from other sellers.</p><ul>{items}</ul>"
        rows = [
            (seller, _euros(price), _form("/order", "Order", product=name, seller=seller))
            for seller, price in self.data["offers"][name].items()
        ]
        return f"Offers for {name}", _table(["Seller", "Price", ""], rows)

    def _basket(self, request: Request) -> Page:
        lines = [(name, count, count * self.data["prices"][name]) for name, count in self.data["basket"].items()]
        table = _table(["Product", "Quantity", "Amount"], [(name, count, _euros(cost)) for name, count, cost in lines])
        return "Your basket", f"{table}<p>Total: <b>{_euros(sum(cost for _, _, cost in lines))}</b></p>"

    def _canteen(self, request: Request) -> Page:
        if lunch := self._store("lunch", request):
            return "Canteen", f"<p>One portion of {lunch['dish']} is reserved for you.</p>"
        rows = [
            (day, dish, _form("/canteen", "Reserve", dish=dish))
            for day, dish in zip(DAYS, self.data["dishes"], strict=True)
        ]
        opening = f"<p>Today is {self.data['today']}. Lunch is served from noon.</p>"
        return "Canteen", opening + _table(["Day", "Dish", ""], rows)

    def _members(self, request: Request) -> Page:
        notice = '<p role="status">The member was added.</p>' if self._store("member", request) else ""
        form = _form("/members", "Add member", _input("Name", "name"), _input("Email", "email"))
        return "Members", f"{notice}{self._listing('member', 'name', 'email')}<h2>New member</h2>{form}"

    def _rooms(self, request: Request) -> Page:
        if request.method != "POST":
            rooms = _select("Room", "room", ["Library", "Loft", "Boathouse"])
            return "Rooms", _form("/rooms", "Book", rooms, _select("Day", "day", DAYS))
        taken = request.form in self.tables["booking"]
        if not taken:
            self._store("booking", request)
        facts = f"<p>{escape(request.form['room'])}, {escape(request.form['day'])}</p>"
        outcome = "Someone else has the room on that day." if taken else "The room is yours. The key is at the desk."
        return "Your booking", f'{facts}<p>{outcome}</p><a href="/rooms">Back to rooms</a>'

    def _visitors(self, request: Request) -> Page:
        if self.data["takes_visitors"]:
            self._store("visitor", request)
        form = _form("/visitors", "Add", _input("Name", "name"), _input("Company", "company"))
        return "Visitors", self._listing("visitor", "name", "company") + form

    def _course(self, request: Request) -> Page:
        if entry := self._store("registration", request):
            return "First aid course", f"<p>{entry['name']} is registered.</p>"
        fields = [_input("Full name", "name"), _input("Email", "email", "type=email required")]
        fields += [_input("Phone", "phone", "type=tel"), _input("Employer", "company", "")]
        fields += [_select("Lunch", "diet", ["No preference", "Vegetarian", "Vegan"])]
        return "First aid course", _form("/course", "Register", *fields)

    def _post(self, request: Request) -> Page:
        if sent := self._store("delivery", request):
            boxes = "1 box" if sent["boxes"] == "1" else f"{sent['boxes']} boxes"
            return "Post room", f"<p>We will take {boxes} to floor {sent['floor']}.</p>"
        number = "type=number min=1 required"
        return "Post room", _form("/post", "Send", _input("Boxes", "boxes", number), _input("Floor", "floor", number))
