"""Which private addresses a run's program has named, and its model may therefore open."""

from collections.abc import Mapping

from webhand.agent.config import RunConfig
from webhand.policy.domains import fill_address
from webhand.policy.private import PrivateAccess
from webhand.replay.flow import Flow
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
        access.allow_sites(_recorded_addresses(flow, box.vault.variables))


def _recorded_addresses(flow: Flow, variables: Mapping[str, object]) -> list[str]:
    """Where a step reads its host from the page, the placeholder stays in the address, which then names no site."""
    return [
        fill_address(str(step.args.get("url", "")), variables)
        for step in flow.steps
        if step.tool in ("goto", "new_tab")
    ]
