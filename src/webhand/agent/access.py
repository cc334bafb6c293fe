"""Which private addresses a run's program has named, and its model may therefore open."""

import re

from webhand.agent.config import RunConfig
from webhand.flows.file import Flow
from webhand.policy.private import PrivateAccess
from webhand.toolbox.toolbox import Toolbox


def allow_named(
    access: PrivateAccess, config: RunConfig, box: Toolbox, search_url: str | None, flow: Flow | None
) -> None:
    """Allow what the run's `url`, task, instructions, `search_url` and flow name, and the sites of its open tabs."""
    if config.url:
        access.start_at(config.url)
    for text in (config.task, config.instructions or ""):
        access.allow_named_in(box.vault.expand(text))
    access.allow_sites(page.url for page in box.browser.pages)
    if search_url:
        access.allow_sites([search_url])
    if flow:
        for line in flow.script.splitlines():
            if not line.lstrip().startswith("#"):  # a comment may quote a page
                access.allow_named_in(box.vault.expand(line))
        named = [
            name for name in box.vault.variables if re.search(rf"(goto|new_tab)\(.*{re.escape(name)}", flow.script)
        ]
        for name in named:
            access.allow_named_in(box.vault.variables[name])
