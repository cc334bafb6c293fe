"""The ways in which a script, or one of its calls, can end."""

from webhand.errors import WebhandError


class ScriptError(WebhandError):
    """A script could not start, or raised.

    Attributes:
        cause: What went wrong.
        line: Where, counted from 1, if that is known.
    """

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"Line {line}: {cause}" if line else cause)
        self.cause, self.line = cause, line


class StepError(Exception):
    """Raised for a call, it becomes an exception in the script, which the script may catch."""


class ScriptHalt(Exception):
    """Raised for a call, it ends the script, whatever the script catches. With a message, the script has failed."""
