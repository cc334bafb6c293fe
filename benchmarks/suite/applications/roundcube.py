"""Roundcube: a mailbox of about 150 messages, on Dovecot. Mail that is sent is accepted and thrown away."""

import email
import email.policy
import grp
import os
import pwd
import random
import threading
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Any

from benchmarks.suite.application import PASSWORD, PHP, USER, Application, Records, free_port, keyed, sqlite
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.installing import run

INVOICES = {f"PP-{2210 + n * 13}": 84 + n * 3719 % 40000 / 100 for n in range(1, 10)}


def _messages() -> list[dict[str, Any]]:
    chance = random.Random(7)
    topics = [
        "Lunch on Friday",
        "Parking permits",
        "Minutes",
        "Holiday dates",
        "New starter",
        "Desk move",
        "Fire drill",
    ]
    mails = [
        (person(n), address(person(n)), f"{topics[n % 7]} ({n + 1})", "A short note for your information.")
        for n in range(20, 82)
    ]
    mails += [("Trade Weekly", "news@tradeweekly.example", f"Issue {n}", "This week's news.") for n in range(201, 271)]
    mails += [("Trade Weekly", "accounts@tradeweekly.example", "Your subscription", "It renews next month.")] * 3
    for number, amount in INVOICES.items():
        text = f"Invoice {number}\n\nGoods: EUR {amount - 12:.2f}\nDelivery: EUR 12.00\nTotal due: EUR {amount:.2f}"
        mails.append(("Pine Paper", "billing@pinepaper.example", "Your invoice", text))
    mails += [
        ("Pine Paper", "billing@pinepaper.example", "Your quote", "Quote Q-77, not an invoice.\n\nTotal: EUR 910.00"),
        ("Oak Office", "billing@oakoffice.example", "Your invoice", "Invoice OO-51\n\nTotal due: EUR 77.10"),
        ("Chiara Rossi", "chiara@example.org", "Workshop room", "How many people are coming to the workshop?"),
        ("Chiara Rossi", "chiara@example.org", "Photos", "The photos will be ready next week."),
    ]
    chance.shuffle(mails)
    start = datetime(2024, 3, 1, 9, tzinfo=UTC)
    return [
        {"id": f"<{n}@seed.example>", "name": name, "from": sender, "subject": subject, "text": text, "date": date}
        for n, (name, sender, subject, text) in enumerate(mails)
        for date in [start + timedelta(days=n * 2)]
    ]


MESSAGES = _messages()
_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
ssl = no
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:{folder}/mail
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail
}}
service anvil {{
  chroot =
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
"""
_SETTINGS = """<?php
$config['db_dsnw'] = 'sqlite:///' . getenv('DATA') . '/roundcube.db';
$config['imap_host'] = getenv('IMAP');
$config['smtp_host'] = getenv('SMTP');
$config['smtp_user'] = '';
$config['mail_domain'] = 'example.com';
$config['des_key'] = 'only for a benchmark run';
$config['log_dir'] = $config['temp_dir'] = getenv('DATA') . '/sessions';
$config['session_lifetime'] = 1440;
$config['enable_spellcheck'] = false;
$config['plugins'] = [];
"""


class _Discard(StreamRequestHandler):
    """As much of SMTP as it takes to accept a message."""

    def handle(self) -> None:
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"QUIT"):
                self.wfile.write(b"221 bye\r\n")
                return
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                while self.rfile.readline() not in (b".\r\n", b""):
                    pass
            self.wfile.write(b"250 ok\r\n")


class Roundcube(Application):
    """`ledger` stands for an accounts system, which a custom tool writes to."""

    packages = (*PHP, "php-sqlite3", "dovecot-imapd", "roundcube-core", "roundcube-sqlite3")

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.ledger: list[dict[str, Any]] = []

    def seed(self) -> None:
        for folder in ("", ".Sent", ".Drafts", ".Trash", ".Reading"):
            for part in ("cur", "new", "tmp"):
                (self.folder / "mail" / folder / part).mkdir(parents=True)
        (self.folder / "mail/subscriptions").write_text("Sent\nDrafts\nTrash\nReading\n")
        for number, mail in enumerate(MESSAGES):
            message = EmailMessage()
            message["From"], message["To"] = f"{mail['name']} <{mail['from']}>", address(USER)
            message["Subject"], message["Message-ID"] = mail["subject"], mail["id"]
            message["Date"] = format_datetime(mail["date"])
            message.set_content(mail["text"])
            time = int(mail["date"].timestamp())
            (file := self.folder / f"mail/cur/{time}.{number}.seed:2,S").write_bytes(message.as_bytes())
            os.utime(file, (time, time))
        (self.folder / "config").mkdir()
        (self.folder / "config/config.inc.php").write_text(_SETTINGS)
        for name in ("defaults.inc.php", "mimetypes.php"):
            (self.folder / "config" / name).symlink_to(f"/etc/roundcube/{name}")
        for statement in Path("/usr/share/roundcube/SQL/sqlite.initial.sql").read_text().split(";\n"):
            sqlite(self.folder / "roundcube.db", statement)

    def start(self) -> None:
        owner = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")  # Dovecot refuses root
        names = {"user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
        self.folder.chmod(0o711)
        run("chown", "--recursive", "{user}:{group}".format(**names), self.folder / "mail")
        imap, settings = free_port(), self.folder / "dovecot.conf"
        settings.write_text(_DOVECOT.format(folder=self.folder, port=imap, password=PASSWORD, **names))
        self.serve("/usr/sbin/dovecot", "-F", "-c", settings, at=imap)
        smtp = self.servers.enter_context(ThreadingTCPServer(("127.0.0.1", 0), _Discard))
        threading.Thread(target=smtp.serve_forever, daemon=True).start()
        self.servers.callback(smtp.shutdown)
        hosts = {"IMAP": f"127.0.0.1:{imap}", "SMTP": f"127.0.0.1:{smtp.server_address[1]}"}
        self.serve_php("/var/lib/roundcube/public_html", ROUNDCUBE_CONFIG_DIR=str(self.folder / "config"), **hosts)

    def records(self) -> Records:
        contacts = sqlite(self.folder / "roundcube.db", "select contact_id, name, email from contacts where not del")
        records = keyed({"contact": contacts, "entry": [{"id": n, **row} for n, row in enumerate(self.ledger)]})
        for file in sorted([*self.folder.glob("mail/**/cur/*"), *self.folder.glob("mail/**/new/*")]):
            message = email.message_from_bytes(file.read_bytes(), policy=email.policy.default)
            folder, flags = file.parts[-3], file.name.partition(":2,")[2]
            key = "draft" if folder == ".Drafts" else "message", str(message["Message-ID"])
            records[("copy", file.name) if key in records else key] = {
                "folder": "Inbox" if folder == "mail" else folder[1:],
                "deleted": "T" in flags,
                "to": [
                    one.addr_spec for name in ("To", "Cc", "Bcc") if message[name] for one in message[name].addresses
                ],
                "answers": message["In-Reply-To"],
                "text": message.get_body(("plain", "html")).get_content(),
            }
        return records

    def damage(self) -> None:
        min(self.folder.glob("mail/cur/*")).unlink()
