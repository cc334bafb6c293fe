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
from webhand.cli.script_progress import ScriptProgress
from webhand.cli.shell_help import help_for, listing
from webhand.cli.shell_words import ShellCommand, find_tool, flag, read_arguments, read_command, shared
from webhand.errors import ArgumentError, RefusedError, UsageError, WebhandError
from webhand.mcp.data import shown_data
from webhand.script.source import read_source
from webhand.shell.server import ShellCaller, ShellServer
from webhand.toolbox.approval import Call, Deny
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import Tool


class BackgroundBrowser:
    """Runs shell commands, one at a time, on a toolbox that the first of them opens."""

    def __init__(self, server: ShellServer) -> None:
        self._server = server
        self._stack = AsyncExitStack()
        self._box: Toolbox | None = None
        self._options: dict[str, object] = {}
        self._in_use = False
        self._command_lock = asyncio.Lock()  # each command changes the process's working folder
        self._caller: ShellCaller

    async def run(self) -> None:
        """Serve commands until the server stops, then close the browser."""
        async with self._stack:
            await self._server.serve(self._handle)

    async def _handle(self, caller: ShellCaller) -> int:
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
            return await self._call_exclusively(caller)
        except WebhandError as error:
            caller.warn(message := self._mask(error_text(error)))
            if "--json" in options_of(caller.arguments):
                caller.print(json.dumps(self._json_fields(ToolResult(error=message))))
            return WRONG_USE if isinstance(error, UsageError) else FAILED

    async def _call_exclusively(self, caller: ShellCaller) -> int:
        async with self._command_lock:
            caller.begin()
            self._caller = caller
            try:
                os.chdir(caller.folder)
                return await self._call(caller, read_command(caller.arguments))
            finally:
                self._server.reset_idle_timer()
                if not self._in_use:  # the first command was mistyped, so do not stay running
                    self._server.stop()

    async def _call(self, caller: ShellCaller, command: ShellCommand) -> int:
        box = self._box = self._box or await self._open(command)
        self._check_options(command)
        tool, args = await _tool_and_arguments(caller, command, box)
        self._check_option_clash(command, tool, args)
        if not self._in_use:
            self._report_lost_browser(caller, command, tool)
        box.scripts.listeners[:] = [ScriptProgress(caller.warn, every=2)]
        result = await box.call(tool.name, args)
        if command.json:
            caller.print(json.dumps(self._json_fields(result)))
        elif text := "\n".join(filter(None, [result.text, *map(self._save, result.images)])):
            caller.print(text)
        return 0 if result.ok else FAILED if _fits(tool, args) else WRONG_USE

    async def _open(self, command: ShellCommand) -> Toolbox:
        self._options = _normalised_options(command)
        if command.idle is not None:
            self._server.idle = command.idle
        definition = shared(command.options).definition()
        served = await self._stack.enter_async_context(served_tools(definition))
        box = Toolbox(**definition.toolbox_arguments(tools=served, approve=self._approve, ask_user=self._ask))
        return await self._stack.enter_async_context(box)

    def _check_options(self, command: ShellCommand) -> None:
        """Raise if the command has options that differ from those that the browser was started with."""
        other = [
            flag(name) for name, meaning in _normalised_options(command).items() if meaning != self._options.get(name)
        ]
        other += ["--idle"] * (command.idle not in (None, self._server.idle))
        if other:
            raise UsageError(
                f"The browser {self._server.name!r} is open, and was not started with this {', '.join(other)}. "
                f"Run `webhand close --name {self._server.name}` first, or start another with a new --name."
            )

    def _check_option_clash(self, command: ShellCommand, tool: Tool, args: dict[str, Any] | str) -> None:
        """Raise if one of webhand's options may have been meant as the tool's argument of the same name."""
        taken = {*command.options, *["name"] * (self._server.name != DEFAULT_BROWSER)}
        for name in sorted(taken & set(tool.schema["properties"]) - set(args)) if command.name != "call" else ():
            raise UsageError(
                f"{flag(name)} is an option of webhand's own, and {name} is also an argument of {tool.name}. "
                f"Give the tool's arguments as JSON: webhand call {tool.name} '{{\"{name}\": ...}}'"
            )

    def _report_lost_browser(self, caller: ShellCaller, command: ShellCommand, tool: Tool) -> None:
        """Mark this browser as in use, after telling the user if an earlier one of its name ended without `close`.

        The command is refused if it would silently lose that browser's options, or would run on a blank page.
        """
        if lost := self._server.lost_record:
            why = lost.get("why", "it was killed, or crashed")
            message = f"The background browser {self._server.name!r} is gone, with its tabs: {why}."
            if not command.options and (lost["options"] or tool.traits.navigation != "opens"):
                self._server.delete_record()
                options = f", and its options ({', '.join(lost['options'])})" if lost["options"] else ""
                raise WebhandError(f"{message} Start again with `webhand goto URL`{options}.")
            caller.warn(f"{message} This is a new one.")
        self._server.update_record(options=[flag(name) for name in command.options])
        self._in_use = True

    async def _close(self, caller: ShellCaller, command: ShellCommand) -> int:
        if command.words:
            raise UsageError("close takes only --name NAME, which says which browser to close.")
        caller.begin()
        self._server.delete_record()
        self._server.stop()
        async with self._command_lock:  # wait for the cancelled command to end
            await asyncio.shield(self._stack.aclose())
        caller.print(json.dumps({"ok": True, "closed": True}) if command.json else "Closed.")
        return 0

    def _list(self, caller: ShellCaller, command: ShellCommand) -> int:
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

    def _json_fields(self, result: ToolResult) -> dict[str, Any]:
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


def _normalised_options(command: ShellCommand) -> dict[str, object]:
    """Each option as a definition of its own, with paths resolved, so that two spellings of it compare equal."""
    given = {name: sorted(value) if isinstance(value, list) else value for name, value in command.options.items()}
    return {name: _resolved(shared({name: value}).definition().model_dump()) for name, value in given.items()}


def _resolved(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item) for item in value]
    return os.path.realpath(value) if isinstance(value, str) and value.startswith("/") else value


async def _tool_and_arguments(
    caller: ShellCaller, command: ShellCommand, box: Toolbox
) -> tuple[Tool, dict[str, Any] | str]:
    if command.name != "call":
        tool = find_tool(command.name, box.tools)
        args = read_arguments(tool, command.words)
        if tool.traits.runs_script and "code" in args and not any(word.startswith("--code") for word in command.words):
            file = args["code"]
            args["code"] = (await caller.read()).removeprefix("\ufeff") if file == "-" else read_source(file)
        return tool, args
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
    asyncio.run(BackgroundBrowser(ShellServer(sys.argv[1], int(sys.argv[2]))).run())
