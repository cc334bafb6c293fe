"""Browsers that are installed as a snap, as Ubuntu's Chromium is. A snap has a /tmp of its own."""

import re
from contextlib import suppress
from pathlib import Path


def is_snap(program: Path) -> bool:
    """Whether this is a snap's command, such as /snap/bin/chromium. Each is a link to the program `snap`."""
    return program.resolve().name == "snap"


def snap_name(program: Path) -> str | None:
    """The snap that a program runs, if any. Ubuntu's `chromium-browser` is a script that runs the snap `chromium`."""
    if is_snap(program):
        return program.name.partition(".")[0]
    with suppress(OSError), program.open("rb") as file:
        if found := re.match(rb"#!.*?/snap/bin/([\w-]+)", file.read(4096), re.DOTALL):
            return found[1].decode()
    return None


def snap_folder(program: Path) -> Path | None:
    """If the program is a snap, a folder that both it and other programs can use."""
    return Path.home() / "snap" / name / "common" if (name := snap_name(program)) else None
