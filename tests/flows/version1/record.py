"""Writes the files in this folder. It runs only with the source and tests of commit 19bf9c3 on the path."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pages
from pydantic import BaseModel

from tests.agent.test_computer import claude
from tests.support.providers import Provider
from tests.support.site import Reply, Site
from tests.support.turns import DONE, click, done, fill, select
from webhand import Agent, Browser
from webhand.testing import ScriptedModel

HERE = Path(__file__).parent


class Invoice(BaseModel):
    reference: str
    total: float
    stock: int
    owner: str


def on(tool, name, **args):
    return lambda seen: (tool, {"target": seen.ref(name), **args})


def flows(site, folder):
    """For each flow: its page, its task, the model's turns, and options."""
    (photo := folder / "photo.txt").write_text("a photo")
    act = ScriptedModel(on("fill", "Command", value="%word%"))
    screen = [
        claude("left_click", coordinate=[50, 120]),
        claude("type", text="%word%"),
        claude("key", text="Return"),
        claude("hold_key", text="shift", duration=0.1),
        claude("left_click", coordinate=[50, 220]),
        claude("scroll", coordinate=[50, 220], scroll_direction="down", scroll_amount=1, text="shift"),
    ]
    yield (
        "signup",
        "/signup",
        "Sign up %name%.",
        [fill("Name", "%name%"), click("Join")],
        {"variables": {"name": "Ada"}},
    )
    yield (
        "refund",
        "/refunds",
        "Refund %customer% with the note %note%.",
        [fill("Note", "damaged"), click("Refund", beside="Bob Stone")],
        {"variables": {"customer": "Bob Stone", "note": "damaged"}},
    )
    yield (
        "form",
        "/form",
        "Save the account of %name% with the code ABCDE, the phone %phone%, the plan Gold and the file photo.txt.",
        [
            lambda seen: (
                "fill_form",
                {
                    "fields": [
                        {"target": seen.ref("Name"), "value": "Dr %name%"},
                        {"target": seen.ref("Password"), "value": "%password%"},
                    ]
                },
            ),
            fill("City", "Leeds"),
            fill("Code", "ABCDE"),
            on("type", "Phone", text="%phone%"),
            select("Plan", "Gold"),
            click("Newsletter"),
            click("Adverts"),
            on("upload", "Photo", files=["photo.txt"]),
            ("upload", {"target": "[name=scan]", "files": "photo.txt"}),
            click("Save"),
        ],
        {
            "variables": {"name": "Ada", "phone": "0113"},
            "secrets": {"password": "tulip-Gate-41"},
            "files": [photo],
            "instructions": "The city is Leeds. The title is Dr.",
        },
    )
    yield (
        "controls",
        "/controls",
        "Use Help, Zoom, Record, Card, Bin and Release notes, and give the command %word%.",
        [
            on("hover", "Help"),
            on("click", "Zoom", count=2),
            on("hold", "Record", seconds=0.1),
            lambda seen: ("drag", {"source": seen.ref("Card"), "destination": seen.ref("Bin")}),
            ("act", {"instruction": "Enter the command."}),
            ("press", {"keys": "Enter"}),
            ("click", {"target": "#plain"}),
            ("wait", {"text": "Release notes"}),
            ("scroll", {"dy": 300}),
            ("evaluate", {"script": "log('%word%')"}),
        ],
        {
            "variables": {"word": "start"},
            "execution_model": act,
            "allow_javascript": True,
            "instructions": "End with log('%word%').",
        },
    )
    yield (
        "computer",
        "/screen",
        "Send the message %word%, hold shift for 0.1 s, and archive it.",
        screen,
        {"variables": {"word": "hello"}},
    )
    yield (
        "dialogs",
        "/dialogs",
        "Delete the drafts, rename the folder to %name%, back up and export.",
        [
            click("Delete"),
            ("dialog", {"accept": True}),
            click("Rename"),
            ("dialog", {"accept": True, "text": "%name%"}),
            click("Back up"),
            click("Export"),
        ],
        {"variables": {"name": "Old"}},
    )
    yield (
        "tabs",
        "/start",
        "Open the manual, and look for %name% at %site% and on the web.",
        [
            click("Manual"),
            ("switch_tab", {"tab": 1}),
            ("close_tab", {"tab": 2}),
            ("new_tab", {"url": "%site%/manual"}),
            ("goto", {"url": "%site%/people?name=%name%"}),
            ("back", {}),
            ("forward", {}),
            ("reload", {}),
            ("search", {"query": "%name%"}),
            ("close_tab", {}),
        ],
        {"variables": {"name": "Ada King", "site": site.url}, "search_url": site.url + "/search?q={query}"},
    )
    yield (
        "lists",
        "/lists",
        "Open the cart, ship the order %order%, reply to %name%, book an offer, edit Delivery and remove the Blue mug.",
        [
            click("Cart (2)"),
            click("Ship", beside="Cy"),
            click("Reply", beside="Ann"),
            click("Book", beside="Rail"),
            click("Edit"),
            click("Remove", beside="Blue mug"),
        ],
        {"variables": {"order": "31", "name": "Ann"}},
    )
    yield (
        "invoice",
        "/invoice",
        "Choose the suggested carrier, copy the reference to the memo, "
        "and report the invoice with the stock of %product%.",
        [
            select("Carrier", "Heron"),
            fill("Memo", "QX-5512"),
            done({"reference": "QX-5512", "total": 1234.5, "stock": 34, "owner": "Dana Reed"}),
        ],
        {"variables": {"product": "Lamp"}, "output": Invoice},
    )
    yield (
        "tools",
        "/start",
        "Open a ticket about %subject%, and file it in the folder that the user names. Ask: Which folder? Go on?",
        [
            ("open_ticket", {"subject": "%subject%"}),
            ("tax_rate", {}),
            ("check", {}),
            ("ask_user", {"question": "Go on?"}),
            ("ask_user", {"question": "Which folder?"}),
            ("file_away", {"ticket": "T-901", "rate": 7.5, "folder": "Taxes"}),
            done("Shelf 109-T"),
        ],
        {
            "variables": {"subject": "Rent"},
            "tools": pages.Office().tools,
            "ask_user": {"Go on?": "yes", "Which folder?": "Taxes"}.get,
            "output": str,
        },
    )
    yield "trouble", "/trouble", "Like the shop, and close the account.", [click("Like"), click("Close account")], {}
    yield (
        "needs_model",
        "/refunds",
        "Refund %customer% with a kind note.",
        [click("Refund", beside="Carol"), fill("Note", "So sorry about it"), click("Refund", beside="Carol")],
        {"variables": {"customer": "Carol"}},
    )


async def record(site, folder):
    for name, page, task, turns, options in flows(site, folder):
        (path := HERE / f"{name}.json").unlink(missing_ok=True)
        run = {key: options.pop(key) for key in ("variables", "output") if key in options}
        run |= {"trace": HERE / "trace.jsonl"} if name == "signup" else {}
        with Provider("anthropic", [*turns, DONE]) as provider:
            os.environ.update(provider.env)
            model = provider.model if name == "computer" else ScriptedModel(*turns, DONE)
            options |= {"mode": "computer"} if name == "computer" else {}
            agent = Agent(model, browser=Browser(downloads=folder), **options)
            result = await agent.run(task, url=site.url + page, flow=path, **run)
        failed = [call.result.text for step in result.steps for call in step.calls if not call.result.ok]
        assert result.success and not failed, (name, result, failed)


def half_a_batch(site, folder):
    """Ada succeeds, Bob is refused, the process is killed while Cy's form is unanswered, and Di and Ed wait."""

    def join(request):
        if request.form["name"] == "Cy":
            process.kill()
        return Reply("<h1>No</h1>", 500) if request.form["name"] == "Bob" else "<h1>Welcome</h1>"

    site["/join"] = join
    (folder / "rows.csv").write_text("Name\nAda\nBob\nCy\nDi\nEd\n")
    shutil.copy(HERE / "signup.json", folder)
    command = "batch rows.csv --flow signup.json --out out.csv --concurrency 1"
    process = subprocess.Popen([sys.executable, "-m", "webhand", *command.split()], cwd=folder)
    process.wait()
    (kept := HERE / "batch").mkdir(exist_ok=True)
    (kept / "out.csv.sqlite").unlink(missing_ok=True)
    sqlite3.connect(folder / "out.csv.sqlite").execute("PRAGMA page_size=512").execute(
        "VACUUM INTO ?", [str(kept / "out.csv.sqlite")]
    )
    for name in ("rows.csv", "out.csv"):
        shutil.copy(folder / name, kept)


with Site() as site, tempfile.TemporaryDirectory() as folder:
    pages.serve(site)
    asyncio.run(record(site, Path(folder)))
    half_a_batch(site, Path(folder))
