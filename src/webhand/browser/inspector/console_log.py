"""The latest console messages, uncaught exceptions and browser warnings, from CDP's Runtime and Log events."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Literal

from webhand.cdp.connection import Json

Level = Literal["error", "warning", "info", "debug"]
LEVELS: tuple[Level, ...] = ("error", "warning", "info", "debug")

LONGEST_TEXT = 6000  # characters that are stored; 4,000 more than are shown, so that a cut cannot split a secret
_MOST_MESSAGES = 250  # of each level, so that a flood of logs cannot push out the errors
_LEVEL_OF: dict[str, Level] = {
    "error": "error",
    "assert": "error",
    "warning": "warning",
    "debug": "debug",
    "verbose": "debug",
}
_FORMAT_SPECIFIER = re.compile("%[sdifoOc%]")
_PREVIEW_LIMIT = 100  # Chromium cuts a longer value in an object's preview


@dataclass(frozen=True)
class ConsoleMessage:
    """One entry of the console.

    Attributes:
        text: The message. An exception's includes its stack.
        source: The address and line of the code that logged it, or "".
    """

    level: Level
    text: str
    source: str = ""


@dataclass(frozen=True, repr=False)
class ConsoleEntry:
    """A message, unmasked, and where it was logged.

    Attributes:
        order: Its place among all messages and failed requests.
        page: The address of its tab at the time, or "" for a worker that belongs to no tab.
        document: A number that changes when that tab loads another document.
        about_request: It only says that a request failed.
    """

    message: ConsoleMessage
    order: int
    page: str
    document: int
    about_request: bool


class ConsoleLog:
    """Keeps the latest entries of each level. `dropped` counts the others."""

    def __init__(self) -> None:
        self.dropped = 0
        self._by_level = {level: deque[ConsoleEntry](maxlen=_MOST_MESSAGES) for level in LEVELS}

    def add(self, entry: ConsoleEntry) -> None:
        entries = self._by_level[entry.message.level]
        self.dropped += len(entries) == entries.maxlen
        entries.append(entry)

    def entries(self, level: Level) -> list[ConsoleEntry]:
        """Those of this level or a more severe one, oldest first."""
        wanted = LEVELS[: LEVELS.index(level) + 1]
        return sorted((entry for one in wanted for entry in self._by_level[one]), key=lambda entry: entry.order)


def from_console_call(event: Json) -> ConsoleMessage:
    """Read `Runtime.consoleAPICalled`."""
    first, *rest = [_as_text(argument) for argument in event["args"]] or [""]

    def substitute(specifier: re.Match[str]) -> str:
        if specifier[0] == "%%" or not rest:
            return specifier[0]
        value = rest.pop(0)
        return "" if specifier[0] == "%c" else value  # %c takes a style

    # Text that is URL-encoded, such as "%c3%a9", is no format. Substituting in it could break up an encoded secret.
    if not re.search("%[0-9a-fA-F]{2}", first):
        first = _FORMAT_SPECIFIER.sub(substitute, first)
    text = "Assertion failed: " * (event["type"] == "assert") + " ".join([first, *rest])
    caller: Json = next(iter(event.get("stackTrace", {}).get("callFrames", ())), {})
    return _message(_LEVEL_OF.get(event["type"], "info"), text, caller)


def from_exception(event: Json) -> ConsoleMessage:
    """Read `Runtime.exceptionThrown`."""
    details = event["exceptionDetails"]
    text = details["text"]  # "Uncaught" or "Uncaught (in promise)", which some follow with the error's first line
    if "exception" in details:
        start = "Uncaught (in promise)" if "(in promise)" in text else "Uncaught"
        text = f"{start} {_as_text(details['exception'])}"
    return _message("error", text, details)


def from_log_entry(entry: Json) -> ConsoleMessage:
    """Read the entry of `Log.entryAdded`: what the browser itself says, such as that CORS blocked a request."""
    return _message(_LEVEL_OF.get(entry["level"], "info"), entry["text"], entry)


def _message(level: Level, text: str, place: Json) -> ConsoleMessage:
    url = place.get("url", "")
    line = f":{place['lineNumber'] + 1}" if url and "lineNumber" in place else ""
    return ConsoleMessage(level, text[:LONGEST_TEXT], (url + line)[:LONGEST_TEXT])


def _as_text(value: Json) -> str:
    """A `RemoteObject` as the console shows it. No code of the page's is run for it."""
    if "value" in value:
        plain = value["value"]
        return plain if isinstance(plain, str) else "null" if plain is None else str(plain).lower()
    preview = value.get("preview")
    if not preview or value.get("subtype") not in (None, "array"):
        return str(value.get("description", value["type"]))
    is_array = value.get("subtype") == "array"
    items = [_previewed(one) if is_array else f"{one['name']}: {_previewed(one)}" for one in preview["properties"]]
    listed = ", ".join(items + ["…"] * preview["overflow"])
    return f"[{listed}]" if is_array else f"{{{listed}}}"


def _previewed(item: Json) -> str:
    text = item.get("value") or ("" if item["type"] == "string" else item["type"])
    if len(text) >= _PREVIEW_LIMIT - 1 and "…" in text:  # the cut may have split a secret, which no mask would find
        return f"(a long {item.get('subtype', item['type'])})"
    return f'"{text}"' if item["type"] == "string" else text
