"""A stock Oscar project, with its data in the current folder. It runs in Oscar's own environment.

`project.py seed` reads the data as JSON on standard input, and `project.py add` reads more products.
`project.py PORT` serves the shop.
"""

import json
import shutil
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import django
import oscar
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.urls import include, path
from django.views.static import serve
from oscar import defaults

CONTEXT = [
    "django.template.context_processors.request",
    "django.template.context_processors.i18n",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.apps.communication.notifications.context_processors.notifications",
    "oscar.core.context_processors.metadata",
]
SETTINGS = {
    "SECRET_KEY": "only for a benchmark on loopback",
    "ALLOWED_HOSTS": ["127.0.0.1"],
    "ROOT_URLCONF": __name__,
    "SITE_ID": 1,
    "LANGUAGE_CODE": "en-gb",
    "LANGUAGES": [("en-gb", "British English")],
    "STATIC_URL": "/static/",
    "MEDIA_URL": "/media/",
    "MEDIA_ROOT": "media",
    "INSTALLED_APPS": [*oscar.INSTALLED_APPS, "sorl.thumbnail"],
    "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db", "OPTIONS": {"timeout": 30}}},
    "MIDDLEWARE": [
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "oscar.apps.basket.middleware.BasketMiddleware",
    ],
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "DIRS": ["templates"],
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
    "AUTHENTICATION_BACKENDS": ["oscar.apps.customer.auth_backends.EmailBackend"],
    "EMAIL_BACKEND": "django.core.mail.backends.dummy.EmailBackend",
    "HAYSTACK_CONNECTIONS": {"default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "index"}},
    "OSCAR_SHOP_NAME": "Hearth & Heath",
    "OSCAR_SEARCH_FACETS": {"fields": {}, "queries": {}},  # Whoosh would show their names as stems
    "OSCAR_INITIAL_ORDER_STATUS": "Pending",
    "OSCAR_INITIAL_LINE_STATUS": "Pending",
    "OSCAR_ORDER_STATUS_PIPELINE": {"Pending": ("Shipped", "Cancelled"), "Shipped": (), "Cancelled": ()},
}

# Oscar's pages try a CDN for jQuery first. This template sends them straight to Oscar's own copy.
BASE_TEMPLATE = """{% extends "oscar/base.html" %}{% load static %}
{% block cdn_scripts %}<script src="{% static 'oscar/js/jquery/jquery.min.js' %}"></script>{% endblock %}"""

settings.configure(**{name: value for name, value in vars(defaults).items() if name.isupper()} | SETTINGS)
django.setup()
urlpatterns = [
    path("i18n/", include("django.conf.urls.i18n")),
    path("media/<path:path>", serve, {"document_root": "media"}),
    path("", include(apps.get_app_config("oscar").urls[0])),
]


def create(model: str, /, **fields: Any) -> Any:
    return apps.get_model(model).objects.create(**fields)


def add_products(rows: list[dict[str, Any]]) -> dict[int, Any]:
    from oscar.apps.catalogue.categories import create_from_breadcrumbs

    kind, partner = (apps.get_model(name).objects.get() for name in ("catalogue.ProductClass", "partner.Partner"))
    products = {}
    for row in rows:
        fields = {name: row[name] for name in ("id", "title", "upc")}
        about = f"The {row['title']} is made in small batches, and built to last."
        products[row["id"]] = product = create("catalogue.Product", product_class=kind, description=about, **fields)
        product.categories.add(create_from_breadcrumbs(row["category"]))
        stock = {"partner_sku": f"W{row['id']:04}", "price": Decimal(row["price"]), "num_in_stock": row["stock"]}
        create("partner.StockRecord", product=product, partner=partner, **stock)
    return products


def seed(data: dict[str, Any]) -> None:
    settings.MIGRATION_MODULES = {app.label: None for app in apps.get_app_configs()}  # tables come from the models
    call_command("migrate", run_syncdb=True)
    apps.get_model("auth.User").objects.create_superuser("owner", data["email"], data["password"])
    names = {"name": "United Kingdom", "printable_name": "United Kingdom"}
    country = create("address.Country", iso_3166_1_a2="GB", is_shipping_country=True, **names)
    create("catalogue.ProductClass", name="Homeware")
    create("partner.Partner", name="Warehouse")
    products = add_products(data["products"])
    for row in data["orders"]:
        first, last = row["name"].split()
        place = {"line1": f"{row['product']} Mill Lane", "line4": "York", "postcode": "YO1 7HH", "country": country}
        product = products[row["product"]]
        price = product.stockrecords.get().price
        order = create(
            "order.Order",
            number=row["number"],
            guest_email=row["email"],
            status="Pending",
            total_incl_tax=price,
            total_excl_tax=price,
            shipping_address=create("order.ShippingAddress", first_name=first, last_name=last, **place),
        )
        amounts = ["line_price", "line_price_before_discounts", "unit_price"]
        prices = {f"{amount}_{tax}_tax": price for amount in amounts for tax in ("incl", "excl")}
        item = {"product": product, "title": product.title, "upc": product.upc, "num_allocated": 0}
        create("order.Line", order=order, **item, **prices)
    call_command("rebuild_index", interactive=False)


def correct_last_page() -> None:
    """Haystack's Whoosh backend takes a short last page's length for every page's, and lists other products."""
    from haystack.backends.whoosh_backend import WhooshSearchBackend

    original = WhooshSearchBackend.calculate_page

    def calculate_page(backend: Any, start: int = 0, end: int | None = None) -> tuple[int, int]:
        if start and end and end > start and start % (end - start):
            end = start + settings.OSCAR_PRODUCTS_PER_PAGE
        return original(backend, start, end)

    WhooshSearchBackend.calculate_page = calculate_page


def add_files() -> None:
    Path("templates/oscar").mkdir(parents=True)
    Path("templates/oscar/base.html").write_text(BASE_TEMPLATE)
    Path("media").mkdir()
    shutil.copy(Path(oscar.__file__).with_name("static") / "oscar/img/image_not_found.jpg", "media")


if __name__ == "__main__":
    if sys.argv[1] == "seed":
        add_files()
        seed(json.load(sys.stdin))
    elif sys.argv[1] == "add":
        add_products(json.load(sys.stdin))
        call_command("update_index")
    else:
        correct_last_page()
        call_command("runserver", f"127.0.0.1:{sys.argv[1]}", "--noreload", "--insecure", "--skip-checks")
