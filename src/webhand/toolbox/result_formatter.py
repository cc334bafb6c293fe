"""Completing a result with what its reader has not yet been told, masked and cut to size."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from webhand.browser.actions.outcome import Outcome
from webhand.browser.browser import Browser
from webhand.browser.events import BrowserEvent, files_in, word_events
from webhand.browser.page import Page
from webhand.errors import BrowserError, WebhandError
from webhand.models.surrogates import well_formed
from webhand.policy.secrets import Vault
from webhand.tools.result import ToolResult
from webhand.view.diff import difference
from webhand.view.model import View
from webhand.view.redaction import Redactor, redacting
from webhand.view.text import mask

LONGEST = 20_000  # characters of a tool's own text
LONGEST_BUILTIN = 11_500
_BESIDE_VIEW = 1_900  # what a built-in can say and still add a whole view
LONGEST_ERROR = 1_500
MOST_IMAGES = 20  # in one result
LARGEST_IMAGE = 5 * 2**20  # bytes; a provider that refuses a picture refuses every later request too
_GLANCE = 5  # seconds for a view that only rides along with another result


class ResultFormatter:
    """Knows what one reader, a model, has seen of a browser."""

    def __init__(self, browser: Browser, vault: Vault, user_mask: Callable[[str], str] | None) -> None:
        self.browser, self._vault, self._user_mask = browser, vault, user_mask
        self._seen: dict[int, View] = {}
        self._shown: int | None = None
        self.events_read = browser.events.count

    @property
    def can_picture(self) -> bool:
        """False beside the user's own mask, which cannot be applied to a picture."""
        return self._user_mask is None

    def mask(self, text: str) -> str:
        text = self._vault.mask(text)
        if self._user_mask is None:
            return text
        try:
            parts = re.split(r"(\[e\d+\])", text)
            return "".join(part if index % 2 else self._user_mask(part) for index, part in enumerate(parts))
        except Exception as error:  # noqa: BLE001 - its message could hold what it was to hide
            raise WebhandError(f"The mask function failed with {type(error).__name__}, so nothing is shown.") from None

    @contextmanager
    def masked(self) -> Iterator[None]:
        """Within this block, page text is masked before it is cut."""
        redactor = Redactor(self.mask, self._vault.spans if self._vault.names else None)
        with redacting(redactor if self._vault.names or self._user_mask else None):
            yield

    def cut(self, text: str, limit: int) -> str:
        with self.masked():
            kept = well_formed(mask(text[:limit], after=text[limit : limit + 4000]))
        return kept if len(text) <= limit else f"{kept}\n[Cut: {limit:,} of {len(text):,} characters are shown.]"

    def forget(self) -> None:
        """The reader has lost its earlier views."""
        self._seen.clear()

    async def view(self) -> str:
        """The active tab in full, or "" if there is none to be had."""
        with self.masked():
            view = await self._glance(page) if (page := self.browser.active) else None
            return self._change(view, None) if view else ""

    async def complete(
        self, result: ToolResult, page: Page | None, *, look: bool, anew: bool, whole: bool, brief: bool = False
    ) -> None:
        """Add the browser's events and the view, then mask and cut.

        Args:
            page: The tab that the call concerned.
            look: Add what has changed on it.
            anew: Show it in full.
            whole: A view in the result is the tab's default one, which later differences build on.
            brief: Keep to a built-in's length. A change that has no room is told with the next result.
        """
        data, change = result.data, ""
        if result.error is not None:
            error = self.cut(result.error, LONGEST_ERROR)
            result.text, result.error = result.text.replace(result.error, error, 1), error
        if isinstance(data, Outcome) and result.text == data.text:
            result.text = data.summary
            if data.view:
                arrived = data.before is None and (anew or data.view.tab != self._shown)
                change = self._change(data.view, None if arrived else self._seen.get(data.view.tab, data.before))
                if change and not data.changed:
                    change = f"From before this call:\n{change}"
        elif isinstance(data, View) and result.text == data.text:
            if len(result.text) > LONGEST:
                result.text = self.cut(result.text, LONGEST)
            elif whole:
                self._change(data, None)
        else:
            result.text = self.cut(result.text, LONGEST_BUILTIN if brief else LONGEST)
            look = look and not (brief and len(result.text) > _BESIDE_VIEW)
            wanted = page and not page.closed and (anew or page.id in self._seen)
            if look and page and wanted and (view := await self._glance(page)):
                change = self._change(view, None if anew else self._seen[page.id])
        events = self._unread_events()
        result.attachments += [path for path in files_in(events) if path not in result.attachments]
        known = self._seen.get(self._shown or 0)
        lines = word_events(events, result.text + change, known.text if known and events else "")
        result.text = "\n".join(filter(None, [result.text, _limit_images(result), *lines, change]))
        result.text = self._vault.mask(well_formed(result.text))
        result.memory = result.memory and self.cut(result.memory, LONGEST)

    def _unread_events(self) -> list[BrowserEvent]:
        events, self.events_read = self.browser.events.since(self.events_read), self.browser.events.count
        return events

    def _change(self, view: View, since: View | None) -> str:
        open_tabs = {page.id for page in self.browser.pages}
        self._seen = {id: seen for id, seen in self._seen.items() if id in open_tabs} | {view.tab: view}
        if since and view.tab != self._shown and view.tabs > 1:
            since = replace(since, title="\0")  # so that the difference names its tab
        self._shown = view.tab
        return difference(since, view)

    async def _glance(self, page: Page) -> View | None:
        with suppress(BrowserError, TimeoutError):
            if page.responsive:
                return await asyncio.wait_for(page.snapshot(), _GLANCE)
        return None


def _limit_images(result: ToolResult) -> str:
    """Drop the pictures that are past a limit, and say so."""
    count = len(result.images)
    result.images = [image for image in result.images if len(image.data) <= LARGEST_IMAGE][:MOST_IMAGES]
    limit = f"a result shows at most {MOST_IMAGES}, of {LARGEST_IMAGE >> 20} MiB each"
    return f"[{count - len(result.images)} of {count} images are left out: {limit}.]" * (len(result.images) < count)
