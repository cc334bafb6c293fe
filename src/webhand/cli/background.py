"""The background process: it parses each shell command, and hands it to its toolbox."""

import asyncio
import json
import mimetypes
import os
import sys
import tempfile
from contextlib import AsyncExitStack
from typing import Any

from webhand.builtins import BUILTINS
from webhand.cli.common import DEFAULT_BROWSER, FAILED, WRONG_USE, options_of, wants_help
from webhand.cli.error_text import error_text
from webhand.cli.options import served_tools
from webhand.cli.shell_help import help_for, listing
from webhand.cli.shell_words import Command, find_tool, flag, read_arguments, read_command, shared
from webhand.errors import ArgumentError, RefusedError, UsageError, WebhandError
from webhand.mcp.data import shown_data
from webhand.shell.server import Caller, Server
from webhand.toolbox.approval import Call, Deny
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import Tool


class Background:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._stack = AsyncExitStack()
        self._box: Toolbox | None = None
        self._options: dict[str, object] = {}
        self._in_use = False
        self._turn = asyncio.Lock()  # a process has one working folder, and each command gets its caller's
        self._caller: Caller

    async def run(self) -> None:
        async with self._stack:
            await self._server.serve(self._handle)

    async def _handle(self, caller: Caller) -> int:
        try:
            if wants_help(caller.arguments):
                caller.print(help_for(caller.arguments, BUILTINS | dict(self._box.tools if self._box else {})))
                return 0
            if caller.arguments == ["tools"]:
                caller.print(listing(self._box.tools if self._box else {}))
                return 0
            if caller.arguments[0] in ("close", "browsers"):
                command = read_command(caller.arguments)
                return await self._close(caller, command) if command.name == "close" else self._list(caller, command)
            return await self._in_turn(caller)
        except WebhandError as error:
            caller.warn(message := self._mask(error_text(error)))
            if "--json" in options_of(caller.arguments):
                caller.print(json.dumps(self._fields(ToolResult(error=message))))
            return WRONG_USE if isinstance(error, UsageError) else FAILED

    async def _in_turn(self, caller: Caller) -> int:
        async with self._turn:
            caller.begin()
            self._caller = caller
            try:
                os.chdir(caller.folder)
                return await self._call(caller, read_command(caller.arguments))
            finally:
                self._server.rest()
                if not self._in_use:  # a mistyped first command leaves nothing behind
                    self._server.stop()

    async def _call(self, caller: Caller, command: Command) -> int:
        box = self._box = self._box or await self._open(command)
        self._check_options(command)
        tool, args = await _tool_and_arguments(caller, command, box)
        self._check_meaning(command, tool, args)
        if not self._in_use:
            self._take_over(caller, command, tool)
        result = await box.call(tool.name, args)
        if command.json:
            caller.print(json.dumps(self._fields(result)))
        elif text := "\n".join(filter(None, [result.text, *map(self._save, result.images)])):
            caller.print(text)
        return 0 if result.ok else FAILED if _fits(tool, args) else WRONG_USE

    async def _open(self, command: Command) -> Toolbox:
        self._options = _meanings(command)
        if command.idle is not None:
            self._server.idle = command.idle
        definition = shared(command.options).definition()
        served = await self._stack.enter_async_context(served_tools(definition))
        box = Toolbox(**definition.toolbox_arguments(tools=served, approve=self._approve, ask_user=self._ask))
        return await self._stack.enter_async_context(box)

    def _check_options(self, command: Command) -> None:
        other = [flag(name) for name, meaning in _meanings(command).items() if meaning != self._options.get(name)]
        other += ["--idle"] * (command.idle not in (None, self._server.idle))
        if other:
            raise UsageError(
                f"The browser {self._server.name!r} is open, and was not started with this {', '.join(other)}. "
                f"Run `webhand close --name {self._server.name}` first, or start another with a new --name."
            )

    def _check_meaning(self, command: Command, tool: Tool, args: dict[str, Any] | str) -> None:
        """An option of the shell's own may have been meant for a tool's argument of the same name."""
        taken = {*command.options, *["name"] * (self._server.name != DEFAULT_BROWSER)}
        for name in sorted(taken & set(tool.schema["properties"]) - set(args)) if command.name != "call" else ():
            raise UsageError(
                f"{flag(name)} is an option of webhand's own, and {name} is also an argument of {tool.name}. "
                f"Give the tool's arguments as JSON: webhand call {tool.name} '{{\"{name}\": ...}}'"
            )

    def _take_over(self, caller: Caller, command: Command, tool: Tool) -> None:
        """Tell of a browser that was lost. Going on without its limits, or on a blank page, would mislead."""
        if lost := self._server.lost:
            why = lost.get("why", "it was killed, or crashed")
            news = f"The background browser {self._server.name!r} is gone, with its tabs: {why}."
            if not command.options and (lost["options"] or tool.traits.navigation != "opens"):
                self._server.forget()
                options = f", and its options ({', '.join(lost['options'])})" if lost["options"] else ""
                raise WebhandError(f"{news} Start again with `webhand goto URL`{options}.")
            caller.warn(f"{news} This is a new one.")
        self._server.record(options=[flag(name) for name in command.options])
        self._in_use = True

    async def _close(self, caller: Caller, command: Command) -> int:
        if command.words:
            raise UsageError("close takes only --name NAME, which says which browser to close.")
        caller.begin()
        self._server.forget()
        self._server.stop()
        async with self._turn:  # once the command that was cancelled has ended
            await asyncio.shield(self._stack.aclose())
        caller.print(json.dumps({"ok": True, "closed": True}) if command.json else "Closed.")
        return 0

    def _list(self, caller: Caller, command: Command) -> int:
        pages = self._box.browser.pages if self._box else []
        url = self._mask(self._box.browser.page.url) if self._box and pages else None
        facts = {"name": self._server.name, "pid": os.getpid(), "tabs": len(pages), "url": url}
        caller.print(json.dumps(facts) if command.json else f"{self._server.name}\t{url or 'no tab'}")
        return 0

    async def _approve(self, call: Call) -> bool | Deny:
        answer = await self._caller.ask(f"Allow {self._mask(call.summary)}? [y/N] ")
        return Deny("There is no terminal at which to ask.") if answer is None else answer.lower() in ("y", "yes")

    async def _ask(self, question: str) -> str:
        answer = await self._caller.ask(f"{question}\n> ")
        if answer is None:
            raise RefusedError("There is no terminal at which to ask.")
        return answer

    def _mask(self, text: str) -> str:
        return self._box.formatter.mask(text) if self._box else text

    def _fields(self, result: ToolResult) -> dict[str, Any]:
        return {
            **{name: getattr(result, name) for name in ("name", "ok", "text", "error", "memory")},
            "data": shown_data(result, self._mask),
            "images": [self._save(image) for image in result.images],
            "attachments": [self._mask(str(path.absolute())) for path in result.attachments],
        }

    def _save(self, image: Image) -> str:
        suffix = mimetypes.guess_extension(image.media_type)
        descriptor, path = tempfile.mkstemp(suffix, f"{self._server.name}-", self._server.folder)
        with os.fdopen(descriptor, "wb") as file:
            file.write(image.data)
        return path


def _meanings(command: Command) -> dict[str, object]:
    """What each option says by itself, with its paths resolved, so that two spellings of it are equal."""
    given = {name: sorted(value) if isinstance(value, list) else value for name, value in command.options.items()}
    return {name: _resolved(shared({name: value}).definition().model_dump()) for name, value in given.items()}


def _resolved(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item) for item in value]
    return os.path.realpath(value) if isinstance(value, str) and value.startswith("/") else value


async def _tool_and_arguments(caller: Caller, command: Command, box: Toolbox) -> tuple[Tool, dict[str, Any] | str]:
    if command.name != "call":
        tool = find_tool(command.name, box.tools)
        return tool, read_arguments(tool, command.words)
    if len(command.words) not in (1, 2):
        raise UsageError("Write webhand call TOOL 'JSON', with quotes around the JSON. See webhand call --help.")
    name, text, *_ = *command.words, "{}"
    return find_tool(name, box.tools), await caller.read() if text == "-" else text


def _fits(tool: Tool, args: dict[str, Any] | str) -> bool:
    try:
        tool.parse(args)
    except ArgumentError:
        return False
    return True


if __name__ == "__main__":
    asyncio.run(Background(Server(sys.argv[1], int(sys.argv[2]))).run())
