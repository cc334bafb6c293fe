"""The `webhand` command: argument parsing and printing only.

A command for a background browser that is already open must start fast. So it imports only this module, `common`
and the shell's client, and all other imports are inside functions.
"""

import io
import os
import sys

from webhand.cli.common import COMMANDS, DEFAULT_BROWSER, FAILED, INTERRUPTED, options_of, report_error, wants_help
from webhand.errors import UsageError, WebhandError

_SERVER = [sys.executable, "-P", "-u", "-m", "webhand.cli.background"]


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    _configure_output()
    try:
        status = _run(sys.argv[1:])
        print(end="", flush=True)
    except BrokenPipeError:  # the reader closed the pipe, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # otherwise Python's flush at exit fails too
        status = FAILED
    except KeyboardInterrupt:
        status = INTERRUPTED
    except WebhandError as error:
        status = report_error(error, isinstance(error, UsageError))
    sys.exit(status)


def _configure_output() -> None:
    """Write UTF-8 to a file or pipe, where Windows would use a code page such as cp1252, and never fail on a character.

    A terminal keeps its own encoding, and PYTHONIOENCODING is obeyed.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            keep = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=stream.encoding if keep else "utf-8", errors="backslashreplace")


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
    """The value of `--name`, and the other words."""
    for index, word in enumerate(options_of(words)):
        if word.startswith("--name="):
            return word.partition("=")[2], words[:index] + words[index + 1 :]
        if word == "--name":
            return "".join(words[index + 1 : index + 2]), words[:index] + words[index + 2 :]
    return DEFAULT_BROWSER, words
