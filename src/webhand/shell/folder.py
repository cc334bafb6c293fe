"""The private folder in which background browsers keep their files.

NAME.sock is a browser's socket, NAME.log its output, and NAME.json a record that only `close` removes.
"""

# Importing pathlib would slow every command down.
# ruff: noqa: PTH100, PTH103, PTH118

import os
import stat
import sys

from webhand.errors import UsageError


def runtime_folder() -> str:
    """The folder's path. It is created if it is missing, and must be accessible to its owner alone."""
    if sys.platform == "win32":
        raise UsageError("Windows has no background browser. Use `webhand mcp`, or run webhand in WSL.")
    if base := os.environ.get("XDG_RUNTIME_DIR"):
        folder = os.path.abspath(os.path.join(base, "webhand"))
    else:
        folder = os.path.abspath(os.path.join(os.environ.get("TMPDIR") or "/tmp", f"webhand-{os.getuid()}"))
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        facts = os.lstat(folder)
    except OSError as error:
        raise UsageError(
            f"{folder} cannot be made: {error.strerror}. Set XDG_RUNTIME_DIR to a folder of yours."
        ) from None
    if not stat.S_ISDIR(facts.st_mode) or facts.st_uid != os.getuid() or facts.st_mode & 0o077:
        raise UsageError(f"{folder} is not a folder that is yours alone. Remove it, or set XDG_RUNTIME_DIR.")
    return folder
