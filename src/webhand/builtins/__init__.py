"""The built-in tools. Each `@builtin` function in these modules is on offer everywhere."""

from webhand.builtins import act_extract, control, debugging, files, forms, look, navigate, pointer, script, tabs
from webhand.tools.tool import Tool

BUILTINS: dict[str, Tool] = {
    tool.name: tool
    for module in (navigate, tabs, look, files, pointer, forms, script, act_extract, debugging, control)
    for tool in vars(module).values()
    if isinstance(tool, Tool)
}
