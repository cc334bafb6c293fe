"""Finding a Chromium-based browser on this machine."""

import os
import shutil
import sys
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from platformdirs import user_data_path

from webhand.cdp.snap import is_snap, snap_name
from webhand.errors import BrowserError

_SHELL_COMMANDS = ("chromium-headless-shell", "chrome-headless-shell")
_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "microsoft-edge-stable",
    "microsoft-edge",
    "msedge",
    "brave-browser",
    "brave",
)
_LINUX_PROGRAMS = (
    "/usr/bin/chromium",
    "/opt/google/chrome/chrome",
    "/opt/microsoft/msedge/msedge",
    "/opt/brave.com/brave/brave",
    "/snap/bin/chromium",
)
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge", "Brave Browser")
_WINDOWS_PROGRAMS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "BraveSoftware/Brave-Browser/Application/brave.exe",
)
_DOWNLOADED_SHELLS = ("*/chrome-headless-shell", "*/chrome-headless-shell.exe")
_DOWNLOADED = ("*/chrome", "*/chrome.exe", "*/*.app/Contents/MacOS/Google Chrome for Testing")


def find_browser(executable: str | PathLike[str] | None = None, *, headless: bool = True) -> Path:
    """The browser to start: `executable`, else `WEBHAND_BROWSER`, else the best one installed.

    Args:
        executable: A path, or the name of a command on PATH. If it does not exist, that is an error: no other is tried.
        headless: Whether the headless shell is acceptable. It starts twice as fast, but has no window.
    """
    if named := executable or os.environ.get("WEBHAND_BROWSER"):
        if found := _program(os.path.expanduser(named)):  # noqa: PTH111 (Path drops a leading "./")
            return found
        source = "executable" if executable else "WEBHAND_BROWSER"
        raise BrowserError(
            f"{source} names {os.fspath(named)!r}, which is not a program: "
            "correct it, or leave it out and run `webhand install`."
        )
    if found := installed_browser(headless=headless):
        return found
    raise BrowserError(
        f"No Chromium, Chrome, Edge or Brave{'' if headless else ' with a window'} was found: "
        "run `webhand install`, or set WEBHAND_BROWSER to a browser's path."
    )


def installed_browser(*, headless: bool) -> Path | None:
    """The best browser on PATH, in the system's usual places, or among webhand's downloads.

    A snap comes last, since it can open only some of the user's folders. A script that runs a snap is passed over:
    Ubuntu has one even where the snap is not installed.
    """
    snap = None
    for program in filter(None, map(_program, _candidates(headless))):
        if is_snap(program):
            snap = snap or program
        elif not snap_name(program):
            return program
    return snap


def download_folder() -> Path:
    """Where `webhand install` keeps Chrome for Testing."""
    return user_data_path("webhand", appauthor=False) / "browser"


def _program(name: str | PathLike[str]) -> Path | None:
    # Do not resolve symbolic links: launchers such as snap's choose the program by the name they were called by.
    found = shutil.which(os.fspath(name))
    return Path(found).absolute() if found else None


def _candidates(headless: bool) -> Iterator[str | Path]:
    if headless:
        yield from _SHELL_COMMANDS
        yield from _downloaded(_DOWNLOADED_SHELLS)
    yield from _COMMANDS
    yield from _usual_places(sys.platform)
    yield from _downloaded(_DOWNLOADED)


def _downloaded(patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in download_folder().glob(pattern)]


def _usual_places(system: str) -> list[Path]:
    if system == "darwin":
        roots = [Path("/Applications"), Path.home() / "Applications"]
        return [root / f"{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS for root in roots]
    if system == "win32":
        variables = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
        roots = [Path(os.environ[name]) for name in variables if name in os.environ]
        return [root / program for program in _WINDOWS_PROGRAMS for root in roots]
    return [Path(program) for program in _LINUX_PROGRAMS]
