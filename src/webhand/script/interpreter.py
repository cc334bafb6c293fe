"""Running scripts one after another, with tools as their functions."""

import keyword
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from webhand.errors import ActionError, ArgumentError
from webhand.policy.secrets import Vault
from webhand.script.check import bind_arguments, check
from webhand.script.errors import ScriptError, ScriptHalt, StepError
from webhand.script.placeholders import fill_source, unmarked, variables_for_script
from webhand.script.sandbox import Sandbox
from webhand.script.source import bound_names, calls_in, defined_names, parse
from webhand.script.values import ScriptValue, from_script
from webhand.tools.tool import Tool

MOST_CALLS = 10_000  # in one script
LONGEST_SOURCE = 200_000  # characters


def function_name(tool: str) -> str:
    """A tool's name in a script: `get-weather` is `get_weather`, and `import` is `import_`."""
    return tool.replace("-", "_") + "_" * keyword.iskeyword(tool)


def by_function_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    return {function_name(tool.name): tool for tool in tools}


@dataclass
class ScriptCallbacks:
    """What a script's calls lead to: real steps, or a rehearsal.

    Attributes:
        step: Gets a tool and its arguments, in which secrets are marked. It may raise `StepError` or `ScriptHalt`.
    """

    step: Callable[[Tool, dict[str, Any]], Awaitable[ScriptValue]]
    sleep: Callable[[float], Awaitable[None]]
    print: Callable[[str], None]


class Interpreter:
    """The names that one script sets last until `close`. Run one script at a time."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._sandbox = vault, Sandbox()
        self._assigned: set[str] = set()  # every name that a script has set
        self._defined: set[str] = set()  # the scripts' own functions

    async def run(self, source: str, tools: Iterable[Tool], callbacks: ScriptCallbacks) -> None:
        """Check a script and run it. Its last expression is printed, as at a prompt. Raises `ScriptError`."""
        if len(source) > LONGEST_SOURCE:
            raise ScriptError(f"A script may be {LONGEST_SOURCE:,} characters long.")
        source, functions = fill_source(source, self._vault), by_function_name(tools)
        called = set(functions)
        if tree := parse(source):
            own = {name: tool for name, tool in functions.items() if name not in self._defined}
            await check(tree, own, self._vault.variables, self._sandbox)
            called = {name for name, _ in calls_in(tree)}
        # An earlier script may have used `url` or `rows` for a value. That lasts until a script calls the name.
        kept = self._defined | (self._assigned - called)
        setup = "\n".join(f"{name} = _function({name!r})" for name in functions if name not in kept)
        if tree:
            self._assigned |= bound_names(tree)
            self._defined |= defined_names(tree)
        host = _Host(functions, callbacks)
        value = await self._sandbox.run(setup, source, {"variables": variables_for_script(self._vault)}, host)
        if value is not None and getattr(value, "name", None) != "_Outcome":
            host.print(f"{from_script(value)}\n")

    async def close(self) -> None:
        await self._sandbox.close()


class _Host:
    """Nothing that the sandbox sends is trusted: a script can call `_host` itself."""

    def __init__(self, functions: dict[str, Tool], callbacks: ScriptCallbacks) -> None:
        self._functions, self._callbacks = functions, callbacks
        self._calls = 0
        self._halted = False
        self.sleep = callbacks.sleep

    async def call(self, *request: Any) -> tuple[Any, ...]:
        match request:
            case (str(name), tuple(args), dict(kwargs)) if name in self._functions:
                tool = self._functions[name]
            case _:
                raise StepError("There is no such tool.")
        try:
            self._calls += not tool.traits.pure
            if self._calls > MOST_CALLS:
                raise ScriptHalt(f"A script may make {MOST_CALLS:,} calls. Go on in another.")
            given = from_script(bind_arguments(tool, args, kwargs), tool.traits.target_args)
            if tool.traits.pure:
                return tuple(ScriptValue(value=tool.invoke(tool.parse(given))))
            return tuple(await self._callbacks.step(tool, given))
        except (ArgumentError, ActionError) as error:
            raise StepError(str(error)) from None
        except ScriptHalt:
            self._halted = True
            raise

    def print(self, text: str) -> None:
        if not self._halted:
            self._callbacks.print(unmarked(text))
