"""The `done` tool, whose schema is the run's output type."""

from functools import lru_cache
from typing import Any

from webhand.builtins.define import builtin
from webhand.errors import ArgumentError, UsageError
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool, tool


def output_reader(kind: Any) -> Tool:
    """A tool whose one argument, `output`, has that type: its parser is the run's validation."""

    async def done(output: Any) -> None:
        """Read the output."""

    done.__annotations__["output"] = kind
    try:
        return tool(done)
    except UsageError as error:
        raise UsageError(f"output must be a type that pydantic can validate from JSON. {error}") from None


def done_tool(kind: Any) -> tuple[Tool, Tool]:
    """`done`, and the reader of its output."""
    try:
        return _cached(kind)
    except TypeError:  # a type with unhashable metadata
        return _cached.__wrapped__(kind)


@lru_cache(maxsize=32)
def _cached(kind: Any) -> tuple[Tool, Tool]:
    reader = output_reader(kind)

    async def done(output: Any = None, success: bool = True) -> ToolResult:
        """End the task. output is the result; or with success=false, text that says why not."""
        if success and output is None and kind is not str:
            try:
                output = reader.parse({"output": None})["output"]
            except ArgumentError:
                raise ArgumentError("Wrong argument for done: output: missing") from None
        elif success:
            if kind is str and isinstance(output, list | dict | bool):
                output = ToolResult(output).text  # as JSON
            output = reader.parse({"output": "" if output is None else output})["output"]
        elif not isinstance(output, str):
            output = ToolResult(output).text
        result = ToolResult(done=True, success=success)
        result.data, result.validated = output, True
        return result

    # The model is shown the type, or text for giving up. The function checks which of the two applies.
    made = builtin(read_only=True)(done)
    typed = reader.schema["properties"]["output"]
    either = typed if kind is str else {"anyOf": [typed, {"type": "string", "description": "Only with success=false."}]}
    properties = {"output": either, "success": {"type": "boolean"}}
    made.schema = {**reader.schema, "properties": properties, "required": ["output", "success"]}
    return made, reader
