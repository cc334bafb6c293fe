"""Finding secrets in text, however a page or a library has spelled them.

A value becomes a pattern in which each character may be written in any of its encodings, so mixed and partial
encodings need no cases of their own. Patterns are slow to build and to run, so one is used only on text that
holds the value's letters and digits. All matching is done in lower case.
"""

import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from html.entities import html5
from typing import Any

_REF = r'\[e\d{1,7}\]|(?<=\w=")e\d{1,7}(?=")'
_WORD = r"[^\W\u0e00-\u0eff\u2e80-\U0010ffff]"  # not the scripts that are written without spaces
_WORD_START = rf"(?:(?<!{_WORD})|(?<=%[0-9a-f]{{2}})|(?<=\\[nrt])|(?<=\\x[0-9a-f]{{2}})|(?<=\\u[0-9a-f]{{4}}))"
# The escape characters of URLs, JSON and HTML, each of which may itself have been escaped again.
_PERCENT = "%(?:25){0,2}"
_BACKSLASH = r"\\\\{0,3}"
_AMPERSAND = "&(?:amp;)?"
_ENCODED_ASCII = re.compile(
    rf"(?:{_PERCENT}(?:u00)?|\\(?:x|u00|u000000)|{_AMPERSAND}#x0*)([3-7][0-9a-f]);?|{_AMPERSAND}#0*(\d{{2,3}});"
)
# A run of whitespace or backslashes is one part. A pattern per character would backtrack exponentially.
_PARTS = re.compile(r"\s+(?:\++\s+)*|\\+|.")
_CONTROLS = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r"}


def masked_values(value: Any, mask: Callable[[str], str]) -> Any:
    """Mask every key, string and number in a JSON value."""
    if isinstance(value, dict):
        return {mask(key): masked_values(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [masked_values(item, mask) for item in value]
    if value is None or isinstance(value, bool):
        return value
    masked = mask(str(value))  # a number can be a secret too
    return value if masked == str(value) else masked


class Masker:
    """Replaces values with their `%name%`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._needles: dict[str, _Needle] = {}
        # Placeholders and refs are never masked, even if a secret happens to be part of one.
        self._kept = re.compile(f"(?=(%(?:{'|'.join(map(re.escape, names))})%|{_REF}))")

    def add(self, name: str, value: str) -> None:
        """Mask this value from now on, and its base64 forms too."""
        raw = value.encode(errors="replace")
        encoded = {b64encode(raw).decode(), urlsafe_b64encode(raw).decode()}
        unpadded = {text.rstrip("=") for text in encoded if len(raw) >= 6}
        forms = [value.strip(), *sorted(encoded | unpadded)]
        # A new dict, because another thread may be masking with the old one.
        self._needles = {form: _Needle(name, form) for form in forms} | self._needles

    def mask(self, text: str) -> str:
        """Replace each value in the text with its `%name%`."""
        # A placeholder can end a word, and so expose a short secret beside it. Every round leaves less text
        # outside placeholders, so this ends.
        while spans := self.spans(text):
            pieces, position = [], 0
            for start, end, name in spans:
                pieces += [text[position:start], f"%{name}%"]
                position = end
            text = "".join(pieces) + text[position:]
        return text

    def spans(self, text: str) -> list[tuple[int, int, str]]:
        """The start, end and name of each value in the text, in order and without overlap."""
        spans, position = [], 0
        for start, end, name in sorted(self._find(text), key=lambda span: (span[0], -span[1])):
            if end > position:
                spans.append((max(start, position), end, name))
                position = end
        return spans

    def _find(self, text: str) -> list[tuple[int, int, str]]:
        if not self._needles:
            return []
        lower = _lower(text)
        decoded = _ENCODED_ASCII.sub(_decode, lower)
        hay = lower if decoded == lower else f"{lower} {decoded}"
        spans = [
            (*match.span(), needle.name)
            for needle in self._needles.values()
            if needle.longest in hay and all(run in hay for run in needle.runs)
            for match in needle.pattern.finditer(lower)
        ]
        if not spans:
            return []
        kept = bytearray(len(text))
        for match in self._kept.finditer(text):
            kept[match.start(1) : match.end(1)] = b"\1" * len(match[1])
        trimmed = ((kept.find(0, start, end), kept.rfind(0, start, end) + 1, name) for start, end, name in spans)
        return [span for span in trimmed if span[0] >= 0]


class _Needle:
    """One value to search for. `runs` are its ASCII letters and digits, for a quick test before `pattern`."""

    def __init__(self, name: str, value: str) -> None:
        self.name = name
        self._value = value
        runs = {run.lower() for run in re.findall("[A-Za-z0-9]+", value)}
        self.runs = sorted(runs, key=len, reverse=True)
        self.longest = self.runs[0] if runs else ""  # checking for this alone rules out nearly every text

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        value = self._value
        pattern = "".join(map(_part, _PARTS.findall(value)))
        if len(value) < 6 or (len(value) <= 8 and (value.isalpha() or value.isdigit())):
            # Match a short value only as a whole word. Masking it inside other words would let a reader guess it.
            start = _WORD_START if re.match(_WORD, value[0]) else ""
            end = f"(?!{_WORD})" if re.match(_WORD, value[-1]) else ""
            pattern = start + pattern + end
        return re.compile(pattern)


def _lower(text: str) -> str:
    """Lower case, character for character: `İ` would become two, and `Σ` depends on its neighbours."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()


def _decode(match: re.Match[str]) -> str:
    return chr(int(match[1], 16) if match[1] else int(match[2])).lower()


def _part(part: str) -> str:
    if part[0] == "\\":
        return rf"(?:%(?:25)?5c|\\u005c|\\x5c|&#0*92;|&#x0*5c;|&bsol;|\\|_){{{len(part)},{4 * len(part)}}}"
    return _gap(part) if part[0].isspace() else _char(part)


def _gap(whitespace: str) -> str:
    spellings = [spelling for char in sorted({*whitespace, *" +\r\n\xa0"}) for spelling in _escapes(char)]
    repeat = "*" if "\n" in whitespace else "+"  # a one-line field drops line breaks
    return rf"(?:\s|\+|{'|'.join(spellings)}){repeat}"


def _char(char: str) -> str:
    cases = sorted({char, char.lower(), char.upper(), char.title()})
    spellings = [spelling for case in cases if len(case) == 1 for spelling in _spellings(case)]
    spellings += ["".join(f"(?:{'|'.join(_spellings(c))})" for c in case) for case in cases if len(case) > 1]
    return f"(?:{'|'.join(dict.fromkeys(spellings))})"


def _spellings(char: str) -> list[str]:
    return [*_escapes(char), re.escape(_lower(char))]  # the longer first: `%25` before `%`


def _escapes(char: str) -> list[str]:
    code = ord(char)
    units = re.findall("....", char.encode("utf-16-be", "surrogatepass").hex())
    escapes = [
        "".join(f"{_PERCENT}{byte:02x}" for byte in char.encode(errors="surrogatepass")),
        "".join(f"{_BACKSLASH}u{unit}" for unit in units),
        f"{_AMPERSAND}#(?:0*{code}|x0*{code:x});",
    ]
    if char.isascii() and char.isalnum():
        return escapes
    escapes += [f"{_AMPERSAND}{entity}" for entity in _entities().get(char, ())]
    escapes += ["".join(f"%u{unit}" for unit in units), f"{_BACKSLASH}u{code:08x}"]
    if code < 256:
        escapes += [f"%{code:02x}", f"{_BACKSLASH}x{code:02x}"]
    if char in '<>:"|?*/~':  # `safe_name` turns these into "_" in the name of a download
        escapes.append("_")
    if char in "\"'/" or char in _CONTROLS:
        escapes.append(_BACKSLASH + re.escape(_CONTROLS.get(char, char)))
    return list(dict.fromkeys(escapes))


@cache
def _entities() -> dict[str, list[str]]:
    entities: dict[str, list[str]] = {}
    for name, char in html5.items():
        if name.endswith(";"):
            entities.setdefault(char, []).append(name.lower())
    return entities
