"""File names that a page suggested, made safe to write on Linux, macOS and Windows."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

_MAX_BYTES = 200  # of the 255 that file systems allow; the rest is room for a number and a temporary suffix
_EXTENSION = re.compile(r"(?<=.)(\.tar)?\.[A-Za-z0-9]{1,12}$")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.I)
# Controls, direction overrides (which disguise an extension), lone surrogates, line and paragraph breaks.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def safe_name(suggested: str) -> str:
    """Turn a suggested name into one with no folders, no leading dot and no reserved characters."""
    name = re.split(r"[/\\]", suggested)[-1]
    name = "".join(char for char in name if unicodedata.category(char) not in _UNPRINTABLE)
    name = re.sub(r"\.+", ".", re.sub(r'[<>:"|?*]', "_", name))
    stem, extension = _split(name.strip(". "))
    stem = stem.encode()[: _MAX_BYTES - len(extension)].decode(errors="ignore").rstrip(".")
    name = (stem + extension).rstrip(". ") or "download"
    return safe_name(f"_{name}") if _DEVICE.match(name) else name


def numbered(name: str) -> Iterator[str]:
    """Names to try until one is free: `a.pdf`, `a (2).pdf`, `a (3).pdf`, and so on."""
    yield name
    stem, extension = _split(name)
    for number in count(2):
        yield f"{stem} ({number}){extension}"


def _split(name: str) -> tuple[str, str]:
    match = _EXTENSION.search(name)
    return (name[: match.start()], match[0]) if match else (name, "")
