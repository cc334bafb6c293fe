"""Downloads. Chromium saves each under a random name; it is then moved to a safe name that overwrites nothing.

If the browser has a disk of its own, the file is first copied from there.
"""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any
from uuid import uuid4

from platformdirs import user_downloads_path

from webhand.browser.context.process import ChromiumProcess
from webhand.browser.context.remote_file import copy_remote_file
from webhand.browser.events import BrowserEvent, Downloaded, DownloadFailed
from webhand.browser.options import StrPath
from webhand.cdp.connection import Json, Session
from webhand.errors import BrowserError
from webhand.policy.files import numbered, safe_name
from webhand.threads import in_thread

MAX_DOWNLOAD_BYTES = 10 * 2**30
_PRODUCE_TIMEOUT = 45  # seconds


class Downloads:
    """The downloads of one browser context.

    Args:
        folder: Where finished downloads go. None means `webhand` inside the user's Downloads folder.
        cancel: Tells the browser to cancel the download with this guid.
        report: Called with an event when a download has been saved or has failed.
        hidden_tab: Opens a blank tab that is never listed.

    Attributes:
        staging: The folder that Chromium writes to, as Chromium names it.
        begun: How many downloads have started so far.
        running: The suggested file name of each unfinished download, by guid.
    """

    def __init__(
        self,
        process: ChromiumProcess,
        folder: StrPath | None,
        cancel: Callable[[str], object],
        report: Callable[[BrowserEvent], None],
        hidden_tab: Callable[[], AbstractAsyncContextManager[Session]],
    ) -> None:
        self._process, self._folder, self._cancel, self._report = process, folder, cancel, report
        self._hidden_tab = hidden_tab
        self.staging = process.browser_scratch / "downloads"
        self._local_staging = process.scratch / "downloads"
        self.begun = 0
        self.running: dict[str, str] = {}
        self._moving: dict[str, asyncio.Task[Any]] = {}

    def on_begin(self, event: Json) -> None:
        self.running[event["guid"]] = event["suggestedFilename"]
        self.begun += 1

    def on_progress(self, event: Json) -> None:
        guid = event["guid"]
        if guid not in self.running or guid in self._moving:
            return
        if max(event["totalBytes"], event["receivedBytes"]) > MAX_DOWNLOAD_BYTES:
            self._cancel(guid)
            ending: BrowserEvent = DownloadFailed(
                self.running[guid], f"was stopped: it is over {MAX_DOWNLOAD_BYTES >> 30} GiB"
            )
        elif event["state"] == "inProgress":
            return
        elif event["state"] == "canceled":
            ending = DownloadFailed(self.running[guid])
        else:
            self._moving[guid] = asyncio.create_task(self._move(guid, int(event["receivedBytes"])))
            self._process.finish_before_closing(self._moving[guid])
            return
        self._ended(guid, ending)

    def add(self, name: str, produce: Callable[[], Awaitable[bytes]]) -> asyncio.Future[BrowserEvent]:
        """Start a download whose contents webhand gets itself, such as a printed page. Gives the event that ends it."""
        guid = uuid4().hex
        self.running[guid] = name
        task = self._moving[guid] = asyncio.create_task(self._produce(guid, produce))
        self._process.finish_before_closing(task)
        return asyncio.shield(task)

    async def finish(self) -> None:
        """Wait until the downloads that Chromium has completed are in their folder."""
        if self._moving:
            await asyncio.wait(self._moving.values())

    async def _move(self, guid: str, size: int) -> None:
        """Move on a thread, since across file systems it is a slow copy. The download stays in `running` meanwhile."""
        staged, name = self._local_staging / guid, self.running[guid]
        try:
            if not staged.exists():
                async with self._hidden_tab() as tab:
                    await copy_remote_file(tab, self.staging / guid, staged, size)
            ending = await in_thread(lambda: self._save(staged, name))
        except (BrowserError, OSError) as error:
            ending = DownloadFailed(name, f"could not be copied from the browser's machine ({str(error).rstrip('.')})")
        del self._moving[guid]
        self._ended(guid, ending)

    async def _produce(self, guid: str, produce: Callable[[], Awaitable[bytes]]) -> BrowserEvent:
        staged, name = self._local_staging / guid, self.running[guid]

        def save(data: bytes) -> BrowserEvent:
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(data)
            return self._save(staged, name)

        try:
            data = await asyncio.wait_for(produce(), _PRODUCE_TIMEOUT)
            ending = await in_thread(lambda: save(data))
        except TimeoutError:
            ending = DownloadFailed(name, f"failed: it took over {_PRODUCE_TIMEOUT} seconds")
        except (BrowserError, OSError) as error:
            ending = DownloadFailed(name, f"failed: {str(error).rstrip('.')}")
        del self._moving[guid]
        self._ended(guid, ending)
        return ending

    def _ended(self, guid: str, event: BrowserEvent) -> None:
        del self.running[guid]
        self._report(event)

    def _save(self, staged: Path, suggested: str) -> BrowserEvent:
        folder = Path(self._folder or user_downloads_path() / "webhand").expanduser()
        try:
            size = staged.stat().st_size
            folder.mkdir(parents=True, exist_ok=True)
            path = next(path for name in numbered(safe_name(suggested)) if _claim(path := folder.resolve() / name))
            staged.chmod(0o600)
            shutil.move(staged, path)
        except OSError as error:
            return DownloadFailed(suggested, f"could not be saved in {folder}: {error.strerror}")
        return Downloaded(path, size)


def _claim(path: Path) -> bool:
    """Create an empty file at this path. Returns False if one exists already."""
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True
