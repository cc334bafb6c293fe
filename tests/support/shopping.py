"""The demo shop's order, as a script that any stand-in for a model can follow. It sees only what a model sees."""

import re

TASK = "Order 3 of the Desk lamp. Get a coupon code with your tool."
ORDER = {"Desk lamp": 3}


def ref(text, name):
    return re.findall(rf'\[(e\d+)\] \w+ "{re.escape(name)}', text)[-1]


def _checkout(seen):
    coupon = seen.last.splitlines()[-1].strip()
    text = seen.text if hasattr(seen, "text") else "\n".join(seen.texts)
    return [
        ("fill", {"target": ref(text, "Coupon code"), "value": coupon}),
        ("click", {"target": ref(text, "Place order")}),
    ]


SCRIPT = [
    lambda seen: ("click", {"target": ref(seen.last, "Desk lamp")}),
    lambda seen: [
        ("fill", {"target": ref(seen.last, "Quantity"), "value": 3}),
        ("click", {"target": ref(seen.last, "Add to cart")}),
    ],
    ("get_coupon", {}),
    _checkout,
    lambda seen: ("done", {"output": re.findall(r"\b(1\d{3})\b", seen.last)[-1], "success": True}),
]
