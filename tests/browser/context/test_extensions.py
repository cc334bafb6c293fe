import json

import pytest

from tests.support.network import eventually
from webhand import Browser
from webhand.errors import UsageError

CONTENT_SCRIPT = "chrome.runtime.sendMessage('').then(id => fetch(`/marked?at=${location.pathname}&id=${id}`))"
WORKER = "chrome.runtime.onMessage.addListener((message, sender, answer) => answer(chrome.runtime.id))"


@pytest.fixture
def extension(tmp_path, monkeypatch):
    monkeypatch.delenv("WEBHAND_BROWSER", raising=False)
    manifest = {
        "manifest_version": 3,
        "name": "Marker",
        "version": "1",
        "background": {"service_worker": "worker.js"},
        "content_scripts": [{"matches": ["<all_urls>"], "js": ["content.js"], "all_frames": True}],
    }
    files = {"manifest.json": json.dumps(manifest), "content.js": CONTENT_SCRIPT, "worker.js": WORKER}
    for name, text in (files | {"options.html": "<h1>Marker's options</h1>"}).items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("way", ["extensions", "args"])
async def test_an_extension_runs_in_tabs_frames_and_forks(site, extension, way):
    flags = [f"--load-extension={extension}", f"--disable-extensions-except={extension}"]
    site["/frame"] = "Frame"
    async with Browser(**{way: flags if way == "args" else [extension]}) as browser, browser.fork() as fork:
        await fork.new_page(site.page("Fork", "/fork"))
        await browser.new_page(site.page(f"<iframe src={site.other}/frame></iframe>"))
        await eventually(lambda: {one.query["at"] for one in site.seen("/marked")} == {"/", "/frame", "/fork"})
        page = await browser.new_page(f"chrome-extension://{site.seen('/marked')[0].query['id']}/options.html")
        assert "Marker's options" in (await page.snapshot()).text


async def test_the_headless_shell_says_that_it_cannot_load_extensions(extension):
    with pytest.raises(UsageError, match="chromium-headless-shell cannot load extensions"):
        async with Browser(extensions=[extension], executable="chromium-headless-shell") as browser:
            await browser.start()


async def test_a_broken_or_missing_extension_is_named(extension):
    (extension / "content.js").unlink()
    with pytest.raises(UsageError, match=r"did not load: .*content\.js"):
        async with Browser(extensions=[extension]) as browser:
            await browser.start()
    with pytest.raises(UsageError, match=r"no manifest\.json in .*absent"):
        Browser(args=[f"--load-extension={extension},{extension / 'absent'}"])
