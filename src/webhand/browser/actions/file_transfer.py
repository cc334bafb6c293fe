"""Getting files to a page, wherever its browser runs.

CDP takes a file as a path, which the browser opens. A browser on another machine, in a container or in a snap may have
no such file, or a different one, and reports no error. So the path is tried first, and if that fails the contents
are sent.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from webhand.browser.core import injected
from webhand.browser.core.frame import Document, DocumentReplacedError
from webhand.browser.core.injected_types import ProbedFile
from webhand.errors import ActionError
from webhand.threads import in_thread

_CHUNK_BYTES = 2**20


async def set_input_files(document: Document, number: int, paths: Sequence[Path]) -> None:
    """Give the files to the file input of that number."""
    node = await injected.object_id(document, number)  # this also keeps an input that is in no document alive
    sent = await send_unless_readable(document, paths)
    with suppress(DocumentReplacedError):  # the page may submit its form as soon as it has the file
        await (injected.set_received_files(document, number) if sent else _set_paths(document, node, paths))


async def send_unless_readable(document: Document, paths: Sequence[Path]) -> bool:
    """Send the files' contents to the document, unless the browser can open them all. Returns True if it sent them."""
    probe = await injected.start_file_transfer(document)
    await _set_paths(document, await injected.object_id(document, probe), paths)
    files = list(zip(paths, await injected.probed_files(document), strict=True))
    try:
        if all(_is_same_file(path, seen) for path, seen in files):
            return False
        for path, seen in files:
            await _send_file(document, path, seen["type"])
    except OSError as error:
        raise ActionError(f"{error.filename} cannot be read: {error.strerror}. Nothing was uploaded.") from None
    return True


async def _set_paths(document: Document, node: str, paths: Sequence[Path]) -> None:
    await document.send("DOM.setFileInputFiles", {"objectId": node, "files": list(map(str, paths))})


def _is_same_file(path: Path, seen: ProbedFile) -> bool:
    ours = path.stat()
    return seen["readable"] and seen["size"] == ours.st_size and abs(seen["lastModified"] - ours.st_mtime * 1000) < 2


async def _send_file(document: Document, path: Path, media_type: str) -> None:
    with path.open("rb") as file:
        while chunk := await in_thread(lambda: file.read(_CHUNK_BYTES)):
            await injected.add_file_chunk(document, chunk)
    if not await injected.finish_file(document, path.name, media_type, path.stat().st_mtime):
        raise ActionError(f"The browser has no room for {path.name}. Nothing was uploaded.")
