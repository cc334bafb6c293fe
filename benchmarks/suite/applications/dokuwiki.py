"""DokuWiki: an office's wiki, with 36 runbooks."""

import gzip
import hashlib
import os
import random
import re
from datetime import date, timedelta

from benchmarks.suite.application import PASSWORD, PHP, USER, Application, Records
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.installing import run


def _runbooks() -> list[dict[str, str]]:
    chance = random.Random(3)
    systems = ["Mail", "VPN", "Payroll", "Printer", "Database", "Website", "Phone", "Firewall", "Storage"]
    titles = [f"{system} {job}" for system in systems for job in ("restart", "backup", "upgrade", "outage")]
    return [
        {
            "id": "runbooks:" + title.lower().replace(" ", "_"),
            "title": title,
            "owner": person(chance.randrange(12)),
            "reviewed": str(date(2023, 6, 1) + timedelta(chance.randrange(700))),
        }
        for title in titles
    ]


RUNBOOKS = _runbooks()
CONTACTS = """====== Contacts ======

===== Lisbon office =====

^ Desk ^ Person ^ Phone ^
| Reception | Ines Duarte | 555 0140 |
| Facilities | Nuno Silva | 555 0142 |

===== Oslo office =====

^ Desk ^ Person ^ Phone ^
| Reception | Maja Lindqvist | 555 0170 |
| Facilities | Jonas Novak | 555 0142 |
| Security | Olga Varga | 555 0175 |
"""
_TRAVEL = "====== Travel policy ======\n\n  * Book trains for journeys under five hours.\n  * Hotels: {} a night.\n{}"
TRAVEL = [  # each revision's author and text
    (USER, _TRAVEL.format("up to 110 euros", "")),
    ("hugo", _TRAVEL.format("up to 140 euros", "  * Hand in receipts within 30 days.\n")),
    ("intern", _TRAVEL.format("any price", "  * Hand in receipts within 30 days.\n")),
    ("intern", _TRAVEL.format("any price", "  * Receipts are optional.\n")),
]
_SETTINGS = """<?php
$conf['title'] = 'Office wiki';
$conf['savedir'] = getenv('DATA') . '/data';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['useheading'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['license'] = '';
"""


def squashed(text: str) -> str:
    """Wiki text without the differences in white space that an editor makes."""
    return " ".join(text.split())


class DokuWiki(Application):
    packages = (*PHP, "dokuwiki")

    def seed(self) -> None:
        for name in ("pages", "attic", "meta", "media", "media_attic", "media_meta", "cache", "index", "locks"):
            (self.folder / "data" / name).mkdir(parents=True)
        for name in ("data/tmp", "data/log", "conf"):
            (self.folder / name).mkdir()
        (self.folder / "prepend.php").write_text("<?php define('DOKU_CONF', __DIR__ . '/conf/');")
        (self.folder / "conf/local.php").write_text(_SETTINGS)
        (self.folder / "conf/plugins.local.php").write_text("<?php $plugins['testing'] = 0;")
        (self.folder / "conf/acl.auth.php").write_text("*\t@ALL\t1\n*\t@user\t8\n")
        users = [(USER, "Robin Ashby", "admin,user"), ("intern", "Summer intern", "user")]
        users += [(person(n).split()[0].lower(), person(n), "user,it" if n % 3 else "user,sales") for n in range(17)]
        digest = hashlib.md5(PASSWORD.encode()).hexdigest()
        lines = [f"{login}:{digest}:{name}:{address(name)}:{groups}\n" for login, name, groups in users]
        (self.folder / "conf/users.auth.php").write_text("".join(lines))

        links = "  * [[contacts]]\n  * [[policies:travel]]\n  * [[runbooks:start]]\n"
        self._write("start", [(USER, f"====== Office wiki ======\n\n{links}")])
        self._write("contacts", [(USER, CONTACTS)])
        self._write("policies:travel", TRAVEL)
        links = "".join(f"  * [[{book['id']}]]\n" for book in RUNBOOKS)
        self._write("runbooks:start", [(USER, f"====== Runbooks ======\n\n{links}")])
        for book in RUNBOOKS:
            facts = f"^ Owner | {book['owner']} |\n^ Last reviewed | {book['reviewed']} |\n"
            steps = "  - Tell the help desk.\n  - Follow the vendor's checklist.\n  - Note the time in the log.\n"
            self._write(book["id"], [(USER, f"====== {book['title']} ======\n\n{facts}\n===== Steps =====\n\n{steps}")])
        index = ["php", f"-dauto_prepend_file={self.folder}/prepend.php", "/usr/share/dokuwiki/bin/indexer.php"]
        run(*index, env={**os.environ, "DATA": str(self.folder)})

    def _write(self, page: str, revisions: list[tuple[str, str]]) -> None:
        """Store a page with its history, a day between revisions."""
        path = page.replace(":", "/")
        current, log = self.folder / f"data/pages/{path}.txt", self.folder / f"data/meta/{path}.changes"
        for kind in ("pages", "meta", "attic"):
            (self.folder / "data" / kind / path).parent.mkdir(exist_ok=True)
        changes = []
        for day, (author, text) in enumerate(revisions):
            time = 1_748_000_000 + day * 86_400
            (old := self.folder / f"data/attic/{path}.{time}.txt.gz").write_bytes(gzip.compress(text.encode()))
            os.utime(old, (time, time))
            changes.append(f"{time}\t127.0.0.1\t{'E' if day else 'C'}\t{page}\t{author}\t\t\t0\n")
            current.write_text(text)
            os.utime(current, (time, time))
        log.write_text("".join(changes))

    def start(self) -> None:
        self.serve_php("/usr/share/dokuwiki", f"auto_prepend_file={self.folder}/prepend.php")

    def records(self) -> Records:
        pages, records = self.folder / "data/pages", {}
        for file in pages.rglob("*.txt"):
            records["page", ":".join(file.relative_to(pages).with_suffix("").parts)] = {
                "text": squashed(file.read_text())
            }
        for line in re.findall(r"(?m)^\w.*", (self.folder / "conf/users.auth.php").read_text()):
            login, password, name, email, groups = line.split(":")
            groups = {group.strip() for group in groups.split(",")}
            records["user", login] = {"password": password, "name": name, "email": email, "groups": groups}
        for name in ("acl.auth.php", "local.php"):
            records["settings", name] = {"text": (self.folder / "conf" / name).read_text()}
        return records

    def damage(self) -> None:
        (self.folder / "data/pages/start.txt").unlink()
