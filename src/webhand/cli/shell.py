"""The shell commands that need no background browser: `webhand browsers`, `webhand skill`, and help."""

import sys
from importlib.resources import files
from pathlib import Path

from webhand.cli.common import wants_help
from webhand.errors import WebhandError
from webhand.policy.terminal import printable


def browsers(*, json: bool = False) -> None:
    """List the background browsers that are open.

    Args:
        json: Print one JSON object to a line.
    """
    from webhand.shell.client import forward
    from webhand.shell.folder import runtime_folder

    for path in sorted(Path(runtime_folder()).glob("*.sock")):
        forward(path.stem, ["browsers", *["--json"] * json])


def skill() -> None:
    """Print a guide to these commands, for a coding agent to load as SKILL.md."""
    print(files("webhand.shell").joinpath("SKILL.md").read_text(encoding="utf-8"), end="")


def without_browser(name: str, words: list[str]) -> int:
    """Answer `--help`, `tools` or `close` when no background browser is open. These never start one."""
    from webhand.builtins import BUILTINS
    from webhand.cli.shell_help import help_for
    from webhand.cli.shell_words import read_command, shared
    from webhand.shell.folder import runtime_folder
    from webhand.toolbox.loading import load_tools

    command = read_command(words)
    if wants_help(words):
        own = {tool.name: tool for file in shared(command.options).definition().tools for tool in load_tools(file)}
        print(printable(help_for(words, BUILTINS | own)))
    elif command.name == "tools":
        raise WebhandError(f"No background browser {name!r} is open. `webhand browsers` lists those that are.")
    else:
        Path(runtime_folder(), f"{name}.json").unlink(missing_ok=True)
        print(f"webhand: No background browser {name!r} is open.", file=sys.stderr)
        if command.json:
            print('{"ok": true, "closed": false}')
    return 0
