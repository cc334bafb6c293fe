from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from webhand.browser.actions.fill import fill_in_turn
from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.builtins.clipboard import refuse_paste
from webhand.errors import ActionError, RefusedError
from webhand.tools.context import Context
from webhand.tools.tool import tool

Value = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]


class FormField(TypedDict):
    target: str
    value: Value


@tool
async def fill(target: str, value: Value, page: Page, context: Context) -> Outcome:
    """Replace a field's value. A checkbox takes true or false, a list an option's text, a date 2027-03-14."""
    return await page.fill(target, value, secrets=context.secrets)


@tool(timeout=None)  # each step has its own
async def fill_form(fields: list[FormField], page: Page, context: Context) -> Outcome:
    """Fill several fields in turn, each as fill does. Stops at the first error."""

    async def fill_as_a_step(target: str, value: str) -> Outcome:
        result = await context.call("fill", {"target": target, "value": value})
        if not result.ok:
            raise ActionError(result.error)
        return result.data if isinstance(result.data, Outcome) else Outcome(result.text, changed=True)

    return await fill_in_turn([(field["target"], field["value"]) for field in fields], fill_as_a_step)


@tool(name="type", timeout=300)
async def type_text(
    text: str,
    page: Page,
    context: Context,
    target: str | None = None,
    delay: Annotated[float, Field(ge=0, le=5)] = 0,
    mistakes: bool = False,
) -> Outcome:
    """Type key by key at the end of target, or where the focus is. Prefer fill.

    Args:
        delay: Seconds between keys.
        mistakes: Make and correct typos.
    """
    return await page.type(text, target or None, delay=delay, mistakes=mistakes, secrets=context.secrets)


@tool
async def press(keys: str, page: Page, context: Context) -> Outcome:
    """Press keys where the focus is: Enter, Control+A, or several with spaces between."""
    refuse_paste(keys, page, context)
    return await page.press(keys)


@tool
async def select(target: str, option: str | list[str], page: Page) -> Outcome:
    """Choose by visible text in a dropdown or list, which need not be open."""
    return await page.select(target, option)


@tool
async def upload(target: str, files: list[str] | str, page: Page, context: Context) -> Outcome:
    """Give files to a file input, or to a button that asks for one."""
    return await page.upload(
        target, [_offered(name, context) for name in ([files] if isinstance(files, str) else files)]
    )


@tool
async def dialog(accept: bool, page: Page, context: Context, text: str | None = None) -> Outcome:
    """Answer the browser's open confirm or prompt dialog."""
    return await page.dialog(accept, text, secrets=context.secrets)


def _offered(name: str, context: Context) -> Path:
    """The offered file that a name means. Links are followed first, so that none can lead outside."""
    folders = [folder for root in context.files for folder in (root, root.parent) if folder.is_dir()]
    places = [Path(name), *(folder / name for folder in folders)]
    named = [root for root in context.files if root.name == name]
    roots = [root.resolve() for root in context.files]
    found = {path.resolve() for path in places + named} if "\0" not in name else set()
    allowed = sorted(path for path in found if any(map(path.is_relative_to, roots)) and path.is_file())
    if len(allowed) == 1:
        return allowed[0]
    if allowed:
        raise RefusedError(f"Several offered files are called {name!r}: {', '.join(map(str, allowed))}. Give one.")
    raise RefusedError(f"{name[:200]!r} is not among the files offered for upload: {describe_files(context.files)}.")


def describe_files(roots: Sequence[Path]) -> str:
    def one(root: Path) -> str:
        names = sorted(path.name + "/" * path.is_dir() for path in root.iterdir()) if root.is_dir() else None
        return (
            root.name
            if names is None
            else f"in {root.name}/: {', '.join(names[:20]) or 'none yet'}{', …' * (len(names) > 20)}"
        )

    return "; ".join(map(one, roots[:30]))
