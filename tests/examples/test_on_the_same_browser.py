import runpy
import shutil
from pathlib import Path

import pytest

from webhand import Browser
from webhand.errors import UsageError


@pytest.mark.parametrize("library", ["Playwright", "Selenium"])
async def test_each_library_reads_what_webhand_typed_and_webhand_sees_what_it_typed(library, capsys):
    assert shutil.which("chromedriver"), "Install chromium-driver, or Selenium would download one."
    await runpy.run_path(Path(__file__).parents[2] / f"examples/{library.lower()}_on_the_same_browser.py")["main"]()
    printed = capsys.readouterr().out
    assert f"{library} reads: Grace" in printed and 'textbox "Name" = "Ada"' in printed


async def test_no_port_is_offered_unless_asked_for():
    async with Browser() as browser:
        await browser.start()
        with pytest.raises(UsageError, match="debug_port=True"):
            _ = browser.cdp_url
