"""`webhand tools`."""

import asyncio
import json
import sys
from contextlib import redirect_stdout

from webhand.cli.options import SharedOptions, served_tools
from webhand.cli.shell_help import listing
from webhand.policy.terminal import printable
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.formats import Format


def tools(*, format: Format | None = None, shared: SharedOptions | None = None) -> None:
    """List the tools, or print their definitions as a model gets them.

    `webhand tools --name NAME` lists those of a background browser that is open.

    Args:
        format: Print JSON in this provider's shape.
    """
    definition = (shared or SharedOptions()).definition()

    async def offered() -> Toolbox:
        async with served_tools(definition) as served:
            return Toolbox(**definition.toolbox_arguments(tools=served, secrets={}))

    with redirect_stdout(sys.stderr):
        box = asyncio.run(offered())
    print(json.dumps(box.definitions(format), indent=2) if format else printable(listing(box.tools)))
