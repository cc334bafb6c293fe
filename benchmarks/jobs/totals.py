"""Store the total and due date of each invoice, which only its PDF gives. The next night has twenty others."""

from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from pydantic_ai.models import Model

from benchmarks.jobs.invoices import SUPPLIERS, fill_folder, invoice_number, mail_with_invoices
from benchmarks.jobs.job import CountedModel, Result, agent, reference_turns
from benchmarks.speed.systems import CHROMIUM
from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.roundcube import Roundcube
from webhand import Browser, tool

TASK = (
    f"Log in to my mail as {USER} with %password%. Each message in the Invoices folder has an invoice attached. "
    "Record the total and the due date of every one."
)
REFERENCE = reference_turns(r"""
fill('textbox "Username"', "robin")
fill('textbox "Password"', "%password%")
click('button "Login"')
click("#mailboxlist a[rel=Invoices]")
for link in [link.url for link in query("#messagelist td.subject a")]:
    goto(link)
    pdf = read_file(click("#attachment-list a.filename").attachments[0])
    total = re.findall(r"Total due\D+([\d,.]+)", pdf)[0].replace(",", "")
    record_invoice(re.findall(r"INV-\d+", pdf)[0], float(total), re.findall(r"Due date\D+([\d-]+)", pdf)[0])
expect(".pdf")
done("Recorded.")
""")
_ITEM_COUNTS = [3, 60, 1, 12, 7]  # an invoice of 60 items has its total on a later page


def _prices(index: int) -> list[Decimal]:
    return [Decimal((index * 3371 + item * 977) % 9000 + 100) / 100 for item in range(_ITEM_COUNTS[index % 5])]


def _total(index: int) -> Decimal:
    return round(sum(_prices(index)) * Decimal("1.2"), 2)


def _issued(index: int) -> date:
    return date(2024, 9, 1) + timedelta(days=index)


def _due(index: int) -> date:
    return _issued(index) + timedelta(days=14 + index % 3 * 16)


def _html(index: int) -> str:
    net = sum(_prices(index))
    rows = [(f"Article {100 + item}", price) for item, price in enumerate(_prices(index))]
    rows += [("Subtotal", net), ("VAT 20%", _total(index) - net), ("<b>Total due</b>", _total(index))]
    return (
        f"<h1>{SUPPLIERS[index % 4]}</h1><table cellpadding=4><tr><td>Invoice number<td>{invoice_number(index)}"
        f"<tr><td>Invoice date<td>{_issued(index)}<tr><td>Due date<td>{_due(index)}</table>"
        "<p>Thank you for your order.<table width=100%><tr><th align=left>Item<th align=right>Amount"
        + "".join(f"<tr><td>{name}<td align=right>€{amount:,.2f}" for name, amount in rows)
        + "</table>"
    )


async def _documents(indexes: range, folder: Path) -> dict[int, bytes]:
    """The invoices, as Chromium prints them."""
    documents = {}
    async with Browser(executable=CHROMIUM, downloads=folder) as browser:
        page = await browser.tab()
        for index in indexes:
            await page.evaluate("html => { document.body.innerHTML = html }", _html(index))
            documents[index] = (await page.save_pdf()).attachments[0].read_bytes()
    return documents


async def _night(
    model: Model | str, mail: Roundcube, flow: Path, indexes: range
) -> tuple[list[str], str | None, float]:
    """Run the task on these invoices. Gives the faults, why no flow was saved, and the seconds."""
    documents = await _documents(indexes, mail.folder / "printed")
    fill_folder(mail, indexes, documents.__getitem__)
    recorded: list[tuple[str, float, date]] = []

    @tool
    def record_invoice(number: str, total: float, due: date) -> str:
        """Record an invoice in the accounts, with its total including tax."""
        recorded.append((number, total, due))
        return f"Recorded {number}."

    options = {"tools": [record_invoice], "secrets": {"password": PASSWORD}}
    run = await agent(model, mail.folder / "downloads", **options).run(TASK, url=mail.url, flow=flow)
    faults = [] if run.success else [f"the run failed: {run.error}"]
    for index in indexes:
        if (wanted := (invoice_number(index), float(_total(index)), _due(index))) in recorded:
            recorded.remove(wanted)
        else:
            faults.append(f"{wanted[0]} was not recorded with {wanted[1]} and {wanted[2]}")
    faults += [f"{number} was recorded twice or wrongly, with {total} and {due}" for number, total, due in recorded]
    return faults, run.flow_error, run.seconds


async def run(model: Model, folder: Path) -> Result:
    counted, result = CountedModel(model, folder / "flow.py"), Result()
    with mail_with_invoices(page_size=50) as mail:
        result.recording_faults, flow_error, _ = await _night(counted, mail, counted.flow, range(3))
        result.saved_at_try, result.turns = [counted.saved_at_try], counted.turns
        if not counted.flow.exists():
            result.replay_faults = [f"no flow was saved: {flow_error}"]
            return result
        result.replay_faults, _, result.replay_seconds = await _night("none", mail, counted.flow, range(10, 30))
    return result
