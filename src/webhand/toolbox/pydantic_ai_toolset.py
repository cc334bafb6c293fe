"""A toolbox as a pydantic-ai toolset."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

from pydantic_ai import BinaryContent, RunContext, ToolReturn
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from webhand.tools.formats import text_of
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool

_UNCHECKED = SchemaValidator(core_schema.any_schema())  # the toolbox validates, and words the errors


class _Toolbox(Protocol):
    """The part of `Toolbox` that is used here."""

    tools: Mapping[str, Tool]

    @property
    def instructions(self) -> str: ...
    async def __aenter__(self) -> Any: ...
    async def __aexit__(self) -> None: ...
    async def call(self, name: str, args: Mapping[str, Any], *, call_id: str | None) -> ToolResult: ...


class Toolset(AbstractToolset[Any]):
    """Offers a toolbox's tools to a pydantic-ai agent. Entering it enters the toolbox."""

    def __init__(self, box: _Toolbox) -> None:
        self.box = box

    @property
    def id(self) -> str:
        return "webhand"

    async def __aenter__(self) -> Self:
        await self.box.__aenter__()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.box.__aexit__()

    async def get_instructions(self, ctx: RunContext[Any]) -> str:
        return self.box.instructions

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            name: ToolsetTool(
                toolset=self,
                tool_def=ToolDefinition(
                    name=name,
                    description=tool.description,
                    parameters_json_schema=tool.portable_schema,
                    strict=False,
                    sequential=True,
                ),
                max_retries=3,
                args_validator=_UNCHECKED,
            )
            for name, tool in self.box.tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        result = await self.box.call(name, tool_args, call_id=ctx.tool_call_id)
        images = [BinaryContent(image.data, media_type=image.media_type) for image in result.images]
        return ToolReturn(text_of(result), content=images or None)
