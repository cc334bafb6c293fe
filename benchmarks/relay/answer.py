"""Answer a relay's requests as the model.

    relay show       print the request that is waiting (add --json for the whole request as JSON)
    relay page N     print page N of a long request
    relay reply      send the reply that is on standard input, then print the next request

In a reply, each tool call starts on a line of its own, with ">>>". Any text before the first call is the reply's text.

    >>> some_tool {"argument": "value"}
    >>> other_tool {"argument": 1} code:
    If a call's line ends with an argument's name and a colon, the lines below it
    are that argument's value, as they are, up to the next call.

A reply may also be JSON: {"text": "...", "calls": [{"name": "some_tool", "arguments": {}}]}
"""

# Each relay copies this file into its folder, so it imports only the standard library.
import fcntl
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

PAGE = 27_000  # characters; a model's shell tool cuts its output at 30,000
PATIENCE = 540  # seconds; such a tool waits for 600


def parse_reply(source: str) -> dict[str, Any]:
    """A reply in either form, as `{"text", "calls"}`. Raises ValueError, so that a slip in the form costs no turn."""
    if source.lstrip().startswith("{"):
        reply = json.loads(source, strict=False)
        text, calls = reply.get("text", ""), reply.get("calls", [])
        if reply.keys() - {"text", "calls"} or not isinstance(text, str) or not isinstance(calls, list):
            raise ValueError('a JSON reply has only "text", a string, and "calls", a list')
    else:
        text, *chunks = re.split(r"(?m)^>>> *", source)
        calls = [_parse_call(chunk) for chunk in chunks]
    for call in calls:
        if not (
            isinstance(call, dict)
            and call.keys() <= {"name", "arguments"}
            and isinstance(call.get("name"), str)
            and isinstance(call.setdefault("arguments", {}), dict)
        ):
            raise ValueError('each call has only "name", a string, and "arguments", an object')
    if not (text.strip() or calls):
        raise ValueError("it is empty")
    return {"text": text.strip(), "calls": calls}


def _parse_call(chunk: str) -> dict[str, Any]:
    if not (name := re.match(r"([\w-]+)\s*", chunk)):
        raise ValueError("a tool's name must follow >>>")
    arguments, rest = {}, chunk[name.end() :]
    if rest.startswith("{"):
        try:
            arguments, end = json.JSONDecoder(strict=False).raw_decode(rest)
        except ValueError as error:
            raise ValueError(f"the arguments of {name[1]} are not JSON: {error}") from None
        rest = rest[end:]
    if block := re.match(r"\s*(\w+): *\n", rest):
        arguments[block[1]] = rest[block.end() :].rstrip("\n")
    elif rest.strip():
        raise ValueError(f"after {name[1]} and its JSON arguments comes unexpected text: {rest.strip()[:60]!r}")
    return {"name": name[1], "arguments": arguments}


def pages(text: str) -> list[str]:
    """The text in pieces of at most `PAGE` characters, cut at a line's end where there is one nearby."""
    pieces = []
    while len(text) > PAGE:
        cut = text.rfind("\n", PAGE - 2000, PAGE) + 1 or PAGE
        pieces.append(text[:cut])
        text = text[cut:]
    return [*pieces, text]


def write_whole(path: Path, text: str) -> None:
    """Write a file so that the other side never reads half of it."""
    draft = path.with_name("." + path.name)
    draft.write_text(text, encoding="utf-8", errors="replace")
    draft.rename(path)


def is_running(folder: Path) -> bool:
    """A relay holds a lock on this file for as long as it runs."""
    try:
        with (folder / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def waiting_request(folder: Path) -> Path | None:
    latest = max(folder.glob("*.request.txt"), default=None)
    return latest if latest and not _reply_to(latest).exists() else None


def _reply_to(request: Path) -> Path:
    return request.with_name(request.name.replace("request.txt", "reply.json"))


def _show(folder: Path, page: int = 1, as_json: bool = False) -> None:
    deadline = time.monotonic() + PATIENCE
    while (running := is_running(folder)) and not waiting_request(folder):
        if time.monotonic() > deadline:
            sys.exit(f"The tools are still working. To wait longer, run: {folder}/relay show")
        time.sleep(0.05)
    if not (running and (request := waiting_request(folder))):
        if not (folder / "finished").exists():
            sys.exit("The relay stopped before its last task ended.")
        return print("null" if as_json else "=== END: there are no more requests ===")
    if as_json:
        return print(request.with_suffix(".json").read_text(encoding="utf-8"))
    pieces = pages(request.read_text(encoding="utf-8"))
    if not 1 <= page <= len(pieces):
        sys.exit(f"This request has pages 1 to {len(pieces)}.")
    print(pieces[page - 1])
    if page < len(pieces):
        print(f"=== Page {page} of {len(pieces)}. Before you reply, read on: {folder}/relay page {page + 1} ===")
    else:
        print("=== Your reply is awaited ===")


def _send(folder: Path, source: str) -> None:
    if not (is_running(folder) and (request := waiting_request(folder))):
        sys.exit(f"Not sent: no request is waiting. Run: {folder}/relay show")
    try:
        write_whole(_reply_to(request), json.dumps(parse_reply(source)))
    except ValueError as error:
        sys.exit(f"Not sent, and no turn was used: {error}.")


def main() -> None:
    folder = Path(__file__).resolve().parent
    match sys.argv[1:]:
        case ["show" | "reply" as command, *flags] if flags in ([], ["--json"]):
            if command == "reply":
                _send(folder, sys.stdin.read())
            _show(folder, as_json=bool(flags))
        case ["page", number] if number.isdecimal():
            _show(folder, int(number))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
