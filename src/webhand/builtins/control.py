from typing import Annotated

from pydantic import Field
from pydantic_core import to_json

from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.errors import RefusedError
from webhand.tools.context import Context
from webhand.tools.result import ToolResult
from webhand.tools.tool import tool
from webhand.view.text import excerpt, fence


@tool(read_only=True, timeout=90)
async def wait(
    page: Page, seconds: Annotated[float, Field(ge=0, le=60)] | None = None, text: str | None = None
) -> Outcome:
    """Wait some seconds, or at most that long until the page shows text. Actions already wait for their effects."""
    return await page.wait(seconds, text=text)


@tool(read_only=True)
async def think(thought: str) -> ToolResult:
    """Note a plan or facts that you will need later. Notes outlast old page views."""
    result = ToolResult("Noted.")
    result.memory = thought  # the model has just written it, so it is not said back
    return result


@tool(read_only=True)
async def ask_user(question: str, context: Context) -> ToolResult:
    """Ask the user for what only they know or can do, such as solving a CAPTCHA."""
    answer = await context.ask(question)
    result = ToolResult(answer)
    result.memory = f"Asked {question!r}, the user said: {answer}"
    return result


@tool(timeout=30)
async def evaluate(script: str, page: Page, context: Context) -> ToolResult:
    """Run JavaScript in the page: an expression or a function. Gives its value as JSON."""
    if names := context.secrets.secrets_in(script):
        raise RefusedError(f"%{names[0]}% is a secret, and never goes into a script.")
    value, outcome = await page.run_script(script)
    result = ToolResult(fence(excerpt(to_json(value).decode(), 8000)))
    result.data = value
    result.text = "\n".join([result.text, outcome.summary]) if outcome.pending else result.text
    return result
