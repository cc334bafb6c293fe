"""The steps of every action: take a snapshot, send the input, wait for the page, take another, and compare."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import wraps
from types import TracebackType
from typing import ParamSpec, Self

from webhand.browser.actions.judge import has_reacted, judge
from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.patient_settle import PatientSettler
from webhand.browser.actions.settle import SETTLE_TIMEOUT, Settler
from webhand.browser.context.context import BrowserContext
from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, Frame, HungError, PageProblemError
from webhand.browser.core.refs import ElementHandle
from webhand.browser.core.tab import Tab
from webhand.browser.input.patience import TARGET_TIMEOUT, is_patient
from webhand.browser.input.problems import explain
from webhand.browser.snapshot.paginate import take_snapshot
from webhand.errors import BrowserError, DialogOpenError, NavigationError, StaleRefError
from webhand.view.model import View

P = ParamSpec("P")

FIRST_CONTENT_TIMEOUT = 5.0  # seconds
_LOADING_POLL_INTERVAL = 0.1


class TargetReplacedError(StaleRefError):
    """The target left the page after it was found, and before any input was sent."""


class Action:
    """A context manager that has the tab to itself for one action, and fills in `outcome` on exit.

    Within it, scroll to the target first, then call `begin`, then send the input. A dialog that opens after `begin`
    is part of the outcome, not an error.

    Attributes:
        draw: Set it if the page will respond in its next frame, even though nothing in it has changed yet.
        message_has_status: Set it if the outcome's message gives the HTTP status, so that no remark repeats it.
        deadline: The `time.monotonic()` after which a page that is still starting is not waited for.
    """

    def __init__(self, tab: Tab, handle: ElementHandle | None = None) -> None:
        self.tab, self.handle = tab, handle
        self.outcome = Outcome(element=handle.element if handle else None)
        self.draw = self.message_has_status = False
        self.deadline = math.inf
        self._settler: Settler | None = None
        self._has_settled = self._only_waits = False

    @classmethod
    def on(cls, handle: ElementHandle) -> Self:
        """An action on an element, in whichever tab holds it."""
        return cls(Tab.of(handle.document.frame), handle)

    async def __aenter__(self) -> Self:
        await self.tab.ready()
        await self.tab.busy.acquire()
        return self

    async def begin(
        self, message: str, frame: Frame | None = None, *, compare: bool = True, resume: bool = False
    ) -> None:
        """From here on, whatever the page starts counts as this action's work.

        Args:
            message: What was done, as the outcome will say it.
            frame: Where the input goes, if that is not to the action's element.
            compare: Take a snapshot now, to compare the final one with.
            resume: Take over the work that the previous action left pending.
        """
        tab = self.tab
        self.outcome.message, self._only_waits = message, resume and compare
        if compare:
            self.outcome.before = await take_snapshot(tab, options={"begin": not resume})
        elif not (resume or tab.crashed):
            with suppress(DocumentReplacedError, HungError):
                await injected.begin_action(tab.main.document, limit=1)
        self._page_before = tab.main.document, tab.main.url
        settler = PatientSettler if is_patient() else Settler
        self._settler = settler(tab, frame or (self.handle.document.frame if self.handle else None))
        tab.acting = True
        for one in self._settler.frames:
            one.document.acted_in = True
        await tab.catch_choosers(True)

    async def settle(self, seconds: float = SETTLE_TIMEOUT) -> None:
        """Wait for the page. Call it in order to check something afterwards; otherwise leaving the block does it."""
        assert self._settler
        await self._settler.settle(seconds, self.draw)
        self._has_settled = True

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        try:
            failure = explain(error, self.outcome.element) if isinstance(error, PageProblemError) else error
            if isinstance(failure, StaleRefError) and self._settler is None and is_patient():
                raise TargetReplacedError(*failure.args) from None
            if failure and failure is not error:
                raise failure from None
            if self._settler is None or not (error is None or isinstance(error, DialogOpenError)):
                return False
            if error or not self._has_settled:
                await self.settle()
            await self._complete_outcome(self._settler)
            return True
        finally:
            self.tab.acting = self.tab.typing_secret = False
            self.tab.busy.release()
            if not self.tab.context.settings.private_headless:  # a person at the window may need the file chooser
                await self.tab.catch_choosers(False)

    async def _complete_outcome(self, settler: Settler) -> None:
        outcome = self.outcome
        await self._record_state(settler)
        await self._wait_for_first_content(settler)
        if settler.settled.paused and not (self._only_waits or await has_reacted(outcome, settler)):
            await settler.settle_after_pauses()
            await self._record_state(settler)
        self.tab.acting = False
        await judge(outcome, settler, mention_status=not self.message_has_status, look_for_effects=not self._only_waits)

    async def _wait_for_first_content(self, settler: Settler) -> None:
        """If the action has opened a page that is still starting, give it time to show something."""
        outcome, deadline = self.outcome, min(time.monotonic() + FIRST_CONTENT_TIMEOUT, self.deadline)
        while outcome.view and outcome.view.loading and (tab := settler.shown) and time.monotonic() < deadline:
            if not (outcome.navigated or settler.is_new(tab)):
                return
            await asyncio.sleep(_LOADING_POLL_INTERVAL)
            await settler.settle(min(SETTLE_TIMEOUT, max(deadline - time.monotonic(), 0.1)))
            await self._record_state(settler)

    async def _record_state(self, settler: Settler) -> None:
        """Write into the outcome where the action has left the browser."""
        outcome, context = self.outcome, BrowserContext.of(self.tab)
        outcome.view = await _view_after(settler)
        if context.root.ended:
            raise type(context.root.ended)(*context.root.ended.args)
        outcome.events, outcome.pending = settler.events(), settler.pending_labels()
        if not (shown := settler.shown):
            return
        outcome.url, outcome.tab, outcome.title = shown.main.url, shown.id, outcome.view.title if outcome.view else ""
        outcome.navigated = shown is self.tab and (shown.main.document, shown.main.url) != self._page_before
        if (request := shown.network.main_request) and settler.is_since_start(shown, request.started):
            outcome.status = request.status


def retry_if_target_replaced(act: Callable[P, Awaitable[Outcome]]) -> Callable[P, Awaitable[Outcome]]:
    """Within `patient_actions`, start an action over if its target is replaced while it is being waited for.

    Many pages enable a button by rendering a new one. A name or selector then finds the new button. A ref does not,
    so the second try fails as stale.
    """

    @wraps(act)
    async def retrying(*args: P.args, **kwargs: P.kwargs) -> Outcome:
        deadline = time.monotonic() + TARGET_TIMEOUT
        while time.monotonic() < deadline:
            with suppress(TargetReplacedError):
                return await act(*args, **kwargs)
        return await act(*args, **kwargs)

    return retrying


async def _view_after(settler: Settler) -> View | None:
    """None if a dialog, a navigation or a stuck script hides the page. The events or the pending work say which."""
    while (tab := settler.shown) and not (tab.main.navigation.hung or tab.context.root.ended):
        try:
            return await take_snapshot(tab, navigation_timeout=0 if settler.settled.pending else SETTLE_TIMEOUT)
        except (DialogOpenError, NavigationError):
            break
        except BrowserError:
            if tab is settler.shown:
                raise
            await settler.settle()  # the tab has just closed itself
    return None
