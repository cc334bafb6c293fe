"""`webhand doctor`."""

import asyncio
import platform
import secrets
from collections.abc import Callable, Coroutine
from functools import partial
from importlib.util import find_spec
from typing import Annotated, Any

from cyclopts import Parameter

from webhand import __version__
from webhand.agent.agent import Agent
from webhand.browser.browser import Browser
from webhand.browser.page import Page
from webhand.cdp.executable import find_browser
from webhand.cli.error_text import error_text
from webhand.errors import ModelError, UsageError, WebhandError
from webhand.models.client import Client
from webhand.models.default_model import choose_model, full_name
from webhand.policy.terminal import printable
from webhand.view.text import clip, collapse_whitespace

_TRIAL_PAGE = "data:text/html,<title>Trial</title><label>Code <input></label>"
_TRIAL_TASK = "Get a code from the tool get_code, and fill it into the field Code. Then you are done."
_TRIAL_STEPS = 6


def doctor(*, model: Annotated[list[str] | None, Parameter(consume_multiple=(0, 1))] = None) -> int:
    """Check the browser and the choice of model.

    Args:
        model: Also give the model one small task, which costs a few requests. Name a model, or leave the name out
            for the default one.
    """
    checks: dict[str, Callable[[], Coroutine[Any, Any, str]]] = {
        "browser": _browser,
        "model": partial(_model, model[-1] if model else None, trial=model is not None),
    }
    print(f"ok    webhand {__version__}, Python {platform.python_version()}, {platform.system()}")
    healthy = True
    for subject, examine in checks.items():
        try:
            print(f"ok    {subject}: {asyncio.run(examine())}")
        except WebhandError as error:
            print(f"FAIL  {subject}: {printable(error_text(error))}")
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


async def _model(given: str | None, *, trial: bool) -> str:
    name = full_name(given or choose_model())
    if name.startswith("local:") and not find_spec("mistralrs"):
        raise UsageError(f"{name} needs the extra `local`, which is not installed.")
    if trial:
        return await _trial(name)
    if name.startswith("local:"):
        return f"{name}, the embedded model, which is only for trying webhand out"
    async with Client(name) as client:
        await client.model()
    return f"{name} (its key was not tried; add --model to try it)"


async def _trial(name: str) -> str:
    """Have the model copy a code from a custom tool into a page, and judge by what the page then holds."""
    code = secrets.token_hex(3)

    def get_code() -> str:
        """Get the code."""
        return code

    async def is_filled(page: Page | None, output: object) -> bool | str:
        value = page and await page.evaluate("document.querySelector('input')?.value")
        return value == code or "The field does not hold the code from get_code."

    agent = Agent(name, tools=[get_code], max_steps=_TRIAL_STEPS, model_settings={"max_retries": 1})
    result = await agent.run(_TRIAL_TASK, url=_TRIAL_PAGE, check=is_filled)
    usage = result.usage
    cost = "cost unknown" if usage.cost is None else f"about ${usage.cost:.4f}"
    requests = f"{usage.requests} request{'s' * (usage.requests != 1)}"
    spent = f"{requests}, {result.seconds:.1f} s, {usage.total_tokens:,} tokens, {cost}"
    if result.success:
        return f"{name} did a task with a custom tool ({spent})"
    calls = [call for step in result.steps for call in step.calls]
    errors = [f"{call.name}: {call.result.error}" for call in calls if call.result and not call.result.ok]
    notes = [error_text(result.cause) if result.cause else result.error or ""]
    if errors:
        notes.append(f"The last call that failed was {clip(errors[-1], 300)}")
    elif result.steps and not calls:
        notes.append("It called no tool. Check that the model and its server support tool calls.")
    raise ModelError(f"{name} did not finish the task ({spent}). {collapse_whitespace(' '.join(notes))}")
