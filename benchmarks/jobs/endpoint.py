"""A model served on loopback as OpenAI's Chat Completions, so that a command in another process can use it."""

import asyncio
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from webhand.errors import ModelError

PATIENCE = {"timeout": 3600}  # the model settings of a command whose requests may wait for a person


def _read_message(message: dict[str, Any], tool_names: dict[str, str]) -> ModelMessage:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = [
            part["text"] if "text" in part else BinaryContent.from_data_uri(part["image_url"]["url"])
            for part in content
        ]
    match message["role"]:
        case "assistant":
            calls = [
                ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"])
                for call in message.get("tool_calls", [])
            ]
            tool_names |= {call.tool_call_id: call.tool_name for call in calls}
            return ModelResponse([TextPart(content), *calls] if content else calls)
        case "tool":
            return ModelRequest([ToolReturnPart(tool_names[message["tool_call_id"]], content, message["tool_call_id"])])
        case "user":
            return ModelRequest([UserPromptPart(content)])
    return ModelRequest([SystemPromptPart(content)])


async def _complete(model: Model, request: dict[str, Any]) -> dict[str, Any]:
    tool_names: dict[str, str] = {}
    messages = [_read_message(message, tool_names) for message in request["messages"]]
    tools = [
        ToolDefinition(name=one["name"], description=one.get("description"), parameters_json_schema=one["parameters"])
        for one in (tool["function"] for tool in request.get("tools", []))
    ]
    response = await model.request(messages, None, ModelRequestParameters(function_tools=tools))
    calls = [
        {"id": c.tool_call_id, "type": "function", "function": {"name": c.tool_name, "arguments": c.args_as_json_str()}}
        for c in response.tool_calls
    ]
    message = {"role": "assistant", "content": response.text, "tool_calls": calls or None}
    read, written = response.usage.input_tokens, response.usage.output_tokens
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": int(response.timestamp.timestamp()),
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


@contextmanager
def served(model: Model) -> Iterator[dict[str, str]]:
    """Serve the model from the running loop. Gives the environment variables that make webhand choose it."""
    loop = asyncio.get_running_loop()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                status, reply = 200, asyncio.run_coroutine_threadsafe(_complete(model, request), loop).result()
            except ModelError as error:  # a scripted model has run out of turns
                status, reply = 400, {"error": {"message": str(error)}}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments: Any) -> None:
            """Requests are not logged."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield {"WEBHAND_MODEL": "openai-chat:relay", "OPENAI_BASE_URL": address, "OPENAI_API_KEY": "unused"}
        finally:
            server.shutdown()


async def run_command(*command: str | Path, log: Path, variables: dict[str, str]) -> int:
    """Run a command to its end, with its output in `log`, and give its exit status."""
    with log.open("w") as file:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=asyncio.subprocess.DEVNULL, stdout=file, stderr=file, env=os.environ | variables
        )
    try:
        return await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
