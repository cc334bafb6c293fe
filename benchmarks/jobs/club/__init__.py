"""Django's admin, for a club's list of members."""

import json
from pathlib import Path

from benchmarks.suite.application import PASSWORD, USER, Application, Records, keyed, sqlite
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.installing import python_with, run

MEMBERS = [{"name": person(n), "email": address(person(n)), "plan": "Standard"} for n in range(30)]
_DJANGO = "django==5.2.20"
_PROJECT = Path(__file__).with_name("project.py")


class Club(Application):
    """Once it has started, `state.json` in its folder is a saved login."""

    def seed(self) -> None:
        data = {"user": USER, "password": PASSWORD, "members": MEMBERS}
        run(python_with(_DJANGO), _PROJECT, "seed", input=json.dumps(data), cwd=self.folder)

    def start(self) -> None:
        self.serve(python_with(_DJANGO), _PROJECT, str(self.port), at=self.port)

    def expire_sessions_at(self, members: int) -> None:
        """Have every session end, once, when the club has this many members."""
        sqlite(
            self.folder / "club.db",
            f"""create trigger expiry after insert on members_member when new.id = {members}
            begin update django_session set expire_date = '2000-01-01 00:00:00'; end""",
        )

    def records(self) -> Records:
        statement = """select id, name, email, phone, plan, coalesce(
            (select group_concat(name) from members_guardian where member_id = m.id), '') as guardian
            from members_member m"""
        return keyed({"member": sqlite(self.folder / "club.db", statement)})

    def damage(self) -> None:
        sqlite(self.folder / "club.db", "update members_member set phone = '0' where id = 1")
