"""A flow reads downloaded PDFs, with no PDF code of the user's."""

from tests.support.pdfs import invoice
from tests.support.site import Reply
from webhand import tool
from webhand.testing import done

FLOW = r"""for row in rows():
    text = read_file(click(by("link", "PDF", inside=row)).attachments[0])
    store(row["Number"], re.search(r"Total \| ([\d.]+)", text).group(1), re.search(r"Due date \| (\S+)", text).group(1))
"""


def facts(number):
    return f"{number * 7}.{number % 100:02}", f"2027-03-{number % 28 + 1:02}"


async def test_totals_and_due_dates_are_recorded_on_two_invoices_and_replayed_on_twenty(flows, site):
    numbers, stored, turns = [101, 102], {}, []

    @tool
    def store(number: str, total: str, due: str) -> None:
        """Store an invoice."""
        stored[number] = total, due

    def download(request):
        number = int(request.query["n"])
        body = invoice(number, *facts(number), items=400 if number == 102 else 3)  # too long for one result
        return Reply(body, headers={"Content-Disposition": f"attachment; filename={number}.pdf"})

    site["/pdf"] = download
    site["/"] = lambda _: (
        "<table><tr><th>Number<th>File" + "".join(f"<tr><td>{n}<td><a href=/pdf?n={n}>PDF</a>" for n in numbers)
    )
    for number in numbers:
        total, due = facts(number)
        turns += [
            ("click", {"target": f'link "PDF" beside "{number}"'}),
            ("read_file", {"path": f"{number}.pdf"}),
            ("store", {"number": str(number), "total": total, "due": due}),
        ]
    flows.options = {"tools": [store]}
    recorded = await flows.record("Store each invoice's total and due date.", *turns, done(), code=FLOW, url=site.url)
    part = recorded.steps[4].calls[0].result.text
    assert "More below" in part and "Total" not in part and len(site.seen("/pdf")) == 2

    numbers[:] = range(201, 221)
    stored.clear()
    result = await flows.replay()
    assert result.success and stored == {str(number): facts(number) for number in numbers}


async def test_a_flow_saves_a_page_and_reads_it(flows, site):
    code = "done(read_file(save_pdf().attachments[0]))"
    await flows.record("Save the page.", ("save_pdf", {}), done("Day one"), code=code, url=site.page("Day one"))
    site["/"] = "Day two"
    result = await flows.replay()
    assert result.output == "Day two" and len(result.attachments) == 1
