"""The options that `Toolbox` and `Agent` share."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict, cast

from webhand.browser.browser import Browser
from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.models.client import ModelLike
from webhand.policy.secrets import Secret
from webhand.toolbox.approval import Call, Deny

Mode = Literal["dom", "hybrid", "computer"]


class ToolboxOptions(TypedDict, total=False):
    """The arguments of `Toolbox`, which `Agent` takes too. All are optional.

    Attributes:
        tools: Your own functions, decorated with `@tool` or not.
        exclude: Built-ins to leave out.
        only: The names of all the tools to offer.
        handlers: A built-in's name to your own function for it. Its description and schema stay.
        browser: One that you opened with `async with` stays open; any other closes with the toolbox or run.
        mode: "hybrid" adds a screenshot to each step; "computer", on `Agent`, uses the provider's own tool.
        labels: Draw refs on the screenshots of hybrid mode.
        secrets: What the model may type as `%name%`, and never sees.
        variables: Plain values, which `%name%` stands for in the task and in any text argument.
        mask: Applied to page text and results before any cut.
        approval: Tool names, or a predicate on the call: those calls need `approve`.
        approve: Gets a `Call`; returns True, False or `Deny`.
        ask_user: Gets a question; returns a person's answer.
        files: The files and folders that `upload` and `read_file` may use.
        allow_javascript: Offers `evaluate`. Beside `secrets` or `mask` it must be "unmasked".
        inspect: Offers `console`, `requests`, `request` and `resize`, for debugging a site.
        execution_model: For `act` and `extract`. An agent's default is its own model.
        search_url: The address for `search`, with `{query}` in it.
        deps: Your own object, which tools get as `Context.deps`.
    """

    tools: Iterable[Callable[..., Any]]
    exclude: Iterable[str]
    only: Iterable[str] | None
    handlers: Mapping[str, Callable[..., Any]]
    browser: Browser | None
    mode: Mode
    labels: bool
    secrets: Mapping[str, str | Secret]
    variables: Mapping[str, object]
    mask: Callable[[str], str] | None
    approval: Iterable[str] | Callable[[Call], bool | Awaitable[bool]] | None
    approve: Callable[[Call], bool | Deny | Awaitable[bool | Deny]] | None
    ask_user: Callable[[str], str | Awaitable[str]] | None
    files: Iterable[StrPath]
    allow_javascript: bool | Literal["unmasked"]
    inspect: bool
    execution_model: "ModelLike | None"
    search_url: str
    deps: Any


def checked(options: ToolboxOptions) -> ToolboxOptions:
    """A copy in which each collection is a list, once all that can be checked without the tools has been."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - ToolboxOptions.__optional_keys__:
        raise UsageError(f"There is no option {name!r}. The options are {', '.join(ToolboxOptions.__annotations__)}.")
    for name in given.keys() & {"tools", "exclude", "only", "files", "approval"}:
        value = given[name]
        if name == "approval" and isinstance(value, bool):
            given[name] = lambda call, value=value: value
        elif not (name == "approval" and callable(value)):
            given[name] = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    for name in given.keys() & {"approve", "ask_user", "mask"}:
        if not callable(given[name]):
            raise UsageError(f"{name} is a function, not a {type(given[name]).__name__}.")
    if "browser" in given and not isinstance(given["browser"], Browser):
        raise UsageError("browser is a webhand.Browser. To attach to a running one, use Browser(cdp_url=...).")
    mode, script = given.get("mode", "dom"), given.get("allow_javascript", False)
    if mode not in ("dom", "hybrid", "computer"):
        raise UsageError(f"mode is 'dom', 'hybrid' or 'computer', not {mode!r}.")
    if "mask" in given and mode != "dom":
        raise UsageError(f"mask cannot be applied to the screenshots of mode {mode!r}. Use mode='dom'.")
    if not isinstance(given.get("inspect", False), bool):
        raise UsageError("inspect is True or False.")
    if script not in (True, False, "unmasked"):
        raise UsageError("allow_javascript is True, False or 'unmasked'.")
    if script is True and (given.get("secrets") or "mask" in given):
        raise UsageError(
            "A script can read what secrets and mask hide. To accept that, write allow_javascript='unmasked'."
        )
    return cast(ToolboxOptions, given)
