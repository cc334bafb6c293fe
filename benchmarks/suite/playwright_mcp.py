"""playwright-mcp's default tools, in a minimal agent loop.

The model gets each result as the server gave it. An action's result shows small changes to the page, and links to a
file with the whole snapshot. A coding client's model can open that file, so this loop adds `read_file`.
"""

import asyncio
import base64
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from benchmarks.relay.requests import compact
from benchmarks.speed.systems import CHROMIUM, NPM
from benchmarks.suite.systems import LOOPBACK_ONLY, Assignment
from benchmarks.suite.task import Ending
from tests.support.fetch import npm
from webhand import WebhandError, tool

SYSTEM_PROMPT = """You work a web browser to carry out the user's task, by calling tools.
You may make several calls in one turn. They run in order, and stop at the first that fails.
An action's result may only link to the new page's snapshot. To see it at once, end the turn with browser_snapshot.
Do only what the task asks. End with done, once the page confirms the work.
Use success=false if you could not finish."""


@dataclass
class _Result:
    text: str
    failed: bool = False
    pictures: list[BinaryContent] = field(default_factory=list)


async def with_playwright_mcp(model: Model, assignment: Assignment) -> Ending:
    async with Client(await asyncio.to_thread(_server, assignment.folder)) as client:
        return await _Loop(client, assignment).run(model)


def _server(folder: Path) -> StdioServerParameters:
    settings = folder / "settings.json"
    settings.write_text(json.dumps({"browser": {"launchOptions": {"args": [LOOPBACK_ONLY]}}}))
    flags = ["--headless", "--isolated", "--executable-path", CHROMIUM, "--viewport-size", "1280x800"]
    flags += ["--idle-timeout", "0", "--config", str(settings), *["--no-sandbox"] * (os.geteuid() == 0)]
    command = npm(NPM["playwright-mcp"]) / ".bin/playwright-mcp"
    return StdioServerParameters(command=str(command), args=flags, cwd=folder)


class _Loop:
    def __init__(self, client: Client, assignment: Assignment) -> None:
        self.client, self.assignment = client, assignment
        self.ending: Ending | None = None
        # webhand's `tool` reads the signatures, so both systems offer a custom tool in the same words.
        functions = [*assignment.tools, self.read_file, self._done_function()]
        self.own_tools = {made.name: made for made in map(tool, functions)}

    def read_file(self, path: str) -> str:
        """Read a text file that a tool's result links to."""
        file = (self.assignment.folder / path).resolve()
        if not (file.is_relative_to(self.assignment.folder.resolve()) and file.is_file()):
            raise ValueError(f"No tool has written {path}.")
        return file.read_text()

    def _done_function(self) -> Callable[..., str]:
        kind = self.assignment.output

        def done(output: kind | str, success: bool) -> str:
            """End the task. output is the result; or with success=false, text that says why not."""
            if success and kind is not str and isinstance(output, str):
                raise ValueError("output may be text only with success=false.")
            self.ending = Ending(success, output, "done" if success else "gave_up")
            return "Done."

        return done

    async def run(self, model: Model) -> Ending:
        offered = [(one.name, one.description, one.input_schema) for one in (await self.client.list_tools()).tools]
        offered += [(one.name, one.description, one.schema) for one in self.own_tools.values()]
        tools = [
            ToolDefinition(name=name, description=text, parameters_json_schema=form) for name, text, form in offered
        ]
        parameters = ModelRequestParameters(function_tools=tools)

        opened = await self._call("browser_navigate", {"url": self.assignment.url})
        if opened.failed:
            raise RuntimeError(f"playwright-mcp could not open the start page:\n{opened.text}")
        page = await self._call("browser_snapshot", {})
        system = "\n".join(filter(None, [SYSTEM_PROMPT, self.client.instructions]))
        first = UserPromptPart(f"Task: {self.assignment.text}\n\n{page.text}")
        messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(system), first])]
        for _ in range(self.assignment.max_turns):
            response = await model_request(model, messages, model_request_parameters=parameters)
            parts = await self._run_calls(response.tool_calls)
            if self.ending:
                return self.ending
            messages += [response, ModelRequest(parts or [UserPromptPart("Call a tool, or end with done.")])]
        return Ending(False, None, "max_steps")

    async def _run_calls(self, calls: list[ToolCallPart]) -> list[ModelRequestPart]:
        returns, pictures = [], []
        result = _Result("")
        for call in calls:
            if result.failed or self.ending:
                result = _Result("Not run: an earlier call in this turn failed.", failed=True)
            else:
                result = await self._call(call.tool_name, call.args_as_dict())
            returns.append(ToolReturnPart(call.tool_name, result.text, call.tool_call_id))
            if result.pictures:
                pictures.append(UserPromptPart([f"From {call.tool_name}:", *result.pictures]))
        return [*returns, *pictures]

    async def _call(self, name: str, arguments: dict[str, Any]) -> _Result:
        try:
            if own := self.own_tools.get(name):
                value = own(**own.parse(arguments))
                return _Result(value if isinstance(value, str) else compact(value))
            result = await self.client.call_tool(name, arguments)
        except (WebhandError, MCPError, ValueError) as error:
            return _Result(f"Error: {error}", failed=True)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        images = [part for part in result.content if part.type == "image"]
        pictures = [BinaryContent(base64.b64decode(image.data), media_type=image.mime_type) for image in images]
        return _Result(text, bool(result.is_error), pictures)
