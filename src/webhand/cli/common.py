"""What the entry point and the commands share: exit statuses, the table of commands, and simple checks of arguments."""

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
    "install": "setup:install",
    "doctor": "setup:doctor",
    "browsers": "shell:browsers",
    "skill": "shell:skill",
}
"""Those that run in this process, each as `module:function`. Any other word is for a background browser."""


def complain(error: Exception, wrong_use: bool) -> int:
    from webhand.cli.error_text import error_text

    print(f"webhand: {' '.join(printable(error_text(error)).split())}", file=sys.stderr)
    return WRONG_USE if wrong_use else FAILED


def options_of(words: list[str]) -> list[str]:
    """The words before `--`, after which none is an option."""
    return words[: words.index("--")] if "--" in words else words


def wants_help(words: list[str]) -> bool:
    return bool({"--help", "-h"} & set(options_of(words)))
