"""The built-in tools: ordinary `@tool` functions, one module to a subject."""

from webhand.builtins import act_extract as modelled
from webhand.builtins import control as flow
from webhand.builtins import forms, look, navigate, pointer, tabs
from webhand.tools.tool import Tool

BUILTINS: dict[str, Tool] = {
    tool.name: tool
    for module in (navigate, tabs, look, pointer, forms, modelled, flow)
    for tool in vars(module).values()
    if isinstance(tool, Tool)
}
