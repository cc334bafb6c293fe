"""Forks share Chromium's clipboard, so a paste must never bring another run's text."""

from webhand import Browser, Toolbox

FIELDS = "<input id=a value='{}'><input id=b><button onclick='navigator.clipboard.writeText(a.value)'>Copy</button>"


async def opened(browser, site, text):
    box = Toolbox(browser=browser)
    assert (await box.call("goto", {"url": site.page(FIELDS.format(text), f"/{text}")})).ok
    return box


async def copy(box):
    await box.call("click", {"target": "#a"})
    assert (await box.call("press", {"keys": "Control+A Control+C"})).ok


async def paste(box):
    await box.call("click", {"target": "#b"})
    result = await box.call("press", {"keys": "Control+V"})
    return result.ok, await box.browser.page.evaluate("b.value")


async def test_a_browser_on_its_own_pastes_what_its_page_copied(site):
    async with Browser() as browser:
        box = await opened(browser, site, "mine")
        await box.call("click", {"target": "button"})
        assert await paste(box) == (True, "mine")


async def test_a_fork_pastes_nothing_beside_another(chromium, site):
    async with chromium.fork() as one, chromium.fork() as other:
        first = await opened(one, site, "first")
        await copy(first)
        second = await opened(other, site, "second")
        await copy(second)
        assert await paste(first) == (False, "")
        assert not (await first.call("click", {"target": "#b", "button": "middle"})).ok


async def test_a_later_fork_pastes_only_once_it_has_copied(chromium, site):
    async with chromium.fork() as earlier:
        await copy(await opened(earlier, site, "earlier"))
    async with chromium.fork() as later:
        box = await opened(later, site, "later")
        await box.call("press", {"keys": "Control+C"})  # with nothing selected, which leaves the clipboard as it is
        assert await paste(box) == (False, "")
        await copy(box)
        assert await paste(box) == (True, "later")
