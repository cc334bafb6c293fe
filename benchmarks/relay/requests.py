"""A request to a model as plain data, and as the text that the answerer reads."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@dataclass(frozen=True)
class Message:
    """`role` is "user", "assistant" or "result of <tool>". `pictures` are paths."""

    role: str
    text: str
    pictures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    system: str
    tools: list[dict[str, Any]]
    messages: list[Message]

    def shared_with(self, other: "Request") -> int:
        """How many messages at the start are the same in both."""
        pairs = list(zip(self.messages, other.messages, strict=False))
        return next((index for index, (own, theirs) in enumerate(pairs) if own != theirs), len(pairs))


def read_request(messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition], pictures: Path) -> Request:
    """The request that pydantic-ai would send. Its pictures are saved in the folder `pictures`."""
    system, plain = [], []
    for message in messages:
        if isinstance(message, ModelResponse):
            plain.append(read_response(message))
            continue
        for part in message.parts:
            if isinstance(part, SystemPromptPart):
                system.append(part.content)
            elif isinstance(part, UserPromptPart):
                plain.append(_message("user", part.content, pictures))
            elif isinstance(part, ToolReturnPart):
                plain.append(_message(f"result of {part.tool_name}", part.content, pictures))
            else:
                raise TypeError(f"The relay cannot show a {type(part).__name__}.")
    definitions = [
        {"name": tool.name, "description": tool.description or "", "parameters": tool.parameters_json_schema}
        for tool in tools
    ]
    return Request("\n".join(system), definitions, plain)


def read_response(response: ModelResponse) -> Message:
    calls = [f"{call.tool_name} {compact(call.args_as_dict())}" for call in response.tool_calls]
    return Message("assistant", "\n".join(filter(None, [response.text, *calls])))


def _message(role: str, content: Any, folder: Path) -> Message:
    texts, pictures = [], []
    for item in content if isinstance(content, list) else [content]:
        if isinstance(item, BinaryContent):
            path = folder / f"{hashlib.sha256(item.data).hexdigest()[:12]}.{item.format}"
            path.write_bytes(item.data)
            pictures.append(str(path))
        else:
            texts.append(item if isinstance(item, str) else compact(item))
    return Message(role, "\n".join(texts), tuple(pictures))


def render(request: Request, earlier: Request | None, known: int) -> str:
    """What the request holds beyond `earlier`, with which it shares its first `known` messages."""
    sections = []
    if not earlier or earlier.system != request.system:
        sections.append(f"--- system prompt ---\n{request.system}")
    if not earlier or earlier.tools != request.tools:
        tools = [f"{tool['name']}: {tool['description']}\n  {compact(tool['parameters'])}" for tool in request.tools]
        sections.append("--- tools ---\n" + ("\n".join(tools) or "(none: reply with text)"))
    for message in request.messages[known:]:
        pictures = [f"[A picture is part of this message. Open it: {path}]" for path in message.pictures]
        sections.append("\n".join([f"--- {message.role} ---", message.text, *pictures]))
    return "\n".join(sections)
