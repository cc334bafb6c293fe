"""The source uses nothing that Windows or macOS lacks, as far as mypy can tell."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest


@cache
def errors(platform):
    """Reading the dependencies would take most of the time, so they are left out. That causes errors of its own,
    which are the same on every platform.
    """
    options = ["--no-site-packages", "--ignore-missing-imports", "--no-error-summary", f"--cache-dir={os.devnull}"]
    command = [sys.executable, "-m", "mypy", f"--platform={platform}", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode in (0, 1) and not done.stderr, done.stdout + done.stderr
    return set(done.stdout.splitlines())


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_mypy_finds_no_error_that_linux_does_not_have(platform):
    assert sorted(errors(platform) - errors("linux")) == []
