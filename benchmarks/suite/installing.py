"""Installing third-party software on first use. Several relays may ask for the same thing at once."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CACHE = (Path(__file__).parents[2] / ".cache").resolve() / "suite"


def run(*command: str | Path, **options: Any) -> str:
    """A command's output. If it fails, the error quotes what it said."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return done.stdout


@contextmanager
def _locked(name: str) -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def built_once(name: str, recipe: str, build: Callable[[Path], object]) -> Path:
    """A folder in the cache that `build` has filled. It is built again when `recipe` changes."""
    folder = CACHE / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"
    complete = folder.with_suffix(".complete")
    with _locked(name):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            complete.touch()
    return folder


def debian(*packages: str) -> None:
    with _locked("apt"):
        listing = run("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n").splitlines()
        if missing := [package for package in packages if f"{package} installed" not in listing]:
            apt = [*["sudo"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive", "nice", "apt-get"]
            run(*apt, "update")
            run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def python_with(*requirements: str) -> Path:
    """The Python of an environment of its own that has these packages."""

    def build(folder: Path) -> None:
        uv = ["nice", sys.executable, "-m", "uv"]
        run(*uv, "venv", "--python", sys.executable, folder)
        run(*uv, "pip", "install", "--compile-bytecode", "--python", folder / "bin/python", *requirements)

    return built_once("python", " ".join(requirements), build) / "bin/python"
