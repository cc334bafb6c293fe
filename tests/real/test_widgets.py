"""Widget libraries as published, worked through the view alone, and judged by their own state."""

import mimetypes
from pathlib import Path

import pytest

from tests.support.acting import user as user
from tests.support.fetch import npm
from tests.support.site import Reply

PAGES = Path(__file__).parent / "widgets"
REACT = ("react@18.3.1", "react-dom@18.3.1", "@mui/material@5.18.0")
OTHERS = (
    *("select2@4.0.13", "jquery@3.7.1", "flatpickr@4.6.13", "quill@2.0.3", "codemirror@5.65.18"),
    *("ag-grid-community@32.3.3", "@shoelace-style/shoelace@2.20.1", "sortablejs@1.15.6", "bootstrap@5.3.3"),
)
SMALL = (
    *("nouislider@15.8.1", "dropzone@5.9.3", "filepond@4.32.7", "air-datepicker@3.5.3"),
    *("tom-select@2.4.3", "choices.js@11.1.0", "@yaireo/tagify@4.33.2"),
)
PACKAGES = {"mui": REACT} | dict.fromkeys(("nouislider", "uploaders", "tag-inputs", "air-datepicker"), SMALL)


class Files(dict):
    """Routes that fall back on a folder."""

    def __init__(self, folder):
        self.folder = folder

    def get(self, path, missing):
        file = self.folder / path.lstrip("/")
        if not file.is_file():
            return super().get(path, missing)
        return Reply(file.read_bytes(), headers={"Content-Type": f"{mimetypes.guess_type(file)[0]}; charset=utf-8"})


@pytest.fixture
def visit(user, site):
    async def visit(name):
        site.routes = Files(npm(*PACKAGES.get(name, OTHERS)))
        await user.open((PAGES / f"{name}.html").read_text())
        await user.do("wait", text="Ready", seconds=60)

    return visit


async def test_mui(user, visit):
    await visit("mui")
    await user.on('"Name', "fill", value="Zoë 東京")
    await user.on("combobox.*Age", "select", option="Twenty")
    await user.on('combobox "Film', "select", option="Alien")
    await user.on('"Gift', "fill", value="true")
    await user.on('"Dark')
    assert "Delete it?" in (await user.on('"REMOVE')).text
    assert "Name" in (await user.on('"CONFIRM')).text
    wanted = {"name": "Zoë 東京", "age": 20, "film": "Alien", "gift": True, "dark": True, "removed": True}
    assert await user.js("state") == {**wanted, "open": False}


async def test_mui_slider(user, visit):
    await visit("mui")
    await user.on('slider "Volume', "fill", value="70")
    assert await user.js("state.volume") == 70


async def test_mui_suggests_and_takes_several(user, visit):
    await visit("mui")
    text = (await user.on('combobox "Film', "fill", value="Br")).text
    assert "Brazil" in text and "Alien" not in text
    await user.on('option "Brazil')
    await user.on("combobox.*Tags", "select", option=["Red", "Blue"])
    await user.on('"Name', "type", text="Ada")
    assert await user.js("[state.film, state.tags, state.name]") == ["Brazil", ["Red", "Blue"], "Ada"]


async def test_select2(user, visit):
    await visit("select2")
    await user.on("combobox.*(State|Alaska)", "select", option="Texas")
    await user.on("searchbox", "select", option=["Red", "Blue"])
    await user.on("combobox.*(Remote|Search)", "select", option="Berlin")
    chosen = "['#state', '#colours', '#remote'].map((id) => $(id).select2('data').map((one) => one.text))"
    assert await user.js(chosen) == [["Texas"], ["Red", "Blue"], ["Berlin"]]


async def test_flatpickr(user, visit):
    await visit("flatpickr")
    assert "read-only" in await user.fail("fill", target=await user.ref("Arrival"), value="2027-03-20")
    await user.on("Arrival")
    await user.on('"(March 20, 2027|20)"')
    assert await user.js("pickers[0].selectedDates[0].getDate()") == 20


async def test_flatpickr_takes_typed_dates(user, visit):
    await visit("flatpickr")
    await user.on("Departure", "fill", value="2027-04-02")
    await user.do("press", keys="Enter")
    assert await user.js("pickers[1].selectedDates[0].toDateString()") == "Fri Apr 02 2027"


async def test_quill(user, visit):
    await visit("quill")
    result = await user.on("textbox.*Old words", "fill", value="Dear 東京 🎉\nSecond line")
    assert await user.js("quill.getText()") == "Dear 東京 🎉\nSecond line\n" and result.data.faithful
    await user.on("textbox.*Dear", "type", text="!")
    await user.do("press", keys="Control+A")
    await user.on("[Bb]old")
    assert await user.js("[quill.getText(), quill.getFormat(0, 4)]") == ["Dear 東京 🎉\nSecond line!\n", {"bold": True}]


async def test_codemirror(user, visit):
    await visit("codemirror")
    code = "if (a) {\n  b('東京');\n}"
    editor = await user.ref("textbox")
    assert (await user.do("fill", target=editor, value=code)).data.faithful
    assert await user.js("editor.getValue()") == code
    await user.do("type", target=editor, text=" // end")
    assert await user.js("editor.getValue()") == code + " // end"


async def test_ag_grid(user, visit):
    await visit("ag-grid")
    await user.on("Price")
    assert await user.js("grid.getColumnState().map((column) => column.sort)") == [None, "asc"]
    await user.on("Name Filter", "fill", value="Item 742")
    await user.do("wait", text="1 row")
    await user.on("258", count=2)
    await user.on('= "258', "fill", value="9")
    await user.do("press", keys="Enter")
    assert await user.js("grid.getRowNode('742').data") == {"name": "Item 742", "price": 9}


async def test_ag_grid_scrolls_to_rows_that_it_has_not_drawn(user, visit):
    await visit("ag-grid")
    text = (await user.on("scrolls down", "scroll", dy=100_000)).text
    assert "at the end" in text and "Item 999" in text


async def test_shoelace(user, visit):
    await visit("shoelace")
    await user.on('"Name', "fill", value="Ada")
    await user.on("combobox.*Size", "select", option="Large")
    await user.on('"Gift', "fill", value="true")
    await user.on('"Dark')
    await user.on('radio "Air')
    await user.on('slider "Volume', "fill", value="70")
    assert "Sure?" in (await user.on('"Send')).text
    await user.on('"Close')
    state = "[who.value, size.value, gift.checked, dark.checked, by.value, volume.value, ask.open]"
    assert await user.js(state) == ["Ada", "l", True, True, "air", 70, False]


@pytest.mark.parametrize(("list_", "items"), [(0, ("Apple", "Cherry")), (1, ("Dog", "Fox"))], ids=["html", "pointer"])
async def test_sortable(user, visit, list_, items):
    await visit("sortable")
    first, last = items
    await user.do("drag", source=await user.ref(first), destination=await user.ref(last))
    assert await user.js(f"lists[{list_}].toArray()") == ["2", "3", "1"]
    await user.do("drag", source=await user.ref(first), destination=await user.ref("Berry" if list_ == 0 else "Eel"))
    assert await user.js(f"lists[{list_}].toArray()") == ["1", "2", "3"]


async def test_bootstrap(user, visit):
    await visit("bootstrap")
    assert "Archive" in (await user.on("Actions")).text
    await user.on("Archive")
    await user.on("Actions", "select", option="Share")
    assert "Ships in a week" in (await user.on("Details")).text
    assert "Note" in (await user.on("Edit")).text
    await user.on("Note", "fill", value="Fragile")
    assert "Actions" in (await user.on("Save")).text
    assert await user.js("log") == [
        "Archive",
        "Share",
        "shown.bs.collapse",
        "shown.bs.modal",
        "Fragile",
        "hidden.bs.modal",
    ]


async def test_nouislider(user, visit):
    await visit("nouislider")
    await user.on('"From', "fill", value="235")
    await user.on('"To', "fill", value="450")
    await user.on('"Level', "fill", value="73")  # its keys go in steps of 10
    assert await user.js("price.noUiSlider.get(true)") == [235, 450]
    assert await user.js("level.noUiSlider.get(true)") == pytest.approx(73, abs=0.1)


@pytest.mark.parametrize("name", ["Receipts", "Photos", "Contract"])
async def test_dropzone_and_filepond(user, visit, site, tmp_path, name):
    await visit("uploaders")
    site[f"/{name.lower()}"] = "1"
    (tmp_path / "note.txt").write_text("hello")
    await user.box.browser.page.upload(await user.ref(f"{name} go"), tmp_path / "note.txt")
    await user.do("wait", text="note.txt")
    while not site.seen(f"/{name.lower()}"):  # FilePond sends the file from an animation loop of its own
        await user.do("wait", seconds=0.1)
    assert b"hello" in site.seen(f"/{name.lower()}")[0].body


async def test_tom_select_choices_and_tagify(user, visit):
    await visit("tag-inputs")
    await user.on('combobox "Colours', "select", option=["Red", "Blue"])
    await user.on('combobox "Towns', "select", option=["Oslo", "Bern"])
    await user.on('combobox "Size', "select", option="Large")
    topics = await user.ref("textbox")
    await user.do("select", target=topics, option=["Maths", "Sport"])
    assert not await user.js("tagify.state.dropdown.visible")
    await user.do("type", target=topics, text="Chess\n")
    chosen = "[colours, towns, size].map((list) => [...list.selectedOptions].map((option) => option.text))"
    assert await user.js(chosen) == [["Red", "Blue"], ["Oslo", "Bern"], ["Large"]]
    assert await user.js("tagify.value.map((tag) => tag.value)") == ["Maths", "Sport", "Chess"]


async def test_air_datepicker(user, visit):
    await visit("air-datepicker")
    await user.on("Arrival", "select", option="20")
    await user.on("Arrival")
    await user.on('slider "hours', "fill", value="9")
    await user.on('slider "minutes', "fill", value="30")
    assert await user.js("arrival.value") == "03/20/2027 09:30 am"
