import signal

import pytest

from tests.support.site import Site
from webhand import Browser, Toolbox

MODEL_VARIABLES = ("WEBHAND_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY")

# A shell starts a background job with Ctrl-C ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in MODEL_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
async def chromium():
    """Keeps one Chromium running for all the tests that need no options of their own."""
    async with Browser() as browser:
        await browser.start()
        yield browser


@pytest.fixture
async def browser(chromium, tmp_path):
    """Tabs, cookies and refs of the test's own. Downloads go to `tmp_path / "downloads"`."""
    async with chromium.fork(downloads=tmp_path / "downloads") as browser:
        yield browser


@pytest.fixture
async def box(browser):
    async with Toolbox(browser=browser) as box:
        yield box


@pytest.fixture
def show(browser, site):
    """`page = await show(html)` serves the HTML and opens it."""

    async def show(html, path="/"):
        page = await browser.tab()
        await page.goto(site.page(html, path))
        return page

    return show
