"""`webhand doctor`."""

import asyncio
import platform
from importlib.util import find_spec

from webhand import __version__
from webhand.browser.browser import Browser
from webhand.cdp.executable import find_browser
from webhand.cli.error_text import error_text
from webhand.errors import UsageError, WebhandError
from webhand.models.client import Client
from webhand.models.default_model import choose_model, full_name


def doctor() -> int:
    """Check the browser and the choice of model."""
    print(f"ok    webhand {__version__}, Python {platform.python_version()}, {platform.system()}")
    healthy = True
    for subject, examine in {"browser": _browser, "model": _model}.items():
        try:
            print(f"ok    {subject}: {asyncio.run(examine())}")
        except WebhandError as error:
            print(f"FAIL  {subject}: {error_text(error)}")
            healthy = False
    if not find_spec("dbos"):
        print("note  batches need the extra `batch`, which is not installed.")
    return 0 if healthy else 1


async def _browser() -> str:
    async with Browser() as browser:
        page = await browser.new_page("data:text/html,<button onclick='this.remove()'>Test</button>")
        if not (await page.click("button")).changed:
            raise UsageError("It starts, but a click had no effect.")
        return f"{(await page.cdp.send('Browser.getVersion'))['product']} at {find_browser()}"


async def _model() -> str:
    name = full_name(choose_model())
    if not name.startswith("local:"):
        async with Client(name) as client:
            await client.model()
        return f"{name} (its key was not tried)"
    if not find_spec("mistralrs"):
        raise UsageError(f"{name} needs the extra `local`, which is not installed.")
    return f"{name}, the embedded model, which is only for trying webhand out"
