"""The `webhand` command: argument parsing and printing only."""

import sys


def main() -> None:
    from webhand.cli.app import dispatch

    sys.exit(dispatch(sys.argv[1:]))
