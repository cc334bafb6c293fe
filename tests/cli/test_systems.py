"""What the command line does about its system: output encodings, Windows, and a browser that cannot start."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.providers import Provider

# The encoding of a pipe is then ASCII on Linux, and the code page on Windows.
LEGACY = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
AS_ON_WINDOWS = """
import sys, webhand.cli, webhand.cli.app, webhand.cli.shell
sys.platform, sys.modules["fcntl"] = "win32", None
webhand.cli.shell.browsers()
"""


def python(*arguments, env):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True)


@pytest.mark.parametrize(
    ("env", "printed"), [(LEGACY, "é → 日".encode()), ({"PYTHONIOENCODING": "cp1252"}, b"\xe9 \\u2192 \\u65e5")]
)
def test_a_redirected_result_is_never_lost_to_its_encoding(env, printed):
    with Provider("openai-chat", [("done", {"output": "é → 日", "success": True})]) as provider:
        done = python("-m", "webhand", "run", "Say it.", "--model", provider.model, env=provider.env | env)
    assert (done.returncode, done.stdout.strip()) == (0, printed), done.stderr


def test_on_windows_browsers_says_that_there_is_no_background_browser():
    assert b"UsageError: Windows has no background browser" in python("-c", AS_ON_WINDOWS, env={}).stderr


def test_install_ends_by_starting_the_browser():
    done = python("-m", "webhand", "install", env={})
    assert done.returncode == 0 and b" starts." in done.stderr and Path(done.stdout.decode().strip()).is_file()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_install_fails_if_the_browser_cannot_start(tmp_path):
    (browser := tmp_path / "chrome").write_text("#!/bin/sh\necho No usable sandbox >&2")
    browser.chmod(0o700)
    done = python("-m", "webhand", "install", env={"WEBHAND_BROWSER": str(browser)})
    assert (done.returncode, done.stdout) == (1, b"") and b"sandbox cannot start" in done.stderr
