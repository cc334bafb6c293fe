"""The shop's goods and rules: carts, coupons and orders. No I/O."""

import secrets
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

MAX_QUANTITY = 99


@dataclass(frozen=True)
class Product:
    """Something that the shop sells. `slug` is its name in addresses, and `price` is in euros."""

    slug: str
    name: str
    price: Decimal
    description: str


@dataclass(frozen=True)
class Order:
    """An order that the shop accepted. `items` maps a product's name to its quantity; `total` is in euros."""

    number: int
    items: dict[str, int]
    coupon: str
    total: Decimal


PRODUCTS = (
    Product("blue-mug", "Blue mug", Decimal("9.00"), "Glazed stoneware, safe in the dishwasher."),
    Product("desk-lamp", "Desk lamp", Decimal("34.00"), "Warm light from a steel shade."),
    Product("notebook", "Notebook", Decimal("6.50"), "Dotted pages that lie flat."),
    Product("water-bottle", "Water bottle", Decimal("18.00"), "Keeps drinks cold all day."),
    Product("canvas-bag", "Canvas bag", Decimal("14.50"), "Heavy cotton with long handles."),
    Product("plant-pot", "Plant pot", Decimal("12.00"), "Terracotta, made for a windowsill."),
)


class InputError(Exception):
    """The customer must correct something. The message is shown on the page."""


def total(cart: Counter[Product]) -> Decimal:
    """A cart's price in euros."""
    return sum((product.price * quantity for product, quantity in cart.items()), Decimal(0))


class Store:
    """Every customer's cart and orders, by session. Safe to use from many threads."""

    def __init__(self) -> None:
        self.orders: list[Order] = []
        self._placed: dict[tuple[str, str], Order] = {}
        self._carts: defaultdict[str, Counter[Product]] = defaultdict(Counter)
        self._coupons: set[str] = set()
        self._lock = threading.Lock()

    def issue_coupon(self) -> str:
        """Make a coupon code that is good for one order."""
        # No 0, O, 1 or I, which are mistaken for each other.
        code = "".join(secrets.choice("ABCDEFGHJKLMNPQRSTUVWXYZ23456789") for _ in range(6))
        with self._lock:
            self._coupons.add(code)
        return code

    def cart(self, session: str) -> Counter[Product]:
        """A copy of the customer's cart, with the quantity of each product."""
        with self._lock:
            return Counter(self._carts.get(session))

    def add(self, session: str, product: Product, quantity: str) -> None:
        """Add to the cart. `quantity` is the text that was typed; an invalid one raises `InputError`."""
        if quantity.strip() not in map(str, range(1, MAX_QUANTITY + 1)):
            raise InputError(f"Quantity must be a whole number from 1 to {MAX_QUANTITY}.")
        with self._lock:
            self._carts[session][product] += int(quantity)

    def remove(self, session: str, product: Product) -> None:
        """Take a product out of the cart."""
        with self._lock:
            del self._carts[session][product]

    def place_order(self, session: str, coupon: str) -> Order:
        """Order the cart and empty it. Raises `InputError` if it is empty, or the coupon is not a valid, unused one."""
        coupon = coupon.strip().upper()
        with self._lock:
            cart = self._carts.get(session)
            if not cart:
                raise InputError("There is nothing to order.")
            if not coupon:
                raise InputError("A coupon code is required.")
            if any(order.coupon == coupon for order in self.orders):
                raise InputError("This coupon code has already been used.")
            if coupon not in self._coupons:
                raise InputError("This coupon code is not valid.")
            items = {product.name: quantity for product, quantity in cart.items()}
            order = Order(1001 + len(self.orders), items, coupon, total(cart))
            self.orders.append(order)
            self._placed[session, str(order.number)] = order
            del self._carts[session]
            return order

    def order(self, session: str, number: str) -> Order | None:
        """The order of that number, if this customer placed it."""
        return self._placed.get((session, number))
