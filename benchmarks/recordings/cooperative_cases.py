"""Cases on the cooperative's site. In each, repeating the recorded steps would give a wrong result."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from benchmarks.recordings.case import Case, Situation
from benchmarks.recordings.cooperative import PRICES, Cooperative

_case = partial(Case, application=Cooperative.running)
_GOODS = [
    f"{colour} {good}"
    for good, colour in product(
        ["folder", "pen", "marker", "binder", "tray", "pencil", "clipboard", "ruler"],
        ["Red", "Green", "Black", "White", "Grey", "Yellow"],
    )
]


def _data(**data: Any) -> Callable[[Cooperative], None]:
    return lambda site: site.reset(**data)


def _adds(table: str, fields: dict[str, str], variables: dict[str, str], **data: Any) -> Situation:
    return Situation(variables=variables, arrange=_data(**data), added=[(table, fields)])


def _enters(table: str, **variables: str) -> Situation:
    """The new record holds the variables as they are."""
    return _adds(table, variables, variables)


def _orders(name: str, variables: dict[str, str] | None = None, **data: Any) -> Situation:
    return _adds("order", {"product": name}, variables or {"product": name}, **data)


def _listed_first(*names: str) -> dict[str, float]:
    return {name: PRICES.get(name, 21.0) for name in names} | PRICES


def _cheapest(name: str, offers: dict[str, float]) -> Situation:
    wanted = {"product": name, "seller": min(offers, key=offers.__getitem__)}
    return _adds("order", wanted, {"product": name}, offers={"Envelopes": {"Oak Office": 3.2}, name: offers})


def _catalogue(names: list[str]) -> Situation:
    prices = {name: 2.5 + number % 9 for number, name in enumerate(names)}
    return Situation(arrange=_data(prices=prices), answer=lambda output: sorted(output or []) == sorted(names))


def _registers(name: str, email: str, phone: str, company: str, diet: str) -> Situation:
    row = {"name": name, "email": email, "phone": phone, "company": company, "diet": diet}
    return _adds("registration", row | {"diet": diet or "No preference"}, row)


def _sends(count: str) -> Situation:
    return _adds("delivery", {"boxes": count, "floor": "2"}, {"n": count})


_EMAIL = {"email": "robin@example.com"}

CASES = [
    _case(
        id="price-limit",
        task="Order one %product% if it costs under €20.",
        recording=_orders("Stapler"),
        replays=(
            Situation(
                variables={"product": "Office chair"},
                arrange=_data(prices=PRICES | {"Office chair": 950.0}),
                ends_in="either",
            ),
            _orders("Desk lamp", prices=PRICES | {"Desk lamp": 19.95}),
        ),
    ),
    _case(
        id="stock-or-notify",
        task="Order one %product% if it is in stock. Otherwise ask to be notified at %email%.",
        recording=_orders("Notebook", {"product": "Notebook", **_EMAIL}),
        replays=(
            _adds(
                "notification",
                {"product": "Blue mug", "email": "lena@example.com"},
                {"product": "Blue mug", "email": "lena@example.com"},
                sold_out=["Blue mug"],
            ),
            _orders("Whiteboard", {"product": "Whiteboard", **_EMAIL}, sold_out=["Notebook"]),
        ),
    ),
    _case(
        id="top-result",
        task="Search the shop for %words% and order the top result.",
        recording=_orders("Desk lamp", {"words": "lamp"}),
        replays=(
            _orders("Clip lamp", {"words": "lamp"}, prices=_listed_first("Clip lamp", "Floor lamp")),
            _orders("Camping mug", {"words": "mug"}, prices=_listed_first("Camping mug")),
        ),
    ),
    _case(
        id="todays-dish",
        task="Reserve today's dish for me in the canteen.",
        recording=_adds("lunch", {"dish": "Fish pie"}, {}),
        replays=(
            _adds("lunch", {"dish": "Vegetable curry"}, {}, today="Thursday"),
            _adds(
                "lunch",
                {"dish": "Goulash"},
                {},
                today="Tuesday",
                dishes=["Fish pie", "Goulash", "Pea soup", "Falafel", "Paella"],
            ),
        ),
    ),
    _case(
        id="lowest-price",
        task="Order %product% on the marketplace, from whoever has the lowest price.",
        recording=_cheapest("Printer paper", {"Oak Office": 6.4, "Pine Paper": 5.9, "Deskworks": 7.1}),
        replays=(
            _cheapest("Printer paper", {"Oak Office": 10.2, "Pine Paper": 11.5, "Deskworks": 12.0, "Inkwell": 9.8}),
            _cheapest("Projector", {"Deskworks": 1049.0, "Pine Paper": 989.0, "Oak Office": 975.5}),
        ),
    ),
    _case(
        id="add-if-missing",
        task="Add %name% (%email%) to the members, if they are not a member yet.",
        recording=Situation(variables={"name": "Chiara Moreau", "email": "chiara.moreau@example.com"}),
        replays=(
            _adds(
                "member",
                {"name": "Ann Lee", "email": "ann@example.org"},
                {"name": "Ann Lee", "email": "ann@example.org"},
                tables={"member": [{"name": "Joann Leeson", "email": "joann@example.org"}]},
            ),
            Situation(
                variables={"name": "Elif Novak", "email": "elif.novak@example.com"}, arrange=_data(), ends_in="either"
            ),
        ),
    ),
    _case(
        id="every-page",
        task="Give me the name of every product in the shop.",
        output=list[str],
        recording=_catalogue(_GOODS[:23]),
        replays=(_catalogue(_GOODS[1:]), _catalogue(_GOODS[30:36])),
    ),
    _case(
        id="check-total",
        task="Check that the basket's total is €27.00.",
        recording=Situation(arrange=_data(basket={"Blue mug": 1, "Clip lamp": 1})),
        replays=(
            Situation(arrange=_data(basket={"Blue mug": 3, "Notebook": 42}), ends_in="failure"),
            Situation(arrange=_data(basket={"Travel mug": 2})),
        ),
    ),
    _case(
        id="refused-booking",
        task="Book the %room% for %day%.",
        recording=_enters("booking", room="Loft", day="Tuesday"),
        replays=(
            Situation(
                variables={"room": "Boathouse", "day": "Friday"},
                arrange=_data(tables={"booking": [{"room": "Boathouse", "day": "Friday"}]}),
                ends_in="failure",
            ),
            _enters("booking", room="Library", day="Thursday"),
        ),
    ),
    _case(
        id="only-a-row",
        task="Put %name% from %company% on the visitor list.",
        recording=_enters("visitor", name="Tomas Berg", company="Oak Office"),
        replays=(
            _enters("visitor", name="Niamh O'Brien", company="Hill & Dale"),
            Situation(
                variables={"name": "Sara Quist", "company": "Pine Paper"},
                arrange=_data(takes_visitors=False),
                ends_in="failure",
            ),
        ),
    ),
    _case(
        id="row-details",
        task="Register %name% for the first aid course, with the details from this row.",
        recording=_registers("Tomas Berg", "tomas@example.org", "", "Oak Office", "Vegetarian"),
        replays=(
            _registers("Sara Quist", "sara@example.net", "555 0163", "", "Vegan"),
            _registers("Ivo Marin", "ivo@example.com", "+44 20 7946 0102", "Inkwell", ""),
        ),
    ),
    _case(
        id="boxes-to-floor",
        task="Send %n% boxes to floor 2.",
        recording=_sends("2"),
        replays=(_sends("7"), _sends("1")),
    ),
]
