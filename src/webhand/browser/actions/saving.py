"""Saving a page, or a PDF that it embeds, to the downloads folder."""

from collections.abc import Awaitable, Callable
from functools import partial

from webhand.browser.actions.outcome import Outcome
from webhand.browser.context import pdfs
from webhand.browser.context.context import BrowserContext
from webhand.browser.core import injected
from webhand.browser.core.refs import ElementHandle
from webhand.browser.core.tab import Tab
from webhand.browser.events import Downloaded
from webhand.browser.input.locate import Target, locate
from webhand.errors import ActionError, RefusedError
from webhand.policy.domains import site_of


async def save_pdf(tab: Tab, target: Target | None) -> Outcome:
    await tab.ready()
    tab.check()
    handle = None if target is None else await locate(tab, target)
    produce: Callable[[], Awaitable[bytes]]
    if handle:
        url = await _embedded_address(handle)
        # It is requested here, because the headless shell has no PDF viewer and so never loads it.
        name, produce = pdfs.pdf_name("", url), partial(pdfs.fetch_pdf, handle.document.frame, url)
    elif await injected.content_type(tab.main.document) == "application/pdf":
        method = request.method if (request := tab.network.main_request) else "GET"
        name, produce = pdfs.pdf_name("", tab.main.url), partial(pdfs.shown_pdf, tab.main, method)
    else:
        name = pdfs.pdf_name(await injected.title(tab.main.document), tab.main.url)
        produce = partial(pdfs.print_to_pdf, tab.session)
    ending = await BrowserContext.of(tab).downloads.add(name, produce)
    if not isinstance(ending, Downloaded):
        raise ActionError(ending.text)
    element = handle.element if handle else None
    return Outcome("Saved the PDF.", changed=True, url=tab.main.url, tab=tab.id, element=element, events=[ending])


async def _embedded_address(handle: ElementHandle) -> str:
    url = await injected.embedded_address(handle)
    if not url.startswith(("http:", "https:", "blob:", "data:")):
        raise ActionError(f"{handle.element} embeds no PDF. To save the whole page, give no target.")
    allowed = Tab.of(handle.document.frame).context.settings.allowed_requests
    if allowed and url.startswith("http") and not allowed.allows(url):
        raise RefusedError(f"{site_of(url)} is outside allowed_domains ({allowed}).", options=["allowed_domains"])
    return url
