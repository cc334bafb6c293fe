"""Giving files to pages that have no file input."""

import pytest

from webhand.errors import ActionError

READ = "<script>var got = []; const read = async (file) => got.push([file.name, await file.text()])</script>"
TAKE = "event.preventDefault(); [...event.dataTransfer.files].forEach(read)"
ZONES = {
    "own listener": f"<p id=z onclick='got.push(`click`)' ondragover='return false' ondrop='{TAKE}'>Drop here",
    "listener on the document": f"""<p id=z>Drop here<script>
        document.ondragover = () => false; document.ondrop = (event) => {{ {TAKE} }}</script>""",
    "overlay that the drag shows": f"""<p id=z ondragenter='o.hidden = false'>Drop here</p>
        <div id=o hidden style='position:fixed;inset:0' ondragover='return false' ondrop='{TAKE}'></div>""",
    "drop that is not cancelled": """<p id=z ondragover='return false'
        ondrop='event.stopPropagation(); [...event.dataTransfer.files].forEach(read)'>Drop here""",
}


@pytest.fixture
def note(tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    return tmp_path / "note.txt"


@pytest.mark.parametrize("zone", ZONES)
async def test_a_drop_zone_gets_the_file(browser, show, note, zone):
    page = await show(READ + ZONES[zone])
    outcome = await page.upload("#z", note)
    assert await page.evaluate("got") == [["note.txt", "hello"]]
    assert outcome.text.startswith("Dropped note.txt") and not outcome.events and not outcome.navigated


async def test_a_drop_zone_in_a_frame_gets_the_file(show, site, note):
    inner = site.page(READ + ZONES["own listener"], "/inner")
    page = await show(f"<h1>Claim</h1><iframe id=f src={inner}></iframe>")
    await page.upload("#z", note)
    assert await page.evaluate("f.contentWindow.got") == [["note.txt", "hello"]]


@pytest.mark.parametrize("handler", ["", "event.dataTransfer.dropEffect = `none`; return false"])
async def test_a_file_that_the_page_refuses_is_not_opened(show, site, note, handler):
    page = await show(f"<p id=z ondragover='{handler}' ondragenter='over = true' ondragleave='over = false'>Text")
    with pytest.raises(ActionError, match="Nothing was uploaded"):
        await page.upload("#z", note)
    assert await page.evaluate("[location.protocol, over]") == ["http:", False]


@pytest.mark.parametrize(
    "script",
    [
        "const [handle] = await showOpenFilePicker(); read(await handle.getFile())",
        "for await (const handle of (await showDirectoryPicker()).values()) read(await handle.getFile())",
    ],
    ids=["file", "folder"],
)
async def test_a_picker_gets_the_file(show, note, script):
    page = await show(f"""{READ}<button id=b>Open</button>
        <script>b.onclick = async () => {{ try {{ {script} }} catch (error) {{ got.push(error.name) }} }}</script>""")
    assert "use upload" in (await page.click("#b")).text
    assert "None was given" not in (await page.upload("#b", note)).text
    assert await page.evaluate("got") == ["AbortError", ["note.txt", "hello"]]


@pytest.mark.parametrize(
    "write",
    [
        "await out.write('a,x!'); await out.seek(2); await out.write('b'); await out.truncate(3); await out.close()",
        "await new Blob(['a,b']).stream().pipeTo(out)",
    ],
    ids=["written", "piped"],
)
async def test_a_saved_file_becomes_a_download(show, tmp_path, write):
    page = await show(f"""<button id=b>Save</button><script>b.onclick = async () => {{
        const out = await (await showSaveFilePicker({{suggestedName: 'rows.csv'}})).createWritable();
        {write} }}</script>""")
    await page.click("#b")
    assert (tmp_path / "downloads" / "rows.csv").read_text() == "a,b"


async def test_a_page_cannot_change_the_file_that_it_opened(show, note, tmp_path):
    page = await show("""<button id=b>Edit</button><script>b.onclick = async () => {
        const out = await (await showOpenFilePicker())[0].createWritable({keepExistingData: true});
        await out.write('J'); await out.close() }</script>""")
    await page.upload("#b", note)
    assert (note.read_text(), (tmp_path / "downloads" / "note.txt").read_text()) == ("hello", "Jello")
