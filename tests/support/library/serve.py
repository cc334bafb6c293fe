import os
import sys
import threading

import django
from django.conf import settings

from tests.support.library import PASSWORD, USER

folder = os.environ["LIBRARY_FOLDER"]
contrib = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
processors = ["template.context_processors.request"]
processors += [f"contrib.{app}.context_processors.{app}" for app in ("auth", "messages")]
middleware = [
    "contrib.sessions.middleware.SessionMiddleware",
    "middleware.csrf.CsrfViewMiddleware",
    "contrib.auth.middleware.AuthenticationMiddleware",
    "contrib.messages.middleware.MessageMiddleware",
]
settings.configure(
    SECRET_KEY="only for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    MEDIA_ROOT=f"{folder}/media",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # quick
    INSTALLED_APPS=[*(f"django.contrib.{app}" for app in contrib), "tests.support.library"],
    MIDDLEWARE=[f"django.{name}" for name in middleware],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/library.db"}},
    MIGRATION_MODULES=dict.fromkeys(contrib),
    LOGGING={"version": 1, "loggers": {"django.server": {"level": "ERROR"}}},
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": [f"django.{name}" for name in processors]},
        }
    ],
)
django.setup()
urlpatterns = []


def main():
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.management import call_command
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    from tests.support.library.models import Author, Book

    admin.site.register(Author)
    admin.site.register(Book, list_display=["title", "author", "published", "in_print"], search_fields=["title"])
    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser(USER, password=PASSWORD)
    for name, titles in {"Jane Austen": ["Emma", "Persuasion"], "Mary Shelley": ["Frankenstein", "Mathilda"]}.items():
        author = Author.objects.create(name=name)
        Book.objects.bulk_create(Book(title=title, author=author) for title in titles)

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(StaticFilesHandler(get_wsgi_application()))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


main()
