"""Scripted solvers for the application tasks. They see the task's text and the tools' results, and nothing else."""

import re

from tests.support.applications import FRAMEWORKS
from tests.support.tasks import named


async def log_in(s):
    await s.fill('textbox "Username', s.quoted[0])
    await s.fill('textbox "Password', "%password%")
    await s.click('button "Log in"')
    await s.click('link "Books"')


async def django_edit(s):
    await log_in(s)
    await s.fill('(textbox|searchbox) "Search', s.quoted[1])
    assert "1 result" in await s.click('button "Search"')
    await s.click(named(s.quoted[1], "link"))
    await s.fill('checkbox "In print"', "false")
    assert "changed successfully" in await s.click('button "Save"')


async def django_create(s):
    _, title, author, date, cover = s.quoted
    await log_in(s)
    await s.click('link "(?i:Add book)"', -1)
    await s.fill('textbox "Title', title)
    await s.click('link "Add another author"')
    await s.fill('textbox "Name', author)
    assert f'= "{author}"' in await s.click('button "Save"')  # the popup has closed, and its opener is shown
    await s.fill('textbox "Published', date)
    await s.do("upload", target=await s.ref(r'\w+ "Cover'), files=cover)
    assert "added successfully" in await s.click('button "Save"')


async def django_delete(s):
    await log_in(s)
    await s.click(named(s.quoted[1], "link"))
    assert "Are you sure" in await s.click(r'\w+ "Delete"')
    await s.click('button "Yes')


async def add_filter(s, column, operator, value):
    await s.select('combobox.* = "- column -"', column)
    await s.select('combobox[^[]* = "="', operator, -1)
    await s.fill("textbox", value, -1)
    return await s.click('button "Apply"')


async def datasette_filter(s):
    await s.click('link "orders"')
    await add_filter(s, "city", "=", s.quoted[0])
    return re.search(r"(\d+) rows where", await add_filter(s, "total", ">", s.quoted[1]))[1]


async def found(s, words, pattern):
    """What has no ref in the view: plain text, or a control far down the page."""
    return re.search(rf"\[(e\d+)\] {pattern}", await s.do("find", query=words))[1]


async def datasette_page(s):
    text = await s.click('link "orders"')
    for _ in range(2):
        text = await s.do("click", target=await found(s, "Next page", 'link "Next page"'))
    while cursor := re.search(r'below.*cursor="([^"]+)"', s.last):
        text += await s.do("snapshot", cursor=cursor[1])
    return re.findall(r"\| (Customer \d+) \|", text)[-1]


async def datasette_csv(s):
    await s.click('link "orders"')
    await add_filter(s, "city", "=", s.quoted[0])
    for box in ("download file", "stream all rows"):
        await s.do("fill", target=await found(s, box, f'checkbox "{box}"'), value="true")
    await s.do("click", target=await found(s, "Export CSV", 'button "Export CSV"'))


async def todomvc(s):
    first, second, third, changed = s.quoted
    for title in (first, second, third):
        await s.do("type", target=await s.ref('textbox "What needs'), text=title)
        assert title in await s.do("press", keys="Enter")
    await s.click(f"checkbox.*{first}")
    await s.do("click", target=await found(s, second, f'(clickable ")?{second}'), count=2)
    await s.fill(f'textbox.*= "{second}"', changed)
    await s.do("press", keys="Enter")
    await s.do("hover", target=await s.ref(f"checkbox.*{third}"))
    await s.click(f"{third}.*\\s*@button")
    await s.click('link "Active"')
    view = await s.look()
    assert changed in view and first not in view, view


SOLVERS = {
    "django-edit": django_edit,
    "django-create": django_create,
    "django-delete": django_delete,
    "datasette-filter": datasette_filter,
    "datasette-page": datasette_page,
    "datasette-csv": datasette_csv,
    **{f"todomvc-{framework}": todomvc for framework in FRAMEWORKS},
}
