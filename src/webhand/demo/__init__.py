"""A small shop on loopback, to try webhand on."""

from webhand.demo.shop import Shop
from webhand.demo.store import PRODUCTS, Order, Product

__all__ = ["PRODUCTS", "Order", "Product", "Shop"]
