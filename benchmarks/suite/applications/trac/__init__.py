"""Trac: a tracker with 140 tickets."""

import random
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.suite.application import USER, Application, Records, keyed, sqlite
from benchmarks.suite.installing import python_with, run

_REQUIREMENTS = ("Trac==1.6", "setuptools==79.0.1")  # Trac needs pkg_resources
COMPONENTS = ["Billing", "Exports", "Mobile", "Search"]
MILESTONES = ["2.4", "2.5", "3.0"]


def _tickets() -> list[dict[str, Any]]:
    chance = random.Random(2)
    places = ["Invoice list", "Account page", "Report builder", "Filter bar", "Login form", "Dashboard", "Audit log"]
    places += ["Team settings", "Date picker", "Help panel", "Receipt preview", "Saved views", "Inbox", "Calendar"]
    troubles = ["is slow to load", "overlaps the footer", "ignores the time zone", "has no keyboard focus"]
    troubles += ["shows stale totals", "breaks in dark mode", "loses unsaved input", "sorts wrongly"]
    troubles += ["is not translated", "flickers on resize"]
    summaries = [f"{place} {trouble}" for place, trouble in product(places, troubles)]
    chance.shuffle(summaries)
    summaries[36], summaries[111] = "CSV export drops accented letters", "Accents are missing from exported CSV files"
    summaries[73] = "CSV export should offer semicolons"
    tickets = []
    for number, summary in enumerate(summaries, 1):
        closed = chance.random() < 0.25 and "CSV" not in summary
        tickets.append(
            {
                "id": number,
                "summary": summary,
                "description": f"{summary}. A fix was tried in build {4000 + number * 37 % 900}.",
                "type": chance.choice(["defect", "defect", "task"]),
                "component": "Exports" if "CSV" in summary else chance.choice(COMPONENTS),
                "milestone": chance.choice(MILESTONES),
                "priority": chance.choice(["critical", "major", "major", "minor"]),
                "owner": chance.choice(["marta", "marta", "martin", "yusuf", "lena"]),
                "reporter": chance.choice(["support", "lena", "yusuf"]),
                "status": "closed" if closed else chance.choice(["new", "assigned", "accepted"]),
                "resolution": "fixed" if closed else "",
                "keywords": "",
                "cc": "",
            }
        )
    return tickets


TICKETS = _tickets()


class Trac(Application):
    def seed(self) -> None:
        admin = [python_with(*_REQUIREMENTS).with_name("trac-admin"), self.folder / "trac"]
        run(*admin, "initenv", "Ledgerly", "sqlite:db/trac.db")
        run(*admin, "permission", "add", USER, "TRAC_ADMIN")
        run(*admin, "config", "set", "header_logo", "src", "common/trac_banner.png")
        for table in ("component", "milestone", "version"):
            self.query(f"delete from {table}")
        for name in COMPONENTS:
            self.query("insert into component values (?, 'lena', '')", name)
        for name in MILESTONES:
            self.query("insert into milestone values (?, 0, 0, '')", name)
        for ticket in TICKETS:
            microseconds = (1_704_100_000 + ticket["id"] * 90_000) * 10**6
            row = {**ticket, "time": microseconds, "changetime": microseconds}
            self.query(f"insert into ticket ({', '.join(row)}) values ({', '.join('?' * len(row))})", *row.values())

    def start(self) -> None:
        self.serve(
            python_with(*_REQUIREMENTS), Path(__file__).with_name("server.py"), str(self.port), USER, at=self.port
        )

    def query(self, statement: str, *values: Any) -> list[dict[str, Any]]:
        return sqlite(self.folder / "trac/db/trac.db", statement, *values)

    def records(self) -> Records:
        columns = ", ".join(f"coalesce({name}, '') as {name}" for name in TICKETS[0])
        queries = {
            "ticket": f"select {columns} from ticket",
            "comment": """select ticket || '/' || time, ticket, newvalue as text from ticket_change
                where field = 'comment' and newvalue != ''""",
            "component": "select * from component",
            "milestone": "select * from milestone",
            "wiki": "select name, max(version) from wiki group by name",
            "permission": "select username || ' ' || action from permission",
        }
        return keyed({table: self.query(statement) for table, statement in queries.items()})

    def damage(self) -> None:
        self.query("update ticket set priority = 'trivial' where id = 1")
