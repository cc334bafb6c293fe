"""Tasks on Django's admin, Datasette and TodoMVC, each judged by the application's own data."""

import csv
import json
import socket
import sqlite3
import threading
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial

import uvicorn
from datasette.app import Datasette

from tests.support.fetch import npm
from tests.support.library import PASSWORD, USER, Library
from tests.support.site import Site
from tests.support.tasks import Folder, Task

LOG_IN = f'Log in as "{USER}" with the password %password%.'
SECRETS = {"secrets": {"password": PASSWORD}}


@asynccontextmanager
async def django_edit(browser, folder):
    with Library(folder) as library:

        async def judge(ending):
            return library.query("select title from library_book where not in_print") == [("Mathilda",)]

        text = f'{LOG_IN} Search the books for "Mathilda", and mark that book as not in print.'
        yield Task(text, library.url, judge, SECRETS)


@asynccontextmanager
async def django_create(browser, folder):
    cover = folder / "cover.txt"
    cover.write_text("A moor in the wind")
    with Library(folder) as library:

        async def judge(ending):
            join = "library_book b join library_author a on a.id = author_id"
            added = library.query(f"select title, name, published, cover from {join} where b.id > 4")
            wanted = [("Wuthering Heights", "Emily Brontë", "1847-12-14", cover.name)]
            return added == wanted and (folder / "media" / cover.name).read_text() == cover.read_text()

        text = (
            f'{LOG_IN} Add the book "Wuthering Heights" by a new author, "Emily Brontë", published on "1847-12-14",'
            f' with the file "{cover.name}" as its cover.'
        )
        yield Task(text, library.url, judge, {**SECRETS, "files": [cover]})


@asynccontextmanager
async def django_delete(browser, folder):
    with Library(folder) as library:

        async def judge(ending):
            return library.query("select title from library_book") == [("Emma",), ("Frankenstein",), ("Mathilda",)]

        yield Task(f'{LOG_IN} Delete the book "Persuasion".', library.url, judge, SECRETS)


CITIES = ["Lisbon", "Oslo", "Kraków", "Turin", "Ghent"]
ORDERS = [(n, f"Customer {n * 37 % 1009}", CITIES[n * n % 7 % 5], n * 7919 % 500) for n in range(1, 601)]


@contextmanager
def datasette(folder):
    """Datasette over a table of orders; gives its address."""
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        database.execute("create table orders (id integer primary key, customer text, city text, total integer)")
        database.executemany("insert into orders values (?, ?, ?, ?)", ORDERS)
    server = uvicorn.Server(uvicorn.Config(Datasette([str(folder / "shop.db")]).app(), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def _answers(expected):
    async def judge(ending):
        return ending.answer.strip(' ."') == str(expected)

    return judge


@asynccontextmanager
async def datasette_filter(browser, folder):
    count = sum(city == "Oslo" and total > 400 for _, _, city, total in ORDERS)
    text = 'How many orders have the city "Oslo" and a total above "400"? Answer with the number alone.'
    with datasette(folder) as url:
        yield Task(text, url, _answers(count))


@asynccontextmanager
async def datasette_page(browser, folder):
    text = "Go to the third page of the orders. Who is the customer in its last row? Answer with that cell alone."
    with datasette(folder) as url:
        yield Task(text, url, _answers(ORDERS[299][1]))


@asynccontextmanager
async def datasette_csv(browser, folder):
    async def judge(ending):
        wanted = [list(map(str, order)) for order in ORDERS if order[2] == "Kraków"]
        files = [path.read_text(encoding="utf-8").splitlines() for path in ending.attachments]
        return any(list(csv.reader(lines))[1:] == wanted for lines in files)

    with datasette(folder) as url:
        yield Task('Download all the orders whose city is "Kraków", and no others, as a CSV file.', url, judge)


@asynccontextmanager
async def todomvc(framework, browser, folder):
    async def judge(ending):
        page = await ending.browser.tab()
        stored = await page.evaluate("Object.values(localStorage).filter((value) => value.includes('title'))")
        todos = []
        for value in map(json.loads, stored):  # one record, a list of them, or an object that holds the list
            todos += value if isinstance(value, list) else value.get("todos", [value])
        kept = sorted((todo["title"], bool(todo.get("completed"))) for todo in todos)
        return kept == [("Buy milk", True), ("Walk the cat", False)] and page.url.endswith("/active")

    with Site() as site:
        site.routes = Folder(npm("todomvc@0.1.1") / "todomvc" / "examples")
        text = (
            'Add the todos "Buy milk", "Walk the dog" and "Pay rent". Mark the first as completed, change the second'
            ' to "Walk the cat", and delete the third. Then show only the active todos.'
        )
        yield Task(text, f"{site.url}/{framework}/index.html", judge)


FRAMEWORKS = ["vanillajs", "react", "angularjs", "backbone", "vue", "knockoutjs"]
APPLICATIONS = {
    "django-edit": django_edit,
    "django-create": django_create,
    "django-delete": django_delete,
    "datasette-filter": datasette_filter,
    "datasette-page": datasette_page,
    "datasette-csv": datasette_csv,
    **{f"todomvc-{framework}": partial(todomvc, framework) for framework in FRAMEWORKS},
}
