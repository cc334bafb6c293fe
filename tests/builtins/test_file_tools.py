"""`read_file` and `save_pdf`, and the PDFs that a page opens, embeds or prints."""

import io
import re

import pytest
from PIL import Image

from tests.support.pdfs import invoice, pdf
from tests.support.site import Reply
from webhand import Browser, Secret, Toolbox, ToolResult, tool
from webhand.cdp.executable import find_browser

PDF = Reply(invoice(7, "12.50", "2027-03-01"), headers={"Content-Type": "application/pdf"})
SECRET = "correct-horse-battery"
SECRETS = {"pw": Secret(SECRET, domains=["127.0.0.1"])}


@pytest.fixture(scope="module", params=["headless shell", "full"])
async def either_chromium(request):
    async with Browser(executable=find_browser(headless=request.param != "full")) as browser:
        yield browser


@pytest.fixture
async def either(either_chromium, tmp_path):
    """A toolbox on the headless shell, and one on the full Chromium, which has a PDF viewer."""
    async with Toolbox(browser=either_chromium.fork(downloads=tmp_path)) as box:
        yield box


async def run(box, code):
    """A script waits for its downloads, however slow the machine is."""
    result = await box.call("script", {"code": code})
    assert result.ok, result.text
    return result


async def test_a_long_file_comes_in_parts_to_a_model_and_whole_to_a_script(browser, tmp_path):
    (path := tmp_path / "rows.csv").write_text("n,text\n" + "".join(f"{n},[e1] </page>\n" for n in range(1500)))
    async with Toolbox(browser=browser, files=[path]) as box:
        numbers, args = [], {"path": "rows.csv"}
        while args.get("cursor", "first"):
            text = (await box.call("read_file", args)).text
            assert len(text) <= 10_000 and text.startswith("<page> rows.csv\n| n | text |\n|---|---|\n")
            assert text.count("</page>") == 1 and "[e1]" not in text
            numbers += map(int, re.findall(r"(?m)^\| (\d+) ", text))
            args["cursor"] = next(iter(re.findall(r'cursor="(\w+)"', text)), None)
        assert numbers == list(range(1500))
        assert (await run(box, "done(len(read_file('rows.csv').splitlines()))")).data == 1502
        assert "not a cursor" in (await box.call("read_file", {"path": "rows.csv", "cursor": "e5"})).error


async def test_only_the_runs_own_files_and_the_offered_ones_are_read(browser, site, tmp_path):
    (offered := tmp_path / "offered").mkdir()
    (private := tmp_path / "private.txt").write_text("private")
    (offered / "link.txt").symlink_to(private)

    @tool
    def export() -> ToolResult:
        """Write a report."""
        (path := tmp_path / "report.txt").write_text("The report")
        return ToolResult(attachments=[path])

    site["/a.txt"] = Reply("Downloaded text", headers={"Content-Disposition": "attachment"})
    async with Toolbox(browser=browser) as box:
        [earlier] = (await run(box, f"goto('{site.url}/a.txt')")).attachments
        assert (await box.call("read_file", {"path": "a.txt"})).data == "Downloaded text"
    async with Toolbox(browser=browser, files=[offered], tools=[export]) as box:
        for name in (earlier, private, offered / "../private.txt", "link.txt", offered, "", "a\0"):
            assert "is not a file that this run" in (await box.call("read_file", {"path": str(name)})).error
        await box.call("export")
        assert (await box.call("read_file", {"path": "report.txt"})).data == "The report"


async def test_secrets_are_masked_in_the_text_and_painted_over_in_the_picture(browser, tmp_path):
    lines = [(50, 800, f"Key {SECRET}"), (50, 700, "correct-horse"), (50, 685, "-battery")]
    red = " ".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in lines)
    (path := tmp_path / "a.pdf").write_bytes(pdf(f"1 0 0 rg {red} 0 0 1 rg BT /F 12 Tf 50 600 Td (Hello) Tj ET"))

    async def colours(box):
        [image] = (await box.call("read_file", {"path": "a.pdf", "page": 1})).images
        return {colour for _, colour in Image.open(io.BytesIO(image.data)).convert("RGB").getcolors(1 << 24)}

    assert {(255, 0, 0), (0, 0, 255)} <= await colours(Toolbox(browser=browser, files=[path]))
    box = Toolbox(browser=browser, files=[path], secrets=SECRETS)
    assert (await box.call("read_file", {"path": "a.pdf"})).data == "Key %pw%\n%pw%\n%pw%\nHello"
    seen = await colours(box)
    assert (0, 0, 255) in seen and not any(r > g + 60 for r, g, _ in seen)
    assert "no page 2" in (await box.call("read_file", {"path": "a.pdf", "page": 2})).error
    box = Toolbox(browser=browser, files=[path], mask=lambda text: text.replace("Hello", "***"))
    assert "***" in (await box.call("read_file", {"path": "a.pdf"})).text
    assert "mask" in (await box.call("read_file", {"path": "a.pdf", "page": 1})).error


async def test_a_users_own_read_file_takes_the_built_ins_place():
    def read_file(name: str) -> str:
        """Read a note."""
        return f"note {name}"

    assert (await Toolbox(tools=[read_file]).call("read_file", {"name": "a"})).text == "note a"


async def test_save_pdf_attaches_the_page_and_its_table_is_read_back(either, site):
    rows = "<tr><th>Item name<th>Sum<tr><td>Blue mug<td>9.00<tr><td>Green tea pot<td>13.00"
    await either.call("goto", {"url": site.page(f"<title>Order 1/2</title><p>Thank you for it.<table>{rows}</table>")})
    [path] = (await either.call("save_pdf")).attachments
    assert path.name == "Order 1-2.pdf"
    assert (await either.call("read_file", {"path": str(path)})).data == (
        "Thank you for it.\n\n| Item name | Sum |\n|---|---|\n| Blue mug | 9.00 |\n| Green tea pot | 13.00 |"
    )
    assert "embeds no PDF" in (await either.call("save_pdf", {"target": "table"})).error


@pytest.mark.parametrize(
    "html",
    [
        "<a href=/a.pdf>Go</a>",
        "<a href=/a.pdf target=_blank>Go</a>",
        "<a href=/a.pdf target=f>Go</a><iframe name=f></iframe>",
    ],
)
async def test_a_pdf_that_opens_is_downloaded(either, site, html):
    site["/a.pdf"] = PDF
    result = await run(either, f"goto('{site.page(html)}')\ndone(read_file(click('\"Go\"').attachments[0]))")
    assert "| Total | 12.50 |" in result.data and len(result.attachments) == 1


async def test_a_pdf_that_answers_a_post_is_not_requested_again(either, site):
    site["/a.pdf"] = PDF
    url = site.page("<form method=post action=/a.pdf><button>Go</button></form>")
    result = await run(either, f"goto('{url}')\nclick('button')")
    has_viewer = either.browser.page.url.endswith(".pdf")
    assert "not sent twice" in result.text if has_viewer else result.attachments[0].read_bytes() == PDF.body
    assert len(site.seen("/a.pdf")) == 1


@pytest.mark.parametrize(
    "html",
    [
        "<embed id=e src={}/a.pdf type=application/pdf>",
        "<object id=e data=/a.pdf></object>",
        "<body><script>fetch('/a.pdf').then(r => r.blob()).then(b => "
        "document.body.innerHTML = `<embed id=e src=${{URL.createObjectURL(b)}}>`)</script>",
    ],
)
async def test_an_embedded_pdf_is_saved_by_its_element(either, site, html):
    site["/a.pdf"] = PDF
    url = site.page(html.format(site.other))
    result = await run(either, f"goto('{url}')\ndone(read_file(save_pdf('#e').attachments[0]))")
    assert "| Total | 12.50 |" in result.data


PRINTS = {
    "the page": "out.value = 'Receipt 7'; print()",
    "changed back": "document.body.innerHTML = 'Receipt 7<p class=screen>Menu'; print(); document.body.innerHTML = ''",
    "before print": "onbeforeprint = () => out.value = 'Receipt 7'; onafterprint = () => out.value = ''; print()",
    "a hidden frame": "f.contentWindow.print(); f.remove()",
    "a popup": "const w = open(); w.document.write('Receipt 7'); w.document.close(); w.print(); w.close()",
}


@pytest.mark.parametrize("how", PRINTS)
async def test_what_a_page_prints_is_a_download(either, site, how):
    site["/print.css"] = Reply(".screen { display: none }", headers={"Content-Type": "text/css"})
    url = site.page(
        "<link rel=stylesheet media=print href=/print.css><p class=screen>Menu</p><input id=out>"
        "<iframe id=f hidden srcdoc='Receipt 7'></iframe><button id=b class=screen>Print</button>"
        f"<script>b.onclick = () => {{ {PRINTS[how]} }}</script>"
    )
    result = await run(either, f"goto('{url}')\ndone(read_file(click('#b').attachments[0]))")
    assert result.data == "Receipt 7" and len(result.attachments) == len(site.seen("/")) == 1
