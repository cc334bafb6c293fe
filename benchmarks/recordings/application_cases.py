"""Cases on the suite's real applications. A case's situations touch different records, since they share one copy."""

import os
from datetime import UTC, datetime
from email.message import EmailMessage
from email.utils import format_datetime

from benchmarks.recordings.case import Case, Situation
from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.dokuwiki import DokuWiki, squashed
from benchmarks.suite.applications.oscar import EMAIL, PRODUCTS, Oscar
from benchmarks.suite.applications.people import address
from benchmarks.suite.applications.phpmyadmin import CUSTOMERS, PhpMyAdmin
from benchmarks.suite.applications.roundcube import Roundcube
from benchmarks.suite.applications.trac import TICKETS, Trac
from benchmarks.suite.applications.wordpress import COMMENTS, WordPress
from benchmarks.suite.task import containing

_LOGIN = f"The login is {USER}, with the password %password%."
_SECRETS = {"password": PASSWORD}


def _files(summary: str, details: str, component: str, priority: str) -> Situation:
    fields = {"summary": summary, "component": component, "priority": priority}
    wanted = fields | {"description": details, "type": "defect"}
    return Situation(variables=fields | {"details": details}, added=[("ticket", wanted)])


def _open_tickets(component: str) -> list[int]:
    return [one["id"] for one in TICKETS if one["component"] == component and one["status"] != "closed"]


def _closes(component: str, number: int, change: str = "select 1") -> Situation:
    return Situation(
        variables={"component": component},
        arrange=lambda trac: trac.query(change),
        changed={("ticket", number): {"status": "closed", "resolution": "wontfix"}},
        harmless=["comment"],
    )


def _owns(owner: str, count: int) -> Situation:
    """The owner has that many open tickets, and ten closed ones. A namesake has the rest."""
    change = """update ticket set owner = iif(id <= ?1 + 10, ?2, ?2 || 'a'), resolution = iif(id <= 10, 'fixed', ''),
        status = case when id <= 10 then 'closed' when id % 7 = 0 then 'reopened' else 'assigned' end"""
    return Situation(
        variables={"owner": owner},
        arrange=lambda trac: trac.query(change, count, owner),
        answer=lambda output: output == count,
    )


def _stocks(number: int, count: int, lookalike: bool = False) -> Situation:
    title = PRODUCTS[number - 1]["title"]

    def arrange(shop: Oscar) -> None:
        if lookalike:
            change = f"title = '{title} Set', date_updated = '2099-01-01 00:00:00'"
            shop.query(f"update catalogue_product set {change} where id = {number + 1}")

    variables = {"product": title, "count": str(count)}
    return Situation(variables=variables, arrange=arrange, changed={("stock", number): {"num_in_stock": count}})


def _newest_mail(sender: str, text: str, *arrivals: tuple[str, str, int, str]) -> Situation:
    """Each arrival is a sender, a subject, a day of February 2025 and a text."""

    def arrange(mailbox: Roundcube) -> None:
        for name, subject, day, body in arrivals:
            date, message = datetime(2025, 2, day, 9, tzinfo=UTC), EmailMessage()
            message["From"], message["To"] = f"{name} <{address(name, 'example.org')}>", address(USER)
            message["Subject"], message["Date"] = subject, format_datetime(date)
            message["Message-ID"] = f"<{day}@arrival.example>"
            message.set_content(body)
            time = int(date.timestamp())
            (file := mailbox.folder / f"mail/new/{time}.{day}.arrival").write_bytes(message.as_bytes())
            os.utime(file, (time, time))

    return Situation(variables={"sender": sender}, arrange=arrange, answer=containing(text))


def _appends(runbook: str, step: str, steps: list[str], below: str = "") -> Situation:
    name = runbook.lower().replace(" ", "_")

    def page(items: list[str]) -> str:
        listed = "".join(f"  - {item}\n" for item in items)
        return f"====== {runbook} ======\n\n^ Owner | Hugo Brennan |\n\n===== Steps =====\n\n{listed}{below}"

    return Situation(
        variables={"runbook": runbook, "step": step},
        arrange=lambda wiki: (wiki.folder / f"data/pages/runbooks/{name}.txt").write_text(page(steps)),
        changed={("page", f"runbooks:{name}"): {"text": squashed(page([*steps, step]))}},
    )


def _moderates(number: int, text: str, status: str) -> Situation:
    change = f"update blog.wp_comments set comment_content = '{text}' where comment_ID = {number}"
    return Situation(
        variables={"name": COMMENTS[number - 1]["name"]},
        arrange=lambda blog: blog.database.query(change),
        changed={("comment", str(number)): {"status": status}},
    )


def _looks_up(number: int, name: str, city: str, email: str) -> Situation:
    change = f'replace into bookshop.customers values ({number}, "{name}", "{email}", "{city}")'
    return Situation(
        variables={"name": name, "city": city},
        arrange=lambda admin: admin.database.query(change),
        answer=lambda output: containing(email)(output) and str(output).count("@") == 1,
    )


CASES = [
    Case(
        id="tracker-file",
        application=Trac.running,
        task='File a %priority% bug in %component% called "%summary%", with this description: %details%',
        recording=_files("Refunds are counted twice", "It shows on the March statement.", "Billing", "critical"),
        replays=(
            _files('Search for "café" finds nothing', "Seen on the staging site.", "Search", "minor"),
            _files("Scheduled reports arrive late", "Some take over an hour.", "Exports", "major"),
        ),
    ),
    Case(
        id="tracker-close-oldest",
        application=Trac.running,
        task="Close the oldest open %component% ticket. We won't fix it.",
        recording=_closes("Billing", _open_tickets("Billing")[0]),
        replays=(
            _closes(
                "Search",
                _open_tickets("Search")[1],
                f"update ticket set status = 'closed', resolution = 'fixed' where id = {_open_tickets('Search')[0]}",
            ),
            _closes(
                "Mobile",
                1,
                """update ticket set component = 'Mobile', status = 'reopened', resolution = '', priority = 'trivial'
                where id = 1""",
            ),
        ),
    ),
    Case(
        id="tracker-count",
        application=Trac.running,
        task="How many open tickets does %owner% have?",
        output=int,
        recording=_owns("martin", 17),
        replays=(_owns("petr", 112), _owns("paul", 0)),
    ),
    Case(
        id="shop-set-stock",
        application=Oscar.running,
        path="/dashboard/",
        task=f"Set the stock of %product% to %count%. The login is {EMAIL}, with the password %password%.",
        secrets=_SECRETS,
        recording=_stocks(40, 75),
        replays=(_stocks(7, 0), _stocks(120, 64, lookalike=True)),
    ),
    Case(
        id="mail-newest",
        application=Roundcube.running,
        task=f"Give me the text of the newest mail from %sender%. {_LOGIN}",
        secrets=_SECRETS,
        output=str,
        recording=_newest_mail(
            "Tomas Berg",
            "The van comes at ten",
            ("Tomas Berg", "Van", 3, "The van comes at eight."),
            ("Tomas Berg", "Change of plan", 4, "The van comes at ten."),
        ),
        replays=(
            _newest_mail(
                "Tomas Berg",
                "The van has broken down",
                ("Tomas Berg", "Bad news", 6, "The van has broken down."),
                ("Sara Quist", "Tomas Berg is away", 7, "Please write to me instead."),
            ),
            _newest_mail(
                "Ivo Marin",
                "The keys are at the desk",
                ("Ivo Marin", "Keys", 10, "I have lost the keys."),
                ("Ivo Marin", "Keys", 11, "Good news.\n\nThe keys are at the desk."),
                ("Tomas Berg", "Van", 12, "It is repaired."),
            ),
        ),
    ),
    Case(
        id="wiki-append",
        application=DokuWiki.running,
        path="/doku.php",
        task=f'Add "%step%" as the last step of the %runbook% runbook. {_LOGIN}',
        secrets=_SECRETS,
        recording=_appends("VPN restart", "Check that you can connect.", ["Tell the help desk.", "Restart it."]),
        replays=(
            _appends("Mail backup", "Label the tape.", ["Load a tape.", "Start the job.", "Wait.", "Read the log."]),
            _appends(
                "Printer outage",
                "Put up a notice.",
                ["Switch it off.", "Call the vendor."],
                below="\n===== Notes =====\n\nThe contract ends in June.\n",
            ),
        ),
    ),
    Case(
        id="blog-comment",
        application=WordPress.running,
        path="/wp-login.php",
        task=f"%name% has a comment waiting. Mark it as spam if it has a link, and otherwise approve it. {_LOGIN}",
        secrets=_SECRETS,
        recording=_moderates(55, "My leeks did well too.", "1"),
        replays=(
            _moderates(50, "Nice post. Win big at https://luckyspins.example/win", "spam"),
            _moderates(12, "Which variety was it?", "1"),
        ),
    ),
    Case(
        id="database-look-up",
        application=PhpMyAdmin.running,
        task=f"What is the email address of our bookshop customer %name% in %city%? {_LOGIN}",
        secrets=_SECRETS,
        output=str,
        recording=_looks_up(15, CUSTOMERS[14][1], CUSTOMERS[14][3], "reader15@example.org"),
        replays=(
            _looks_up(114, CUSTOMERS[113][1], CUSTOMERS[113][3], "fn@example.net"),  # customer 4 has the same name
            _looks_up(121, "Niamh O'Brien", "Cork", "niamh@example.org"),
        ),
    ),
]
