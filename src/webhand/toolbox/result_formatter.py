"""Completing a result: adding what its reader has not yet seen of the browser, masking it, and cutting it to size."""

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
from webhand.toolbox.passed_pages import Showing, shorten
from webhand.toolbox.shown_views import ShownViews
from webhand.tools.result import ToolResult
from webhand.view.long_tables import Shortening
from webhand.view.model import View
from webhand.view.redaction import Redactor, redacting
from webhand.view.text import mask

LONGEST = 20_000  # characters of a tool's own text
LONGEST_BUILTIN = 11_500
_BESIDE_VIEW = 1_900  # the longest text of a built-in that still gets a view added
LONGEST_ERROR = 1_500
MOST_IMAGES = 20  # in one result
LARGEST_IMAGE = 5 * 2**20  # bytes; a provider that refuses a picture refuses every later request too
_SNAPSHOT_TIMEOUT = 5  # seconds for a view that is only added to another result


class ResultFormatter:
    """Remembers what one reader, a model, has seen of a browser, so that each result holds only what is new.

    Attributes:
        events_read: How many of the browser's events the reader has been told of.
    """

    def __init__(self, browser: Browser, vault: Vault, user_mask: Callable[[str], str] | None) -> None:
        self.browser, self._vault, self._user_mask = browser, vault, user_mask
        self._shown = ShownViews()
        self._turn: list[Showing] | None = None
        self.events_read = browser.events.count

    @property
    def can_picture(self) -> bool:
        """False beside the user's own mask, which cannot be applied to a picture."""
        return self._user_mask is None

    def mask(self, text: str) -> str:
        """Hide the secrets, and what the user's own `mask` hides. Refs stay as they are."""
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
        """The start of a text, masked, with a note if there was more."""
        with self.masked():
            kept = well_formed(mask(text[:limit], after=text[limit : limit + 4000]))
        return kept if len(text) <= limit else f"{kept}\n[Cut: {limit:,} of {len(text):,} characters are shown.]"

    def forget(self) -> None:
        """Call this when the reader has lost its earlier views, so that the next one is whole."""
        self._shown = ShownViews(tab=self._shown.tab)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """For calls whose results are read together. At the block's end, they lose the pages passed through."""
        showings: list[Showing] = []
        self._turn = showings
        try:
            yield
        finally:
            self._turn = None
        if sum(one.is_new_page for one in showings) > 1:
            texts, self._shown = shorten(showings)
            for one, text in zip(showings, texts, strict=True):
                own = one.result.view_text.removesuffix(self._joined(one.text)).removesuffix("\n")
                one.result.view_text = self._joined(own, text)

    async def view(self) -> str:
        """The active tab in full, or "" if there is none to be had.

        A reader starts from this view, as a model does after a flow. So earlier pages' menus no longer count as seen.
        """
        self._shown = replace(self._shown, pages=())
        with self.masked():
            view = await self._try_snapshot(page) if (page := self.browser.active) else None
            return self._show(view, None, fold=False) if view else ""

    async def complete(
        self,
        result: ToolResult,
        page: Page | None,
        *,
        look: bool = True,
        in_full: bool = False,
        default_view: bool = False,
        brief: bool = False,
    ) -> None:
        """Add the browser's events and the view, then mask and cut.

        Args:
            page: The tab that the call concerned.
            look: Add what has changed on it.
            in_full: Show all of it, and not only what has changed.
            default_view: A view that the tool returned is the tab's default one, which later differences build on.
            brief: Keep to a built-in's length. A change that has no room is told with the next result.
        """
        report, own, change, before = result.report, "", "", self._shown
        view: View | None = None  # the tab's view, if it is to be added
        since: View | None = None
        if result.error is not None:
            result.error = self.cut(result.error, LONGEST_ERROR)
        if isinstance(report, Outcome):
            view = report.view
            if view and not (report.before is None and (in_full or view.tab != before.tab)):
                since = before.by_tab.get(view.tab, report.before)
        elif report and default_view and len(report.text) <= LONGEST:
            view = report
        elif report:
            own = report.text if len(report.text) <= LONGEST else self.cut(report.text, LONGEST)
        else:
            limit = LONGEST_BUILTIN if brief else LONGEST
            result.message, own = self.cut(result.message, limit), self.cut(result.view_text, limit)
            has_room = not (brief and len(result.summary) + len(own) > _BESIDE_VIEW)
            if look and has_room and page and not page.closed and (in_full or page.id in before.by_tab):
                view = await self._try_snapshot(page)
                before = self._shown  # another call may have ended meanwhile
                since = None if in_full else before.by_tab.get(page.id)
        events = self._unread_events()
        if view:
            change = self._show(view, since, fold=view is not report, tables=result.tables)
            if self._turn is not None:
                self._turn.append(Showing(result, view, change, before, since, view is report, events))
        if change and isinstance(report, Outcome) and not report.changed:
            own = "From before this call:"
        result.attachments += [path for path in files_in(events) if path not in result.attachments]
        known = self._shown.by_tab.get(self._shown.tab or 0)
        told = word_events(events, own + change, known.text if known and events else "")
        result.message = self._joined(result.message, _limit_images(result), *told)
        result.view_text = self._joined(own, change)
        result.memory = result.memory and self.cut(result.memory, LONGEST)

    def _joined(self, *texts: str) -> str:
        return self._vault.mask(well_formed("\n".join(filter(None, texts))))

    def _unread_events(self) -> list[BrowserEvent]:
        events, self.events_read = self.browser.events.since(self.events_read), self.browser.events.count
        return events

    def _show(self, view: View, since: View | None, *, fold: bool, tables: Shortening | None = None) -> str:
        """The text for a view, which the reader is taken to have seen from now on."""
        shown = self._shown.only_tabs({page.id for page in self.browser.pages})
        text, self._shown = shown.show(view, since, fold=fold, tables=tables)
        return text

    async def _try_snapshot(self, page: Page) -> View | None:
        with suppress(BrowserError, TimeoutError):
            if page.responsive:
                return await asyncio.wait_for(page.snapshot(), _SNAPSHOT_TIMEOUT)
        return None


def _limit_images(result: ToolResult) -> str:
    """Drop the pictures that are past a limit, and say so."""
    count = len(result.images)
    result.images = [image for image in result.images if len(image.data) <= LARGEST_IMAGE][:MOST_IMAGES]
    limit = f"a result shows at most {MOST_IMAGES}, of {LARGEST_IMAGE >> 20} MiB each"
    return f"[{count - len(result.images)} of {count} images are left out: {limit}.]" * (len(result.images) < count)
