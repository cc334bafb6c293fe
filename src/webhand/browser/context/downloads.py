"""Downloads: gathered under Chromium's own names, then moved to safe ones that overwrite nothing."""

import asyncio
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_downloads_path

from webhand.browser.events import BrowserEvent, Downloaded, DownloadFailed
from webhand.cdp.connection import Json
from webhand.policy.files import numbered, safe_name
from webhand.threads import in_thread

if TYPE_CHECKING:
    from webhand.browser.context.context import BrowserContext

LARGEST = 10 * 2**30  # bytes


class Downloads:
    def __init__(self, context: "BrowserContext") -> None:
        self.context = context
        self.begun = 0
        self.running: dict[str, str] = {}  # Chromium's name to the suggested one
        self._moving: set[str] = set()

    def began(self, event: Json) -> None:
        tab = next((tab for tab in self.context.tabs if event["frameId"] in tab.frames), None)
        if tab is None and event["frameId"] not in self.context.closed:
            return
        self.running[event["guid"]] = event["suggestedFilename"]
        self.begun += 1
        if tab:
            tab.frames[event["frameId"]].navigation.on_download()
        self.context.arrived(f"download {event['frameId']}")

    def progressed(self, event: Json) -> None:
        guid = event["guid"]
        if guid not in self.running or guid in self._moving:
            return
        if max(event["totalBytes"], event["receivedBytes"]) > LARGEST:
            self.context.root.send("Browser.cancelDownload", {"guid": guid, **self.context.scope})
            ending: BrowserEvent = DownloadFailed(self.running[guid], f"was stopped: it is over {LARGEST >> 30} GiB")
        elif event["state"] == "inProgress":
            return
        elif event["state"] == "canceled":
            ending = DownloadFailed(self.running[guid])
        else:
            self._moving.add(guid)
            self.context.process.finish_before_closing(asyncio.create_task(self._move(guid)))
            return
        self._ended(guid, ending)

    async def _move(self, guid: str) -> None:
        """A move to another file system is a copy, which can take minutes. The download counts as running till then."""
        ending = await in_thread(lambda: self._keep(self.context.staging / guid, self.running[guid]))
        self._moving.remove(guid)
        self._ended(guid, ending)

    def _ended(self, guid: str, event: BrowserEvent) -> None:
        del self.running[guid]
        self.context.events.emit(event)
        self.context.waiter.wake()

    def _keep(self, staged: Path, suggested: str) -> BrowserEvent:
        folder = Path(self.context.settings.given.get("downloads") or user_downloads_path() / "webhand").expanduser()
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
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True
