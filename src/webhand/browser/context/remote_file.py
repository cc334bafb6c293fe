"""Copying a download from a browser whose disk this process cannot see, as on another machine."""

import asyncio
import base64
from functools import partial
from pathlib import Path, PurePath

from webhand.cdp.connection import Json, Session
from webhand.errors import BrowserError
from webhand.threads import in_thread

_CHUNK_BYTES = 2**20
_REPLY_TIMEOUT = 60  # seconds
_NEW_INPUT = "Object.assign(document.createElement('input'), {type: 'file'})"
_AS_BYTES = "function () { return new Blob([this.files[0]], {type: 'application/octet-stream'}) }"


async def copy_remote_file(tab: Session, source: PurePath, destination: Path, size: int) -> None:
    """CDP has no command that reads a file. So a file input in a blank tab opens it, and it is read as a blob.

    Raises:
        BrowserError: The copy is not the whole file, which has `size` bytes.
    """

    async def send(method: str, params: Json) -> Json:
        try:
            return await asyncio.wait_for(tab.send(method, params), _REPLY_TIMEOUT)
        except TimeoutError:
            raise BrowserError("The browser does not answer.") from None

    node = (await send("Runtime.evaluate", {"expression": _NEW_INPUT}))["result"]["objectId"]
    await send("DOM.setFileInputFiles", {"objectId": node, "files": [str(source)]})
    blob = (await send("Runtime.callFunctionOn", {"objectId": node, "functionDeclaration": _AS_BYTES}))["result"]
    handle = "blob:" + (await send("IO.resolveBlob", {"objectId": blob["objectId"]}))["uuid"]
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as file:
        while file.tell() < size:
            chunk = base64.b64decode((await send("IO.read", {"handle": handle, "size": _CHUNK_BYTES}))["data"])
            if not chunk:
                raise BrowserError(f"Only {file.tell():,} of its {size:,} bytes could be read.")
            await in_thread(partial(file.write, chunk))
