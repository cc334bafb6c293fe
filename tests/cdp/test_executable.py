import subprocess

import pytest

from webhand.cdp import executable as find
from webhand.cdp.executable import download_folder, find_browser
from webhand.errors import BrowserError


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """The only folder on PATH, on a machine with no browser."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("WEBHAND_BROWSER", raising=False)
    monkeypatch.setattr(find, "_LINUX_PROGRAMS", ())
    return tmp_path / "bin"


@pytest.mark.parametrize("headless", [True, False])
def test_finds_a_real_browser(headless):
    version = subprocess.check_output([find_browser(headless=headless), "--version"], text=True)
    assert any(name in version for name in ("Chrom", "Edge", "Brave"))


def test_the_argument_beats_the_variable_which_beats_path(bare, monkeypatch):
    on_path, by_variable, by_argument = (program(bare / name) for name in ("chromium", "a", "b"))
    assert find_browser() == on_path
    monkeypatch.setenv("WEBHAND_BROWSER", "a")
    assert find_browser() == by_variable
    assert find_browser(by_argument) == by_argument


def test_relative_and_home_paths_become_absolute(bare, tmp_path, monkeypatch):
    mine = program(tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    assert find_browser("./mine") == find_browser("~/mine") == mine


def test_the_shell_is_preferred_only_when_headless(bare):
    full, shell = program(bare / "chromium"), program(bare / "chromium-headless-shell")
    assert find_browser() == shell
    assert find_browser(headless=False) == full
    full.unlink()
    with pytest.raises(BrowserError, match="with a window"):
        find_browser(headless=False)


def test_no_browser_is_one_line_that_names_the_fix(bare):
    with pytest.raises(BrowserError, match=r"\A.*`webhand install`.*\Z"):
        find_browser()


@pytest.mark.parametrize("make", [lambda path: None, lambda path: path.mkdir(), lambda path: path.touch(0o644)])
def test_no_other_browser_stands_in_for_a_wrong_name(bare, monkeypatch, make):
    program(bare / "chromium")
    make(bare / "wrong")
    with pytest.raises(BrowserError, match=r"executable names .*wrong.*webhand install"):
        find_browser(bare / "wrong")
    monkeypatch.setenv("WEBHAND_BROWSER", str(bare / "wrong"))
    with pytest.raises(BrowserError, match=r"WEBHAND_BROWSER names .*wrong"):
        find_browser()


@pytest.mark.parametrize(
    "path",
    [
        "chrome-linux64/chrome",
        "chrome-win64/chrome.exe",
        "chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    ],
)
def test_finds_what_was_downloaded(bare, path):
    downloaded = program(download_folder() / path)
    assert find_browser(headless=False) == downloaded


@pytest.mark.parametrize(
    ("system", "path"),
    [
        ("darwin", "Applications/Brave Browser.app/Contents/MacOS/Brave Browser"),
        ("win32", "Microsoft/Edge/Application/msedge.exe"),
    ],
)
def test_knows_the_usual_places_of_other_systems(bare, tmp_path, monkeypatch, system, path):
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    usual = find._usual_places
    monkeypatch.setattr(find, "_usual_places", lambda _: usual(system))
    expected = program(tmp_path / path)
    assert find_browser() == expected


def test_a_snap_comes_last_and_the_script_that_runs_it_does_not_count(bare, tmp_path):
    program(bare / "chromium-browser").write_text("#!/bin/sh\n[ -x /snap/bin/chromium ] || exit 1\n")
    with pytest.raises(BrowserError, match="webhand install"):
        find_browser()
    (bare / "chromium").symlink_to(program(tmp_path / "snap"))
    assert find_browser() == bare / "chromium"
    chrome = program(bare / "google-chrome")
    assert find_browser() == chrome
