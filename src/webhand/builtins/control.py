"""Tools that steer a run: waiting, taking notes, asking the user, and JavaScript."""

from typing import Annotated, Any, NotRequired, TypeAlias

from pydantic import Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.errors import RefusedError
from webhand.tools.context import Context
from webhand.tools.result import ToolResult
from webhand.tools.traits import Requirement, Traits
from webhand.view.text import excerpt, fence


class WaitInput(TypedDict):
    seconds: NotRequired[float | None]
    text: NotRequired[str | None]


WaitOutput: TypeAlias = Outcome


@builtin(Traits(replaced_by_computer=True, repeats=4), read_only=True, timeout=90)
async def wait(
    page: Page, seconds: Annotated[float, Field(ge=0, le=60)] | None = None, text: str | None = None
) -> Outcome:
    """Wait some seconds, or at most that long until the page shows text. Actions already wait for their effects."""
    return await page.wait(seconds, text=text)


class ThinkInput(TypedDict):
    thought: str


ThinkOutput: TypeAlias = str


@builtin(Traits(memory_is_note=True), read_only=True)
async def think(thought: str) -> ToolResult:
    """Note a plan or facts for later. Notes outlast old page views."""
    result = ToolResult("Noted.")
    result.memory = thought  # the model has just written it, so it is not said back
    return result


class AskUserInput(TypedDict):
    question: str


AskUserOutput: TypeAlias = str


@builtin(Traits(requires=Requirement("ask_user"), repeats=2), read_only=True)
async def ask_user(question: str, context: Context) -> ToolResult:
    """Ask the user for what only they know or can do, such as solving a CAPTCHA."""
    answer = await context.ask(question)
    result = ToolResult(answer)
    result.memory = f"Asked {question!r}, the user said: {answer}"
    return result


class EvaluateInput(TypedDict):
    script: str


EvaluateOutput: TypeAlias = Any


@builtin(Traits(requires=Requirement("allow_javascript", "--allow-javascript")), timeout=30)
async def evaluate(script: str, page: Page, context: Context) -> ToolResult:
    """Run JavaScript in the page: an expression or a function. Gives its value as JSON."""
    if names := context.secrets.secrets_in(script):
        raise RefusedError(f"%{names[0]}% is a secret, and never goes into a script.")
    value, outcome = await page.run_script(script)
    result = ToolResult(outcome.summary if outcome.pending else None)
    result.data, result.view_text = value, fence(excerpt(to_json(value).decode(), 8000))
    return result
