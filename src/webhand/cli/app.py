"""The commands that run in this process, and the list of all commands."""

from pkgutil import resolve_name

from cyclopts import App, CycloptsError, Group, Parameter

from webhand import __version__
from webhand.cli.common import COMMANDS, report_error
from webhand.errors import SetupError, UsageError, WebhandError

_MAIN = Group("Commands", sort_key=1)
_SHELL = Group("A browser that stays open between commands", sort_key=2)
_TOOLS = Group("Its tools (see webhand TOOL --help)", sort_key=3)


def dispatch(arguments: list[str]) -> int:
    """Run one of `COMMANDS`, or print the help, and return the exit status."""
    app = App(
        name="webhand",
        help="Let a language model work a real browser, and give it new abilities with plain functions.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        group_commands=_MAIN,
    )
    if arguments[:1] in ([], ["--help"], ["-h"]):
        _list_all(app)
    else:
        for name, place in COMMANDS.items():
            app.command(f"webhand.cli.{place}", name=name)  # imported only if it is used
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except (CycloptsError, WebhandError) as error:
        return report_error(error, isinstance(error, CycloptsError | UsageError | SetupError))


def _list_all(app: App) -> None:
    """Register every command and built-in tool, so that the main help lists them all."""
    from webhand.builtins import BUILTINS
    from webhand.cli.shell_help import SUMMARIES, summary

    for order, (name, place) in enumerate(COMMANDS.items()):
        group = _SHELL if place.startswith("shell:") else _MAIN
        app.command(resolve_name(f"webhand.cli.{place}"), name=name, group=group, sort_key=order)
    for name, text in SUMMARIES.items():
        app.command(App(name=name, help=text, group=_SHELL, sort_key=-1))
    for order, tool in enumerate(BUILTINS.values()):
        app.command(App(name=tool.name, help=summary(tool), group=_TOOLS, sort_key=order))
