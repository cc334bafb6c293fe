"""The `webhand` command: argument parsing and printing only.

A command on an open browser goes no further than this module and the shell's client.
"""

import os
import sys

from webhand.errors import UsageError, WebhandError
from webhand.policy.terminal import printable

FAILED, WRONG_USE, INTERRUPTED = 1, 2, 130
DEFAULT_BROWSER = "default"

COMMANDS = {
    "run": "run:run",
    "demo": "demo:demo",
    "replay": "run:replay",
    "tools": "tools:tools",
    "batch": "batch:batch",
    "worker": "batch:worker",
    "mcp": "mcp:mcp",
    "report": "report:report",
    "login": "login:login",
    "install": "setup:install",
    "doctor": "setup:doctor",
    "browsers": "shell:browsers",
    "skill": "shell:skill",
}
"""Those that run in this process, each as `module:function`. Any other word is for a background browser."""

_SERVER = [sys.executable, "-P", "-u", "-m", "webhand.cli.background"]


def main() -> None:
    try:
        status = _run(sys.argv[1:])
        print(end="", flush=True)
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would complain too
        status = FAILED
    except KeyboardInterrupt:
        status = INTERRUPTED
    except WebhandError as error:
        status = complain(error, isinstance(error, UsageError))
    sys.exit(status)


def complain(error: Exception, wrong_use: bool) -> int:
    from webhand.cli.error_text import error_text

    print(f"webhand: {' '.join(printable(error_text(error)).split())}", file=sys.stderr)
    return WRONG_USE if wrong_use else FAILED


def options_of(words: list[str]) -> list[str]:
    """The words before `--`, after which none is an option."""
    return words[: words.index("--")] if "--" in words else words


def wants_help(words: list[str]) -> bool:
    return bool({"--help", "-h"} & set(options_of(words)))


def _run(arguments: list[str]) -> int:
    name, words = _without_name(arguments)
    named = words != arguments
    if not (named and words == ["tools"]) and (not words or words[0] in COMMANDS or words[0].startswith("-")):
        from webhand.cli.app import dispatch

        if named:
            raise UsageError("--name picks a background browser. It goes with a tool, call, close, or tools alone.")
        return dispatch(arguments)
    if sys.platform == "win32":
        raise UsageError(f"There is no command {words[0]!r} on Windows, which has no background browser. See --help.")
    from webhand.shell.client import forward

    status = forward(name, words, None if words[0] in ("close", "tools") or wants_help(words) else _SERVER)
    if status is None:
        from webhand.cli.shell import without_browser

        return without_browser(name, words)
    return status


def _without_name(words: list[str]) -> tuple[str, list[str]]:
    for index, word in enumerate(options_of(words)):
        if word.startswith("--name="):
            return word.partition("=")[2], words[:index] + words[index + 1 :]
        if word == "--name":
            return "".join(words[index + 1 : index + 2]), words[:index] + words[index + 2 :]
    return DEFAULT_BROWSER, words
