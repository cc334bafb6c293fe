"""Files that may hold a login or a secret."""

import os
import tempfile
from pathlib import Path


def write_private(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Write a file that only its owner can read, making its folder if need be. Text is written as UTF-8.

    The file is replaced in one step, so a crash leaves either the earlier version or this one.
    """
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".webhand-")  # mkstemp gives mode 0600.
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
