"""Tools for fields, the keyboard and dialogs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypeAlias

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from webhand.browser.actions.fill import fill_in_turn
from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.builtins.clipboard import refuse_paste
from webhand.builtins.define import PAGE_ACTION, builtin
from webhand.errors import ActionError, RefusedError
from webhand.tools.context import Context
from webhand.tools.traits import Requirement, Traits

Value = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]


class FormField(TypedDict):
    target: str
    value: Value


def _as_fields(given: Any) -> Any:
    """A script may write the fields as one dict, from targets to values."""
    return [{"target": key, "value": value} for key, value in given.items()] if isinstance(given, dict) else given


class FillInput(TypedDict):
    target: str
    value: str


FillOutput: TypeAlias = Outcome


@builtin(PAGE_ACTION)
async def fill(target: str, value: Value, page: Page, context: Context) -> Outcome:
    """Replace a field's value. A checkbox takes true or false, a list an option's text, a date 2027-03-14."""
    return await page.fill(target, value, secrets=context.secrets)


class FillFormInput(TypedDict):
    fields: list[FormField]


FillFormOutput: TypeAlias = Outcome


@builtin(Traits(composite=True, uses=("fill",), replaced_by_computer=True), timeout=None)  # each step has its own
async def fill_form(
    fields: Annotated[list[FormField], BeforeValidator(_as_fields)], page: Page, context: Context
) -> Outcome:
    """Fill several fields in turn, each as fill does. Stops at the first error."""

    async def fill_as_a_step(target: str, value: str) -> Outcome:
        result = await context.call("fill", {"target": target, "value": value})
        if not result.ok:
            raise ActionError(result.error)
        return result.data if isinstance(result.data, Outcome) else Outcome(result.text, changed=True)

    return await fill_in_turn([(field["target"], field["value"]) for field in fields], fill_as_a_step)


class TypeInput(TypedDict):
    text: str
    target: NotRequired[str | None]
    delay: NotRequired[float]
    mistakes: NotRequired[bool]


TypeOutput: TypeAlias = Outcome


@builtin(replace(PAGE_ACTION, acts_on_focus=True), name="type", timeout=300)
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


class PressInput(TypedDict):
    keys: str


PressOutput: TypeAlias = Outcome


@builtin(replace(PAGE_ACTION, acts_on_focus=True))
async def press(keys: str, page: Page, context: Context) -> Outcome:
    """Press keys where the focus is: Enter, Control+A, or several with spaces between."""
    refuse_paste(keys, page, context)
    return await page.press(keys)


class SelectInput(TypedDict):
    target: str
    option: str | list[str]


SelectOutput: TypeAlias = Outcome


@builtin(PAGE_ACTION)
async def select(target: str, option: str | list[str], page: Page) -> Outcome:
    """Choose by visible text in a dropdown, list or autocomplete field. No need to open it."""
    return await page.select(target, option)


def _describe_offered(options: Mapping[str, Any]) -> str:
    return f" Files: {_list_files(options['files'])}." if options.get("files") else ""


class UploadInput(TypedDict):
    target: str
    files: list[str] | str


UploadOutput: TypeAlias = Outcome


@builtin(Traits(in_act=True, requires=Requirement("files", "--files"), describe=_describe_offered))
async def upload(target: str, files: list[str] | str, page: Page, context: Context) -> Outcome:
    """Give files to a file input, a drop zone, or a button that asks for one."""
    return await page.upload(
        target, [_offered(name, context) for name in ([files] if isinstance(files, str) else files)]
    )


class DialogInput(TypedDict):
    accept: bool
    text: NotRequired[str | None]


DialogOutput: TypeAlias = Outcome


@builtin(Traits(in_act=True))
async def dialog(accept: bool, page: Page, context: Context, text: str | None = None) -> Outcome:
    """Answer the browser's open confirm or prompt dialog."""
    return await page.dialog(accept, text, secrets=context.secrets)


def offered_files(name: str, files: Sequence[Path]) -> list[Path]:
    """The offered files that a name may mean. Links are followed first, so that none can lead outside."""
    folders = [folder for root in files for folder in (root, root.parent) if folder.is_dir()]
    places = [Path(name), *(folder / name for folder in folders)]
    named = [root for root in files if root.name == name]
    roots = [root.resolve() for root in files]
    found = {path.resolve() for path in places + named} if "\0" not in name else set()
    return sorted(path for path in found if any(map(path.is_relative_to, roots)) and path.is_file())


def _offered(name: str, context: Context) -> Path:
    allowed = offered_files(name, context.files)
    if len(allowed) == 1:
        return allowed[0]
    if allowed:
        raise RefusedError(f"Several offered files are called {name!r}: {', '.join(map(str, allowed))}. Give one.")
    raise RefusedError(f"{name[:200]!r} is not among the files offered for upload: {_list_files(context.files)}.")


def _list_files(roots: Sequence[Path]) -> str:
    def one(root: Path) -> str:
        names = sorted(path.name + "/" * path.is_dir() for path in root.iterdir()) if root.is_dir() else None
        return (
            root.name
            if names is None
            else f"in {root.name}/: {', '.join(names[:20]) or 'none yet'}{', …' * (len(names) > 20)}"
        )

    return "; ".join(map(one, roots[:30]))
