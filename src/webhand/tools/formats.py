"""Tools and their results as plain dicts, in the shape that each provider's SDK takes."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, Literal, NamedTuple

from webhand.errors import UsageError
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import Tool

Format = Literal["anthropic", "openai", "openai-responses", "gemini", "mcp"]
_Dict = dict[str, Any]
_Results = list[tuple[ToolResult, str]]


def definition(tool: Tool, format: Format) -> _Dict:
    """One entry of a request's `tools`; for Gemini, of its `function_declarations`."""
    return deepcopy(_provider(format).definition(tool))  # some SDKs edit schemas in place


def message(result: ToolResult, call_id: str, format: Format) -> _Dict:
    """One result.

    That is a `tool_result` block for Anthropic, a `tool` message for Chat Completions, a `function_call_output`
    item for Responses, a part for Gemini, and a `CallToolResult` for MCP. A `tool` message cannot hold images,
    nor can an Anthropic error: `messages` adds those after the results.
    """
    return _provider(format).message(result, call_id)


def messages(results: Iterable[tuple[ToolResult, str]], format: Format) -> list[_Dict]:
    """What to append to the conversation for one turn's results, each given with its call's id."""
    provider, results = _provider(format), list(results)
    return provider.turn([provider.message(*pair) for pair in results], results) if results else []


class _Provider(NamedTuple):
    definition: Callable[[Tool], _Dict]
    message: Callable[[ToolResult, str], _Dict]
    turn: Callable[[list[_Dict], _Results], list[_Dict]] = lambda items, _: items


def _provider(format: Format) -> _Provider:
    if format not in _PROVIDERS:
        raise UsageError(f"There is no format {format!r}. Use one of: {', '.join(_PROVIDERS)}.")
    return _PROVIDERS[format]


def _describe(tool: Tool, schema_key: str) -> _Dict:
    return {"name": tool.name, "description": tool.description, schema_key: tool.portable_schema}


def text_of(result: ToolResult) -> str:
    """Never blank, which Anthropic refuses and which tells a model nothing."""
    return result.text if result.text.strip() else "See the image." if result.images else "(no output)"


def _data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def _anthropic_images(result: ToolResult) -> list[_Dict]:
    sources = [{"type": "base64", "media_type": image.media_type, "data": image.base64} for image in result.images]
    return [{"type": "image", "source": source} for source in sources]


def _anthropic_message(result: ToolResult, call_id: str) -> _Dict:
    content = [{"type": "text", "text": text_of(result)}, *(_anthropic_images(result) if result.ok else ())]
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": not result.ok}


def _anthropic_turn(blocks: list[_Dict], results: _Results) -> list[_Dict]:
    """An error's block may hold only text, so its images come after all the results."""
    images = [image for result, _ in results if not result.ok for image in _anthropic_images(result)]
    return [{"role": "user", "content": blocks + images}]


def _chat_message(result: ToolResult, call_id: str) -> _Dict:
    text = f"{result.text}\nThe image follows in the next user message.".lstrip() if result.images else None
    return {"role": "tool", "tool_call_id": call_id, "content": text or text_of(result)}


def _chat_turn(items: list[_Dict], results: _Results) -> list[_Dict]:
    """Tool messages must directly follow the assistant's, so the images come after them all."""
    content: list[_Dict] = []
    for result, call_id in results:
        for image in result.images:
            content.append({"type": "text", "text": f"Image from tool call {call_id}:"})
            content.append({"type": "image_url", "image_url": {"url": _data_url(image)}})
    return [*items, {"role": "user", "content": content}] if content else items


def _responses_message(result: ToolResult, call_id: str) -> _Dict:
    images = [{"type": "input_image", "image_url": _data_url(image)} for image in result.images]
    output = [{"type": "input_text", "text": text_of(result)}, *images] if images else text_of(result)
    return {"type": "function_call_output", "call_id": call_id, "output": output}


def _gemini_message(result: ToolResult, call_id: str) -> _Dict:
    response: _Dict = {"name": result.name, "response": {"output" if result.ok else "error": text_of(result)}}
    if call_id:  # older models give their calls none
        response["id"] = call_id
    if result.images:
        response["parts"] = [
            {"inline_data": {"mime_type": image.media_type, "data": image.base64}} for image in result.images
        ]
    return {"function_response": response}


def _mcp_message(result: ToolResult, call_id: str) -> _Dict:
    images = [{"type": "image", "data": image.base64, "mimeType": image.media_type} for image in result.images]
    return {"content": [{"type": "text", "text": text_of(result)}, *images], "isError": not result.ok}


_PROVIDERS: dict[Format, _Provider] = {
    "anthropic": _Provider(
        lambda tool: _describe(tool, "input_schema"),
        _anthropic_message,
        _anthropic_turn,
    ),
    "openai": _Provider(
        lambda tool: {"type": "function", "function": _describe(tool, "parameters")},
        _chat_message,
        _chat_turn,
    ),
    "openai-responses": _Provider(
        # Strict, the default here, would make every argument required and close every free-form dict.
        lambda tool: {"type": "function", **_describe(tool, "parameters"), "strict": False},
        _responses_message,
    ),
    "gemini": _Provider(
        lambda tool: _describe(tool, "parameters_json_schema"),
        _gemini_message,
        lambda parts, _: [{"role": "user", "parts": parts}],
    ),
    "mcp": _Provider(
        lambda tool: {**_describe(tool, "inputSchema"), "annotations": {"readOnlyHint": tool.read_only}},
        _mcp_message,
    ),
}
