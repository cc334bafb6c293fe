"""Shapes are checked against each SDK's own types. No provider is called."""

import base64
import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any, get_args

import pytest
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam
from google.genai import types as gemini
from mcp import types as mcp
from openai.types import chat, responses
from pydantic import BaseModel, TypeAdapter

from webhand.errors import UsageError
from webhand.tools.formats import Format, definition, message, messages
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import tool

PNG = b"\x89PNG\r\n\x1a\n\xff\xfe\xfb"
SDK_TYPES = {  # a definition, a message, and an entry of the conversation
    "anthropic": (ToolParam, ToolResultBlockParam, MessageParam),
    "openai": (
        chat.ChatCompletionFunctionToolParam,
        chat.ChatCompletionToolMessageParam,
        chat.ChatCompletionMessageParam,
    ),
    "openai-responses": (
        responses.FunctionToolParam,
        *[responses.response_input_param.FunctionCallOutput] * 2,
    ),
    "gemini": (gemini.FunctionDeclaration, gemini.Part, gemini.Content),
    "mcp": (mcp.Tool, mcp.CallToolResult, mcp.CallToolResult),
}
every_format = pytest.mark.parametrize("format", get_args(Format))


@tool(read_only=True)
def look(where: dict[str, Any], depth: int = 1):
    """Look around."""


def result(content=None, **fields):
    made = ToolResult(content, **fields)
    made.name = "look"
    return made


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | Iterator) else value


def accepted(sdk_type, value):
    """The value as the SDK's type reads it, having checked that no key was unknown to it."""
    assert json.loads(json.dumps(value)) == value
    adapter = TypeAdapter(sdk_type)
    read = adapter.validate_python(value)
    if not isinstance(read, BaseModel):
        assert plain(read) == value
    elif sdk_type.__module__.startswith("mcp"):  # Gemini's types forbid unknown keys themselves
        assert read.model_dump(by_alias=True, exclude_unset=True) == value
    return read


@every_format
@pytest.mark.parametrize("made", [look, tool(lambda: None, name="nothing", description="Nothing.")], ids=repr)
def test_a_definition_fits_the_sdk_and_holds_the_whole_schema(format, made):
    shaped = definition(made, format)
    accepted(SDK_TYPES[format][0], shaped)
    values = list(shaped.get("function", shaped).values())
    assert made.name in values and made.description in values and made.schema in values
    assert not any(value is made.schema for value in values)


def test_responses_is_told_not_to_be_strict_and_mcp_what_is_read_only():
    assert definition(look, "openai-responses")["strict"] is False
    assert mcp.Tool.model_validate(definition(look, "mcp")).annotations.read_only_hint is True


@every_format
def test_results_fit_the_sdk_and_carry_their_text_and_images(format):
    results = [result(["Seen.", Image(PNG)]), result(error="No such place."), result(), result(Image(PNG))]
    pairs = [(each, f"call_{n}") for n, each in enumerate(results)]
    for pair in pairs:
        accepted(SDK_TYPES[format][1], message(*pair, format))
    turn = messages(iter(pairs), format)
    for entry in turn:
        accepted(SDK_TYPES[format][2], entry)
    wire = json.dumps(turn)
    assert "Seen." in wire and "Error: No such place." in wire and '""' not in wire
    assert wire.count(base64.b64encode(PNG).decode()) == 2
    assert format == "mcp" or all(call_id in wire for _, call_id in pairs)
    assert messages([], format) == []


@pytest.mark.parametrize("error", [None, "No."])
def test_failure_is_flagged_where_the_format_can(error):
    made = result("text", error=error)
    assert message(made, "1", "anthropic")["is_error"] is message(made, "1", "mcp")["isError"] is bool(error)
    assert list(message(made, "1", "gemini")["function_response"]["response"]) == ["error" if error else "output"]


def test_gemini_reads_the_tools_name_and_the_images_own_bytes():
    response = gemini.Part.model_validate(message(result(Image(PNG)), "1", "gemini")).function_response
    assert (response.name, response.id, response.parts[0].inline_data.data) == ("look", "1", PNG)


def test_a_turn_is_wrapped_and_ordered_as_each_provider_demands():
    pairs = [(result(Image(PNG)), "1"), (result("text"), "2")]
    roles = {
        format: [entry["role"] for entry in messages(pairs, format)] for format in ("anthropic", "gemini", "openai")
    }
    assert roles == {"anthropic": ["user"], "gemini": ["user"], "openai": ["tool", "tool", "user"]}
    assert "image follows" in message(*pairs[0], "openai")["content"]
    assert len(messages(pairs[1:], "openai")) == 1


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(UsageError, match="anthropic, openai, openai-responses, gemini, mcp"):
        definition(look, "google")


def test_formats_load_no_sdk():
    code = "import sys, webhand.tools.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "google.genai", "mcp", "jsonschema", "pyotp"} & set(loaded)
