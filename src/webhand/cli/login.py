"""Signing in by hand, once, for later runs."""

import asyncio
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from webhand.browser.browser import Browser
from webhand.policy.domains import check_address


def login(url: str, *, state: Path = Path("login.json")) -> None:
    """Sign in by hand in a window, and save the login for --state.

    Args:
        url: The site's sign-in page.
        state: The file to write. The logins that it already holds are kept.
    """
    browser = Browser(headless=False, viewport=None, state=state if state.expanduser().exists() else None)
    asyncio.run(_sign_in(browser, check_address(url, None), state))
    print(state)
    print("Saved. Pass it as --state, and guard it like a password.", file=sys.stderr)


async def _sign_in(browser: Browser, url: str, state: Path) -> None:
    loop, entered = asyncio.get_running_loop(), threading.Event()

    def wait_for_enter() -> None:
        # Use os.read, because a daemon thread must not hold sys.stdin's lock when Python exits.
        with suppress(OSError, RuntimeError):
            if os.read(0, 1024):  # with no standard input, the user must close the window
                entered.set()
                loop.call_soon_threadsafe(browser.waiter.wake)

    async with browser:
        page = await browser.new_page()
        page.cdp.send("Page.navigate", {"url": url})  # not awaited: the user sees a failure, and can reload
        print("Sign in, then press Enter here or close the window.", file=sys.stderr, flush=True)
        threading.Thread(target=wait_for_enter, daemon=True).start()
        await browser.waiter.wait_for(lambda: entered.is_set() or not browser.pages, float("inf"))
        await browser.save_state(state)
