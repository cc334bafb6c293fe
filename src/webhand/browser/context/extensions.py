"""Loading unpacked extensions."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from webhand.cdp.connection import Session
from webhand.cdp.launch import START_TIMEOUT
from webhand.errors import BrowserError, ProtocolError, UsageError

EXTENSION_FLAG = "--enable-unsafe-extension-debugging"  # Chromium offers `Extensions.loadUnpacked` only with it


async def load_extensions(root: Session, folders: Iterable[Path], executable: Path) -> None:
    """Load each extension, or raise.

    Chromium's `--load-extension` flag would not do: it reports no failure, Google Chrome ignores it, and its
    extensions do not run in a fork, which is an incognito context.
    """
    for folder in folders:
        loaded = root.send("Extensions.loadUnpacked", {"path": str(folder), "enableInIncognito": True})
        try:
            await asyncio.wait_for(loaded, START_TIMEOUT)
        except TimeoutError:
            raise BrowserError(f"The browser did not answer when asked to load the extension in {folder}.") from None
        except ProtocolError as error:
            cause = str(error).removeprefix("Extensions.loadUnpacked: ").rstrip(".")
            if "wasn't found" in cause or "not available" in cause:
                raise UsageError(
                    f"{executable} cannot load extensions: the headless shell and old versions have no support for "
                    "them. Set executable or WEBHAND_BROWSER to a full, recent Chromium or Chrome.",
                    options=["executable"],
                ) from None
            raise UsageError(f"The extension in {folder} did not load: {cause}.") from None
