"""The `script` tool."""

from importlib.resources import files
from typing import Any, TypeAlias

from typing_extensions import TypedDict

from webhand.builtins.define import builtin
from webhand.tools.context import Context
from webhand.tools.result import ToolResult
from webhand.tools.traits import Traits


class ScriptInput(TypedDict):
    code: str


ScriptOutput: TypeAlias = Any


@builtin(
    Traits(composite=True, runs_script=True, yields_name=True, replaced_by_computer=True),
    description=files(__package__).joinpath("prompts/script.md").read_text(encoding="utf-8"),
    timeout=None,  # each step has its own
)
async def script(code: str, context: Context) -> ToolResult:
    return await context.run_script(code)
