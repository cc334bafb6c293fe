"""Getting a browser: Debian's Chromium, or Chrome for Testing on any other system."""

import json
import os
import platform
import shlex
import shutil
import stat
import subprocess
import sys
import zlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from urllib.request import urlopen
from zipfile import BadZipFile, ZipFile

from webhand.cdp.executable import download_folder, find_browser, installed_browser
from webhand.errors import BrowserError

RELEASES = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json"

# The sandbox helper and the fonts are named because the install skips recommended packages, which are many.
_PACKAGES = ("chromium", "chromium-headless-shell", "chromium-sandbox", "fonts-liberation")
_PLATFORMS = {
    ("Linux", "x86_64"): "linux64",
    ("Linux", "aarch64"): "linux-arm64",
    ("Darwin", "arm64"): "mac-arm64",
    ("Darwin", "x86_64"): "mac-x64",
    ("Windows", "AMD64"): "win64",
    ("Windows", "ARM64"): "win64",
    ("Windows", "x86"): "win32",
}
_INSTEAD = "Install Chromium or Chrome yourself, or set WEBHAND_BROWSER to a browser's path."
_TIMEOUT = 60


def install_browser(report: Callable[[str], None]) -> Path:
    """Install a browser unless there is one, and return what `find_browser` then gives.

    A headless shell alone does not count, since it cannot show a window.

    Args:
        report: Gets one line before each command or download.
    """
    if not os.environ.get("WEBHAND_BROWSER") and not installed_browser(headless=False):
        if _is_debian():
            _install_packages(report)
        else:
            _install_download(report)
    return find_browser()


def _is_debian() -> bool:
    # Derivatives do not count: Ubuntu, for one, has no such packages.
    try:
        return platform.freedesktop_os_release()["ID"] == "debian"
    except OSError:
        return False


def _install_packages(report: Callable[[str], None]) -> None:
    if sys.platform == "win32":
        raise NotImplementedError  # for mypy: this is never called there
    install = ["apt-get", "install", "-y", "--no-install-recommends", *_PACKAGES]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not shutil.which("sudo"):
        raise BrowserError(f"Installing Chromium needs root, and there is no sudo. As root, run: {shlex.join(install)}")

    def run(command: list[str]) -> subprocess.CompletedProcess[str]:
        report(f"Running: {shlex.join(command)}")
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")

    # One broken third-party source fails the update, yet Debian's own packages still install.
    run([*sudo, "apt-get", "update"])
    done = run([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *install])
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise BrowserError(f"apt-get could not install Chromium ({cause}). {_INSTEAD}")


def _install_download(report: Callable[[str], None]) -> None:
    folder = download_folder()
    try:
        version, urls = _stable_release()
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Unpack next to the final folder, so that one atomic rename installs everything.
        with TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
            staged = Path(scratch, "new")
            for url in urls:
                report(f"Downloading Chrome for Testing {version}: {url}")
                with urlopen(url, timeout=_TIMEOUT) as response, TemporaryFile(dir=scratch) as file:
                    shutil.copyfileobj(response, file)
                    _unpack(ZipFile(file), staged)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            staged.rename(folder)
    except (OSError, HTTPException, BadZipFile, zlib.error) as error:
        raise BrowserError(f"Could not install Chrome for Testing ({error}). {_INSTEAD}") from error


def _stable_release() -> tuple[str, list[str]]:
    """The stable version, and the addresses of its browser and headless shell for this machine."""
    machine = platform.system(), platform.machine()
    with urlopen(RELEASES, timeout=_TIMEOUT) as response:
        try:
            stable = json.load(response)["channels"]["Stable"]
            version = stable["version"]
            builds = stable["downloads"]["chrome"] + stable["downloads"]["chrome-headless-shell"]
            urls = [build["url"] for build in builds if build["platform"] == _PLATFORMS.get(machine)]
        except (ValueError, KeyError, TypeError) as error:
            raise BrowserError(f"{RELEASES} did not answer with a list of releases. {_INSTEAD}") from error
    if not urls:
        raise BrowserError(f"Chrome for Testing has no build for {' on '.join(machine)}. {_INSTEAD}")
    return version, urls


def _unpack(archive: ZipFile, folder: Path) -> None:
    """Extract with the modes and symbolic links that `zipfile` drops and a macOS app needs."""
    links = set()
    for entry in archive.infolist():
        path = Path(archive.extract(entry, folder))  # which strips ".." and roots from the name
        mode = entry.external_attr >> 16
        if stat.S_ISLNK(mode):
            links.add(path)
        elif stat.S_ISREG(mode):
            path.chmod(mode & 0o755)
    # Links are made last, so that nothing is written through one, and checked once they all exist.
    for link in links:
        target = os.fsdecode(link.read_bytes())
        link.unlink()
        link.symlink_to(target)
    for link in links:
        if not Path(os.path.realpath(link)).is_relative_to(folder.resolve()):
            raise BadZipFile(f"its link {link.name!r} points outside the archive")
