"""`webhand tools`."""

import asyncio
import json

from webhand.cli.options import Shared, served_tools
from webhand.policy.terminal import printable
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.formats import Format


def tools(*, format: Format | None = None, shared: Shared | None = None) -> None:
    """List the tools, or print their definitions as a model gets them.

    Args:
        format: Print JSON in this provider's shape.
    """
    definition = (shared or Shared()).definition()

    async def offered() -> Toolbox:
        async with served_tools(definition) as served:
            return Toolbox(**definition.toolbox_arguments(tools=served, secrets={}))

    box = asyncio.run(offered())
    if format:
        return print(json.dumps(box.definitions(format), indent=2))
    for tool in box.tools.values():
        required = tool.schema.get("required", ())
        arguments = ", ".join(name if name in required else f"{name}?" for name in tool.schema["properties"])
        print(printable(f"{tool.name}({arguments})\n    " + tool.description.replace("\n", "\n    ")))
