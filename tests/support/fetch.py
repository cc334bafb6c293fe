"""Third-party test material, installed on first use into the repository's git-ignored `.cache/`."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"


def pypi(requirement: str) -> Path:
    """The folder that holds a wheel (`name==version`), unpacked without its dependencies."""
    assert "==" in requirement, f"pin {requirement} as name==version"
    command = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--no-deps"]
    return _install("pypi", [requirement], [*command, "--target"])


def npm(*packages: str) -> Path:
    """A `node_modules` folder with these packages (`name@version`) and their dependencies."""
    assert all(re.search(r".@\d", package) for package in packages), f"pin {packages} as name@version"
    command = [shutil.which("npm") or "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    return _install("npm", sorted(packages), [*command, "--prefix"]) / "node_modules"


def _install(registry: str, packages: list[str], command: list[str]) -> Path:
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:10]
    folder = CACHE / registry / f"{re.sub(r'[^A-Za-z0-9.]+', '-', packages[0]).strip('-')}-{digest}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The folder appears whole or not at all, so parallel workers need no lock.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch, "staged")
        staged.mkdir()
        done = subprocess.run([*command, staged, *packages], capture_output=True, text=True)
        assert done.returncode == 0, f"could not install {packages}:\n{done.stderr}"
        try:
            staged.rename(folder)
        except OSError:
            if not folder.exists():
                raise
    return folder
