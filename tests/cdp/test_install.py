import json
import os
import platform
import stat
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile, ZipInfo

import pytest

from webhand.cdp import executable as find
from webhand.cdp import install
from webhand.cdp.executable import download_folder, find_browser
from webhand.cdp.install import install_browser
from webhand.errors import BrowserError

PROGRAM, FILE, LINK = stat.S_IFREG | 0o755, stat.S_IFREG | 0o644, stat.S_IFLNK | 0o777
CHROME = ("chrome-linux64/chrome", PROGRAM, "#!/bin/sh\necho full")
SHELL = ("chrome-headless-shell-linux64/chrome-headless-shell", PROGRAM, "#!/bin/sh\necho shell")


def write_zip(path, *entries):
    with ZipFile(path, "w") as archive:
        for name, mode, content in entries:
            entry = ZipInfo(name)
            entry.external_attr = mode << 16
            archive.writestr(entry, content)


def write_script(path, body=""):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def commands(tmp_path, monkeypatch):
    """The only folder on PATH, on a machine with no browser."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("WEBHAND_BROWSER", raising=False)
    monkeypatch.setattr(find, "_LINUX_PROGRAMS", ())
    return folder


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """The folder behind a loopback copy of the Chrome for Testing site, as seen from Ubuntu."""
    folder = tmp_path / "site"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        downloads = {
            name: [{"platform": each, "url": f"{url}/{name}-{each}.zip"} for each in ("mac-arm64", "linux64")]
            for name in ("chrome", "chromedriver", "chrome-headless-shell")
        }
        releases = {"channels": {"Stable": {"version": "156.0.1.2", "downloads": downloads}}}
        (folder / "releases.json").write_text(json.dumps(releases))
        write_zip(folder / "chrome-linux64.zip", CHROME)
        write_zip(folder / "chrome-headless-shell-linux64.zip", SHELL)
        monkeypatch.setattr(install, "RELEASES", f"{url}/releases.json")
        monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "ubuntu", "ID_LIKE": "debian"})
        monkeypatch.setattr(platform, "machine", lambda: "x86_64")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


@pytest.fixture
def apt_log(tmp_path, commands, monkeypatch):
    """What stand-ins for Debian's sudo and apt-get were asked to do."""
    log = tmp_path / "log"
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "debian"})
    (commands / "env").symlink_to("/usr/bin/env")
    write_script(commands / "sudo", f'echo sudo >>{log}; exec "$@"')
    write_script(
        commands / "apt-get",
        f'echo "$*" >>{log}; [ "$1" = install ] || exit 100; /bin/cp /bin/true {commands}/chromium',
    )
    return log


def test_does_nothing_when_there_is_a_browser(commands):
    browser, said = write_script(commands / "brave"), []
    assert install_browser(said.append) == browser
    assert said == []


def test_a_wrong_variable_is_reported_since_installing_would_not_help(monkeypatch):
    monkeypatch.setenv("WEBHAND_BROWSER", "missing")
    with pytest.raises(BrowserError, match="WEBHAND_BROWSER names"):
        install_browser(pytest.fail)


def test_a_shell_alone_is_not_enough(commands):
    write_script(commands / "chromium-headless-shell")
    install_browser(print)
    assert find_browser(headless=False) == download_folder() / CHROME[0]


@pytest.mark.parametrize(("user", "sudos"), [(0, 0), (1000, 2)])
def test_debian_gets_its_packages_even_if_the_update_fails(apt_log, commands, monkeypatch, user, sudos):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    said = []
    assert install_browser(said.append) == commands / "chromium"
    ran = apt_log.read_text().splitlines()
    assert ran.count("sudo") == sudos
    assert "update" in ran
    assert {"install", "chromium", "chromium-headless-shell"} <= set(ran[-1].split())
    assert said[-1].endswith(f"apt-get {ran[-1]}")


def test_without_root_or_sudo_the_error_gives_the_command(apt_log, commands, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    (commands / "sudo").unlink()
    with pytest.raises(BrowserError, match=r"As root, run: apt-get install .*chromium"):
        install_browser(pytest.fail)


def test_a_failed_apt_get_is_quoted(apt_log, commands):
    write_script(commands / "apt-get", "printf 'W: noise\\nE: No space left\\n' >&2; exit 100")
    with pytest.raises(BrowserError, match=r"\(E: No space left\)"):
        install_browser(print)


def test_a_download_runs_and_keeps_its_modes_and_links(site):
    write_zip(
        site / "chrome-linux64.zip",
        CHROME,
        ("chrome-linux64/Current", LINK, "156"),
        ("chrome-linux64/156/data", FILE, "pak"),
        ("chrome-linux64/helper", PROGRAM | stat.S_ISUID | 0o022, ""),
    )
    said = []
    assert subprocess.check_output([install_browser(said.append)]) == b"shell\n"
    assert subprocess.check_output([find_browser(headless=False)]) == b"full\n"
    assert "156.0.1.2" in said[0]
    folder = download_folder() / "chrome-linux64"
    assert (folder / "Current").is_symlink()
    assert (folder / "Current/data").stat().st_mode == FILE
    assert (folder / "helper").stat().st_mode == PROGRAM
    assert list(download_folder().parent.iterdir()) == [download_folder()]


def test_a_damaged_installation_is_replaced():
    install_browser(print)
    (download_folder() / CHROME[0]).unlink()
    install_browser(print)
    assert (download_folder() / CHROME[0]).exists()


def test_names_cannot_leave_the_folder(site, tmp_path):
    write_zip(site / "chrome-linux64.zip", CHROME, ("../../../a.out", FILE, ""), (f"{tmp_path}/b.out", FILE, ""))
    install_browser(print)
    assert [path.is_relative_to(download_folder()) for path in tmp_path.rglob("*.out")] == [True, True]


@pytest.mark.parametrize(
    "entries",
    [
        [("out", LINK, "../../..")],
        [("out", LINK, "../../.."), ("out/escaped", FILE, "")],
        [("here", LINK, "."), ("out", LINK, "here/..")],
    ],
)
def test_links_cannot_leave_the_folder(site, tmp_path, entries):
    write_zip(site / "chrome-linux64.zip", CHROME, *entries)
    with pytest.raises(BrowserError, match="Could not install"):
        install_browser(print)
    assert [path.name for path in (tmp_path / "data").rglob("*")] == ["webhand"]


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: os.truncate(path, 40)])
@pytest.mark.parametrize("name", ["releases.json", "chrome-headless-shell-linux64.zip"])
def test_a_failed_download_is_one_line_and_leaves_nothing(site, name, damage):
    damage(site / name)
    with pytest.raises(BrowserError, match=r"\A.*WEBHAND_BROWSER.*\Z"):
        install_browser(print)
    assert list(download_folder().parent.glob("*")) == []


def test_a_machine_with_no_build_is_named(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(BrowserError, match="no build for Linux on riscv64"):
        install_browser(print)
