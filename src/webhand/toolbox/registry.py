"""Which tools are on offer."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from webhand.builtins import BUILTINS
from webhand.builtins.computer import Screen
from webhand.builtins.forms import describe_files
from webhand.builtins.raw_input import STANDS_FOR
from webhand.errors import UsageError
from webhand.toolbox.options import ToolboxOptions
from webhand.tools.tool import Tool, as_tool

# In computer mode the provider's own tool does their work, by calling them.
_BY_COMPUTER = "snapshot find read screenshot click hover drag hold scroll fill fill_form type press select wait act"
_POINTS = ' It can also be a point on the screenshot, as "x,y".'


@dataclass(frozen=True)
class ToolRegistry:
    """`shown` is what a model may call. `reachable` is what one tool may call as a step of its own."""

    shown: dict[str, Tool]
    reachable: dict[str, Tool]
    files: list[Path]
    screen: Screen | None = None


def nearest(name: str, names: Collection[str]) -> str:
    near = get_close_matches(name[:100], names, n=1, cutoff=0.5)
    return f"Did you mean {near[0]}?" if near else f"There are: {', '.join(list(names)[:60]) or 'none'}."


def choose_tools(options: ToolboxOptions, extra: Iterable[Tool] = ()) -> ToolRegistry:
    """`extra` are built-ins that only an agent has."""
    files = [Path(path).expanduser().absolute() for path in options.get("files", ())]
    for path in files:
        if not path.exists():
            raise UsageError(f"files: there is no {path}.")
    screen, computer = _screen(options), options.get("mode") == "computer"
    builtins = BUILTINS | {tool.name: tool for tool in (*(screen.tools if screen and computer else ()), *extra)}
    handlers = options.get("handlers", {})
    own = _own_tools(options, {*builtins, "done"})
    approval = options.get("approval")
    named = {
        "exclude": options.get("exclude", ()),
        "only": options.get("only") or (),
        "handlers": handlers,
        "approval": approval if isinstance(approval, list) else (),
    }
    for option, names in named.items():
        known = [*builtins, "done", *(own if option != "handlers" else ())]
        for name in names:
            if name not in known:
                raise UsageError(f"{option}: there is no tool {name!r}. {nearest(str(name), known)}")

    lacks = {name: need for name, need in _needs(options).items() if name not in handlers and name not in own}
    for name in lacks.keys() & set(named["only"]):
        raise UsageError(f"only: {name} cannot be offered {lacks[name]}.")
    if files:
        builtins["upload"] = _extended(builtins["upload"], f" Files: {describe_files(files)}.")
    if options.get("mode") == "hybrid":
        builtins["click"] = _extended(builtins["click"], _POINTS)
    builtins |= {name: builtins[name].with_handler(handlers[name]) for name in handlers if name in builtins}
    working = {name: tool for name, tool in (builtins | own).items() if name not in lacks}
    kept = {name: tool for name, tool in working.items() if name not in named["exclude"]}
    hidden: set[str] = set()
    if computer:
        if "computer" not in kept:
            raise UsageError("exclude: mode='computer' cannot do without computer. Use another mode.")
        kept = {name: tool for name, tool in kept.items() if all(one in kept for one in STANDS_FOR.get(name, ()))}
        hidden = {*_BY_COMPUTER.split(), *STANDS_FOR}
    only = options.get("only")
    wanted = kept if only is None else {*only, "done", *(["computer"] if computer else [])}
    shown = {name: tool for name, tool in kept.items() if name in wanted and name not in hidden}
    return ToolRegistry(shown, kept | {"fill": working["fill"]}, files, screen)


def _screen(options: ToolboxOptions) -> Screen | None:
    if options.get("mode", "dom") == "dom":
        return None
    browser = options.get("browser")
    return Screen((browser and browser.settings.given.get("viewport")) or (1280, 800))


def _own_tools(options: ToolboxOptions, builtins: set[str]) -> dict[str, Tool]:
    own: dict[str, Tool] = {}
    for tool in map(as_tool, options.get("tools", ())):
        if tool.name in own:
            raise UsageError(f"Two tools are called {tool.name}. Rename one with @tool(name=...).")
        if tool.name in builtins and not tool.replace:
            raise UsageError(f"{tool.name} is the name of a built-in tool. Rename yours, or pass replace=True.")
        if tool.replace and tool.name not in builtins:
            raise UsageError(
                f"{tool.name} has replace=True, but no built-in has that name. {nearest(tool.name, builtins)}"
            )
        own[tool.name] = tool
    return own


def _needs(options: ToolboxOptions) -> dict[str, str]:
    """The built-ins that cannot work, and why."""
    wants = {
        "upload": (options.get("files"), "without files"),
        "ask_user": (options.get("ask_user"), "without the ask_user callback"),
        "act": (options.get("execution_model"), "without execution_model"),
        "extract": (options.get("execution_model"), "without execution_model"),
        "evaluate": (options.get("allow_javascript"), "without allow_javascript"),
        "screenshot": (not options.get("mask"), "beside mask, which cannot be applied to a picture"),
    }
    return {name: need for name, (met, need) in wants.items() if not met}


def _extended(tool: Tool, more: str) -> Tool:
    tool = copy(tool)
    tool.description += more
    return tool
