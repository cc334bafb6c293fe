"""Waiting for the writes that actions have caused, so that none is lost when a run or a toolbox ends."""

import time
from contextlib import suppress

from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, Frame
from webhand.browser.core.tab import Tab
from webhand.errors import BrowserError

WRITE_TIMEOUT = 30  # seconds


async def finish_writes(tab: Tab, deadline: float, *, timers: bool) -> None:
    """Each write that ends, or is still unanswered at the deadline, is reported as a `RequestEnded` event.

    Args:
        timers: Wait also for the timers that may yet send one, such as an autosave's.
    """
    for _ in range(5):  # a timer may submit a form, whose answer is then waited for in the next round
        await tab.context.waiter.wait_for(
            lambda: not tab.network.posted_forms() or tab.session.ended, deadline - time.monotonic()
        )
        tab.network.give_up_posted_forms()
        frames = [frame for frame in tab.frames.values() if frame.document.acted_in and not frame.navigation.hung]
        stayed = [await _finish_in(frame, deadline, timers) for frame in frames]
        await tab.context.waiter.wait_for(lambda: not any(map(_is_about_to_navigate, tab.frames.values())), 1)
        if all(stayed) and not tab.network.posted_forms():
            return


def _is_about_to_navigate(frame: Frame) -> bool:
    """A navigation has been asked for, but its request, which may post a form, is not known yet."""
    return frame.navigation.requested or bool(
        frame.navigation.pending_url and frame.navigation.loader_id not in Tab.of(frame).network.open
    )


async def _finish_in(frame: Frame, deadline: float, timers: bool) -> bool:
    """Wait for one document's writes. Returns False if the frame began to navigate meanwhile."""
    tab, seconds = Tab.of(frame), max(deadline - time.monotonic(), 0)
    with suppress(BrowserError):  # after a dialog or a crash, the page sends nothing more
        try:
            for write in await injected.finish_writes(frame.document, seconds, timers):
                tab.network.report(write.method, write.url, status=None, write=True, current=tab.acting)
        except DocumentReplacedError:
            return False
    return True
