"""The table of commands, the exit statuses, and the few helpers that every command needs."""

import sys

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
    "install": "install:install",
    "doctor": "doctor:doctor",
    "browsers": "shell:browsers",
    "skill": "shell:skill",
}
"""The commands that run in this process, each as `module:function`. Any other goes to a background browser."""


def report_error(error: Exception, wrong_use: bool) -> int:
    """Print an error as one line on standard error, and return the exit status for it."""
    from webhand.cli.error_text import error_text

    print(f"webhand: {' '.join(printable(error_text(error)).split())}", file=sys.stderr)
    return WRONG_USE if wrong_use else FAILED


def options_of(words: list[str]) -> list[str]:
    """The words before `--`, after which none is an option."""
    return words[: words.index("--")] if "--" in words else words


def wants_help(words: list[str]) -> bool:
    """Whether `--help` or `-h` is among the options."""
    return bool({"--help", "-h"} & set(options_of(words)))
