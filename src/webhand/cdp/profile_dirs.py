"""The temporary and profile folders of a running Chromium, locked against other browsers."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from webhand.errors import BrowserError

PROFILE_IN_USE = "That profile is in use by another browser. Close that one, or share it through fork() or cdp_url."


@contextmanager
def scratch_folder(parent: str | Path | None = None) -> Iterator[Path]:
    """Create a temporary folder for one browser. First remove any that dead processes left behind."""
    if sys.platform != "win32":
        for old in Path(parent or tempfile.gettempdir()).glob("webhand-browser-*-*"):
            # The owner may be in another container, where process ids differ. Its lock then protects the folder.
            with suppress(OSError, ValueError):
                if not _is_running(int(old.name.split("-")[2])):
                    with _locked(old):
                        shutil.rmtree(old)
    if parent:
        Path(parent).mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"webhand-browser-{os.getpid()}-", dir=parent))
    try:
        with _locked(folder):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def profile_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Create and lock a persistent profile. The headless shell takes no lock, and two would corrupt the profile."""
    folder = Path(path).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BrowserError(f"profile must be a folder that can be written: {folder}: {error.strerror}.") from None
    try:
        with _locked(folder):
            yield folder
    except BlockingIOError:
        raise BrowserError(PROFILE_IN_USE) from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
