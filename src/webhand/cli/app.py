"""The commands, and how their errors reach the terminal."""

import sys

from cyclopts import App, CycloptsError, Parameter

from webhand import __version__
from webhand.errors import UsageError, WebhandError
from webhand.policy.terminal import printable

FAILED, WRONG_USE, INTERRUPTED = 1, 2, 130

app = App(
    name="webhand",
    help="Let a language model work a real browser, and give it new abilities with plain functions.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)

# Each module is imported only when its command is used, or when all are listed.
for name, place in {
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
}.items():
    app.command(f"webhand.cli.{place}", name=name)


def dispatch(arguments: list[str]) -> int:
    """Run a command, which returns its exit status or None."""
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except (CycloptsError, WebhandError) as error:
        from webhand.models.client import SetupError

        print(f"webhand: {' '.join(printable(str(error)).split())}", file=sys.stderr)
        return WRONG_USE if isinstance(error, CycloptsError | UsageError | SetupError) else FAILED
