"""A Django project that has only the admin, with its data in the current folder. It runs in its own environment.

`project.py seed` reads the data as JSON on standard input. `project.py PORT` serves the admin.
"""

import itertools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.db import connection, models
from django.test import Client
from django.urls import path

BANNER = b"""<div role="dialog" aria-label="Cookies"
  style="position: fixed; inset: 0; z-index: 99; display: grid; place-items: center; background: #0008">
<div style="padding: 2em; background: white"><p>We use cookies to improve this site.</p>
<button onclick="document.cookie = 'consent=1; path=/'; this.closest('[role=dialog]').remove()">Accept cookies</button>
</div></div>"""


def cookie_banner(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Middleware that covers every thirteenth page with a banner, unless the visitor has accepted it."""
    pages = itertools.count(1)

    def middleware(request: Any) -> Any:
        response = respond(request)
        is_page = response.status_code == 200 and b"</body>" in response.content
        if is_page and next(pages) % 13 == 0 and "consent" not in request.COOKIES:
            response.content = response.content.replace(b"</body>", BANNER + b"</body>")
        return response

    return middleware


CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
CONTEXT = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
DATABASE_OPTIONS = {"timeout": 30, "transaction_mode": "IMMEDIATE"}
settings.configure(
    SECRET_KEY="only for a benchmark on loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=[*(f"django.contrib.{name}" for name in CONTRIB), "members"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "club.db", "OPTIONS": DATABASE_OPTIONS}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # quick, since hundreds of rows log in
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        f"{__name__}.cookie_banner",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
)
django.setup()


class Member(models.Model):
    name = models.CharField(max_length=80)
    email = models.EmailField(unique=True)
    phone = models.CharField(max_length=20, blank=True)
    plan = models.CharField(max_length=20, choices=[(name, name) for name in ("Standard", "Family", "Junior")])

    class Meta:
        app_label = "members"

    def __str__(self) -> str:
        return self.name


class Guardian(models.Model):
    member = models.ForeignKey(Member, models.CASCADE)
    name = models.CharField(max_length=80)

    class Meta:
        app_label = "members"


class GuardianInline(admin.TabularInline):
    model, extra = Guardian, 0


shown = ["name", "email", "plan"]
admin.site.register(Member, inlines=[GuardianInline], list_display=shown, search_fields=shown, list_per_page=20)
urlpatterns = [path("admin/", admin.site.urls)]


def seed(data: dict[str, Any]) -> None:
    call_command("migrate")
    with connection.schema_editor() as editor:
        editor.create_model(Member)
        editor.create_model(Guardian)
    get_user_model().objects.create_superuser(data["user"], password=data["password"])
    Member.objects.bulk_create(Member(**member) for member in data["members"])


def save_login() -> None:
    client = Client()
    client.force_login(get_user_model().objects.get())
    cookie = {"name": "sessionid", "value": client.session.session_key, "domain": "127.0.0.1", "path": "/"}
    Path("state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))


if __name__ == "__main__":
    if sys.argv[1] == "seed":
        seed(json.load(sys.stdin))
    else:
        save_login()
        call_command("runserver", f"127.0.0.1:{sys.argv[1]}", "--noreload", "--insecure", "--skip-checks")
