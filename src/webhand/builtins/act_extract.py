"""Tools that hand a piece of work to the execution model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from typing import Any, NotRequired, TypeAlias

from typing_extensions import TypedDict

from webhand.browser.actions.outcome import Outcome, combined
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.errors import ActionError, ArgumentError, UsageError
from webhand.models.situation import Situation
from webhand.models.usage_meter import UsageMeter
from webhand.tools.context import Context
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool
from webhand.tools.traits import Requirement, Traits
from webhand.view.model import Line
from webhand.view.text import clip, fence

PART = 40_000  # characters of the page in one request
MOST_PARTS = 50

_NEEDS_MODEL = Requirement("execution_model", "--model")


def _prompt(name: str) -> str:
    return files(__package__).joinpath(f"prompts/{name}.md").read_text(encoding="utf-8")


class ActInput(TypedDict):
    instruction: str


ActOutput: TypeAlias = Outcome


@builtin(Traits(composite=True, replaced_by_computer=True, requires=_NEEDS_MODEL), timeout=300)
async def act(instruction: str, page: Page, context: Context) -> Outcome | ToolResult:
    """Have a second model carry out a small step, given in words, on this page. Slower than acting on a ref."""
    assert context.model
    tools = [one for one in context.tools.values() if one.traits.in_act]
    view = await page.snapshot(budget=PART)
    task, mask = f"Instruction: {instruction}", context.secrets.mask
    builtins = {one.name for one in tools if one.traits.builtin}
    situation = Situation(task=mask(task), view=view, builtins=builtins, mask=mask)
    response = await context.model.ask(_prompt("act"), mask(f"{view.text}\n\n{task}"), tools, situation)
    if not response.tool_calls:
        raise ActionError(f"Nothing was done. {clip(response.text or 'The model gave no answer.', 500)}")
    outcomes: list[Outcome] = []

    def failed(error: str | None) -> ToolResult:
        return ToolResult("\n".join(outcome.summary for outcome in outcomes) or None, error=error)

    for call in response.tool_calls:
        if all(one.name != call.tool_name for one in tools):
            return failed(f"act cannot use {clip(call.tool_name, 64)}.")
        if outcomes and outcomes[-1].left_page:
            return failed("The page changed, so the remaining steps were not run.")
        if response.finish_reason == "length" and call is response.parts[-1]:
            return failed("The model's reply was cut off, so its last step was not run.")
        result = await context.call(call.tool_name, call.args)
        if not result.ok:
            return failed(result.error)
        outcomes.append(result.data if isinstance(result.data, Outcome) else Outcome(result.text, changed=True))
    message = clip(" ".join(outcome.message for outcome in outcomes), 1500)
    return replace(combined(outcomes), message=message, element=outcomes[-1].element)


class ExtractInput(TypedDict):
    instruction: str
    schema: NotRequired[dict[str, Any] | None]


ExtractOutput: TypeAlias = Any


@builtin(Traits(requires=_NEEDS_MODEL), timeout=900, read_only=True)
async def extract(instruction: str, page: Page, context: Context, schema: dict[str, Any] | None = None) -> Any:
    """Have a second model read the whole page, however long, and return what you ask for.

    Args:
        schema: JSON Schema of the answer.
    """
    assert context.model
    view = await page.read(budget=None)
    return await extract_from(view.lines, view.header, instruction, schema, context.model, context.secrets.mask)


async def extract_from(
    lines: list[Line],
    header: str,
    instruction: str,
    schema: dict[str, Any] | None,
    model: UsageMeter,
    mask: Callable[[str], str],
) -> Any:
    """What `extract` gives for a page with these lines."""
    parts = [fence(part, header) for part in _parts(lines)]
    if len(parts) > MOST_PARTS:
        raise ActionError(f"The page is over {PART * MOST_PARTS:,} characters. Use find, or read with a target.")
    schema = schema or {"type": "string"}
    bare = schema.get("type") == "object"
    shared: dict[str, Any] = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
    whole = schema if bare else {"type": "object", "properties": {"value": schema}, "required": ["value"], **shared}
    final = _answer_tool(whole)
    # A part need not hold everything that is asked for.
    partial = final if len(parts) == 1 else _answer_tool(_loosened(whole))
    merged: Any = None
    for number, part in enumerate(parts, 1):
        where = f"This is part {number} of {len(parts)} of the page.\n" if len(parts) > 1 else ""
        answer = await _answer(model, mask(f"{where}{part}\n\nExtract: {instruction}"), partial)
        merged = _merge(merged, answer, join=schema == {"type": "string"})
    try:
        found = final.parse(merged or {})
    except ArgumentError as error:
        raise ActionError(f"The page did not give all that the schema asks for. {error}") from None
    return found if bare else found["value"]


def _answer_tool(schema: dict[str, Any]) -> Tool:
    try:
        return Tool.from_schema("answer", "Give the extracted data.", schema, lambda **found: found)
    except UsageError as error:
        raise ArgumentError(str(error).replace("answer: ", "extract: ")) from None


def _loosened(schema: dict[str, Any]) -> dict[str, Any]:
    loose = {key: value for key, value in schema.items() if key not in ("required", "minItems", "minLength")}
    if isinstance(schema.get("properties"), dict):
        loose["properties"] = {k: _loosened(v) if isinstance(v, dict) else v for k, v in schema["properties"].items()}
    return loose


async def _answer(model: UsageMeter, prompt: str, answer: Tool) -> dict[str, Any]:
    """Ask, and once more if the answer does not fit."""
    problem = ""
    for _ in range(2):
        response = await model.ask(_prompt("extract"), prompt + problem, [answer])
        if response.finish_reason == "length":
            raise ActionError("The answer was too long for the model. Ask for less at a time.")
        if not response.tool_calls and not answer.schema.get("required"):
            return {}
        try:
            if not response.tool_calls:
                raise ActionError(f"Nothing was extracted. {clip(response.text or 'The model gave no answer.', 500)}")
            return answer.parse(response.tool_calls[0].args)
        except ArgumentError as error:
            problem = f"\n\nYour last answer did not fit. {error}"
    raise ActionError(f"The model's answer did not fit the schema. {problem.partition('fit. ')[2]}")


def _parts(lines: list[Line]) -> Iterator[str]:
    """Whole lines, with a table's heading again where it is cut."""
    part: list[str] = []
    size, heading = 0, ""
    for index, line in enumerate(lines):
        if line.kind == "row" and not (index and lines[index - 1].kind == "row"):
            heading = line.text
        if part and size + len(line.text) > PART:
            yield "\n".join(part)
            part, size = [heading] if line.kind == "row" and line.text != heading else [], 0
        text = line.text
        while len(text) > PART:
            yield text[:PART]
            text = text[PART:]
        part.append(text)
        size += len(text) + 1
    yield "\n".join(part)


def _merge(first: Any, second: Any, join: bool) -> Any:
    """Lists are joined, and for a single value the first that was found stands."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: _merge(first.get(key), second.get(key), join) for key in first | second}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    if join and first and second:
        return f"{first}\n{second}"
    return second if first is None or (first == "" and second) else first
