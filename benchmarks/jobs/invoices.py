"""Store each new invoice from a mail folder of several pages. The next night has other invoices, and more of them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

from pydantic_ai.models import Model

from benchmarks.jobs.job import CountedModel, Result, agent, reference_turns
from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.people import address
from benchmarks.suite.applications.roundcube import Roundcube
from webhand import tool

TASK = (
    f"Log in to my mail as {USER} with %password%. Go through the Invoices folder, download each invoice that is not "
    "in the archive yet, and store it there."
)
REFERENCE = reference_turns("""
fill('textbox "Username"', "robin")
fill('textbox "Password"', "%password%")
click('button "Login"')
click("#mailboxlist a[rel=Invoices]")
stored, new = archived_invoices(), {}
while True:
    for link in query("#messagelist td.subject a"):
        number = re.findall(r"INV-\\d+", link.text)[0]
        if number not in stored:
            new[number] = link.url
    if "disabled" in query(role="button", name="Show next page")[0].states:
        break
    click('button "Show next page"')
for number, link in new.items():
    goto(link)
    archive_invoice(number, click("#attachment-list a.filename").attachments[0])
expect(".pdf")
done("Stored.")
""")
SUPPLIERS = ["Pine Paper", "Oak Office", "Harbour Freight Lines", "Moreau & Silva"]


def invoice_number(index: int) -> str:
    return f"INV-{4100 + index * 7}"


def _document(number: str) -> bytes:
    """The attachment. It is a PDF only by its first line, since nothing reads it."""
    return f"%PDF-1.4\n% Invoice {number}\n%%EOF\n".encode()


def fill_folder(mail: Roundcube, indexes: Iterable[int], document: Callable[[int], bytes]) -> None:
    """Make the folder Invoices hold these invoices, and no others."""
    folder, owner = mail.folder / "mail/.Invoices", (mail.folder / "mail").stat()
    for part in ("cur", "new", "tmp"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    wanted = {str(index) for index in indexes}
    present = {file.name.split(".")[0]: file for file in folder.glob("cur/*")}
    for index in present.keys() - wanted:
        present[index].unlink()
    for index in sorted(map(int, wanted - present.keys())):
        number, supplier = invoice_number(index), SUPPLIERS[index % 4]
        date = datetime(2024, 9, 1, 9, tzinfo=UTC) + timedelta(days=index)
        message = EmailMessage()
        message["From"], message["To"] = f"{supplier} <billing@supplier{index % 4}.example>", address(USER)
        message["Subject"], message["Message-ID"] = f"Invoice {number}", f"<{number}@seed.example>"
        message["Date"] = format_datetime(date)
        message.set_content(f"Your invoice is attached.\n\n{supplier}")
        message.add_attachment(document(index), "application", "pdf", filename=f"{number}.pdf")
        (file := folder / f"cur/{index}.invoice:2,S").write_bytes(message.as_bytes())
        os.utime(file, (date.timestamp(), date.timestamp()))
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, owner.st_uid, owner.st_gid)


@contextmanager
def mail_with_invoices(page_size: int) -> Iterator[Roundcube]:
    """A running Roundcube that lists the folder Invoices."""
    with Roundcube.running() as mail:
        with (mail.folder / "config/config.inc.php").open("a") as settings:
            print(f"$config['mail_pagesize'] = {page_size};", file=settings)
        with (mail.folder / "mail/subscriptions").open("a") as subscriptions:
            print("Invoices", file=subscriptions)
        yield mail


async def _night(
    model: Model | str, mail: Roundcube, folder: Path, indexes: range, new: list[int]
) -> tuple[list[str], dict[str, object], float]:
    """Run the task on these invoices, of which only `new` are not archived. Gives faults, details and seconds."""
    fill_folder(mail, indexes, lambda index: _document(invoice_number(index)))
    earlier = [invoice_number(index) for index in range(indexes.stop) if index not in new]
    added: list[tuple[str, bytes]] = []

    @tool(read_only=True)
    def archived_invoices() -> list[str]:
        """List the numbers of the invoices that are in the archive."""
        return earlier + [number for number, _ in added]

    def archive_invoice(number: str, path: str) -> str:
        """Store a downloaded invoice in the archive, under its number."""
        added.append((number, Path(path).read_bytes()))
        return f"Stored {number}."

    before = mail.records()
    options = {"tools": [archived_invoices, archive_invoice], "secrets": {"password": PASSWORD}}
    run = await agent(model, mail.folder / "downloads", **options).run(TASK, url=mail.url, flow=folder / "flow.py")
    faults = [] if run.success else [f"the run failed: {run.error}"]
    for number in map(invoice_number, new):
        if (number, _document(number)) in added:
            added.remove((number, _document(number)))
        else:
            faults.append(f"{number} was not stored with its own file")
    faults += [f"{number} was stored needlessly, twice or with another file" for number, _ in added]
    faults += ["the mailbox was changed"] * (mail.records() != before)
    return faults, {"claimed": run.success, "flow_error": run.flow_error}, run.seconds


async def run(model: Model, folder: Path) -> Result:
    counted, result = CountedModel(model, folder / "flow.py"), Result()
    with mail_with_invoices(page_size=10) as mail:
        result.recording_faults, first, _ = await _night(counted, mail, folder, range(24), [2, 9, 21, 22, 23])
        result.saved_at_try, result.turns = [counted.saved_at_try], counted.turns
        if not counted.flow.exists():
            result.replay_faults = [f"no flow was saved: {first['flow_error']}"]
            return result
        new = [13, 24, 25, 31, 38, 44, 53, 54, 55, 56]  # some on each of the five pages
        result.replay_faults, second, result.replay_seconds = await _night("none", mail, folder, range(12, 57), new)
        result.details = {"replay_claimed": second["claimed"]}
    return result
