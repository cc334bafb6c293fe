"""Which tools are on offer, given a toolbox's options."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from webhand.browser.core.emulation import DEFAULT_VIEWPORT, viewport_of
from webhand.builtins import BUILTINS
from webhand.builtins.computer import Screen
from webhand.builtins.script_functions import SCRIPT_FUNCTIONS
from webhand.errors import UsageError
from webhand.toolbox.options import ToolboxOptions
from webhand.tools.tool import Tool, as_tool


@dataclass(frozen=True)
class ToolRegistry:
    """The tools of one toolbox.

    Attributes:
        visible: Those that a model is shown, and may call.
        callable: Those that one tool may call as a step of its own.
        files: What `upload` may use.
        excluded: The names that the user has left out.
        screen: What the model sees and points at, in the modes with screenshots.
    """

    visible: dict[str, Tool]
    callable: dict[str, Tool]
    files: list[Path]
    excluded: Collection[str]
    screen: Screen | None = None

    def for_scripts(self, tools: Iterable[Tool]) -> list[Tool]:
        """What a script can call, given these tools. A user's tool takes the place of a function of its name."""
        own = {name: tool for name, tool in SCRIPT_FUNCTIONS.items() if name not in self.excluded}
        return list((own | {tool.name: tool for tool in tools if not tool.traits.runs_script}).values())


def nearest(name: str, names: Collection[str]) -> str:
    """A hint for an error about a name that does not exist."""
    near = get_close_matches(name[:100], names, n=1, cutoff=0.5)
    return f"Did you mean {near[0]}?" if near else f"There are: {', '.join(list(names)[:60]) or 'none'}."


def choose_tools(options: ToolboxOptions, extra: Iterable[Tool] = ()) -> ToolRegistry:
    """Raises `UsageError` for options that cannot work. `extra` are the built-ins that only an agent has."""
    files = [Path(path).expanduser().absolute() for path in options.get("files", ())]
    for path in files:
        if not path.exists():
            raise UsageError(f"files: there is no {path}.")
    screen, computer = _screen(options), options.get("mode") == "computer"
    builtins = BUILTINS | {tool.name: tool for tool in (*(screen.tools if screen and computer else ()), *extra)}
    own, handlers = _own_tools(options, builtins), options.get("handlers", {})
    _check_names(options, builtins, own)

    tools: dict[str, Tool] = {}
    only = options.get("only")
    for name, tool in builtins.items():
        if name in own:
            tools[name] = own[name]
        elif name in handlers:
            tools[name] = _described(tool, {**options, "files": files}).with_handler(handlers[name])
        elif not (lack := _unmet_requirement(tool, options)):
            tools[name] = _described(tool, {**options, "files": files})
        elif name in (only or ()):
            raise UsageError(f"only: {name} cannot be offered {lack}.")
    tools |= own
    kept = {name: tool for name, tool in tools.items() if name not in options.get("exclude", ())}
    if computer and "computer" not in kept:
        raise UsageError("exclude: mode='computer' cannot do without computer. Use another mode.")
    kept = {name: tool for name, tool in kept.items() if all(one in kept for one in tool.traits.stands_for)}

    def is_visible(tool: Tool) -> bool:
        hidden = tool.traits.stands_for or (computer and tool.traits.replaced_by_computer)
        return not hidden and (only is None or tool.name in (*only, "done", *(["computer"] if computer else [])))

    steps = {name: tools[name] for tool in kept.values() for name in tool.traits.uses}
    return ToolRegistry(
        {name: tool for name, tool in kept.items() if is_visible(tool)},
        kept | steps,
        files,
        frozenset(options.get("exclude", ())),
        screen,
    )


def _screen(options: ToolboxOptions) -> Screen | None:
    if options.get("mode", "dom") == "dom":
        return None
    browser = options.get("browser")
    return Screen((browser and viewport_of(browser.settings.options)) or DEFAULT_VIEWPORT)


def _own_tools(options: ToolboxOptions, builtins: dict[str, Tool]) -> dict[str, Tool]:
    own: dict[str, Tool] = {}
    taken = {*builtins, "done"}
    for tool in map(as_tool, options.get("tools", ())):
        name = tool.name
        if name in own:
            raise UsageError(f"Two tools are called {name}. Rename one with @tool(name=...).")
        is_own = name in builtins and builtins[name].traits.yields_name
        if name in taken and not (tool.replace or is_own):
            raise UsageError(f"{name} is the name of a built-in tool. Rename yours, or pass replace=True.")
        if tool.replace and name not in taken:
            raise UsageError(f"{name} has replace=True, but no built-in has that name. {nearest(name, taken)}")
        own[name] = tool.with_traits(builtins[name].traits) if name in builtins and not is_own else tool
    return own


def _check_names(options: ToolboxOptions, builtins: Collection[str], own: Collection[str]) -> None:
    """A misspelt name must not quietly leave a tool on offer, or without its approval."""
    approval = options.get("approval")
    named = {
        "exclude": options.get("exclude", ()),
        "only": options.get("only") or (),
        "handlers": options.get("handlers", {}),
        "approval": approval if isinstance(approval, list) else (),
    }
    for option, names in named.items():
        known = [*builtins, "done", *([*own, *SCRIPT_FUNCTIONS] if option != "handlers" else ())]
        for name in names:
            if name not in known:
                raise UsageError(f"{option}: there is no tool {name!r}. {nearest(str(name), known)}")


def _unmet_requirement(tool: Tool, options: ToolboxOptions) -> str:
    """Why a built-in cannot be offered, or ""."""
    needs = tool.traits.requires
    if needs is None or bool(options.get(needs.option)) != needs.absent:
        return ""
    return f"{'beside' if needs.absent else 'without'} {needs.option}"


def _described(tool: Tool, options: dict[str, object]) -> Tool:
    if not (tool.traits.describe and (more := tool.traits.describe(options))):
        return tool
    tool = copy(tool)
    tool.description += more
    return tool
