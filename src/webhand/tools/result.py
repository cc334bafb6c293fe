"""What a tool gives back."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from webhand.browser.actions.outcome import Outcome
from webhand.view.long_tables import Shortening
from webhand.view.model import Report, View


@dataclass(frozen=True)
class Image:
    """A picture for the model to look at."""

    data: bytes = field(repr=False)
    media_type: str = "image/png"

    @property
    def base64(self) -> str:
        """The picture's bytes in base64, as providers take them."""
        return base64.b64encode(self.data).decode()


class ToolResult:
    """The outcome of a call. A tool returns one when plain content is not enough.

    Args:
        content: Text, anything pydantic can serialise, an `Image`, or a list that mixes those.
        error: Why the call failed. The model reads it, and the run goes on.
        memory: A fact that stays in the model's history however long the run gets.
        done: Ends the run, with `content` as its output.
        success: Whether a run that ends here succeeded. By default it did, unless there is an error.
        attachments: Files that the call produced.

    Attributes:
        message: What the tool said, and what else happened in the browser.
        data: The content as it was returned, for the program alone: neither cut nor masked.
        report: The outcome or view that the tool returned, until the toolbox has worded it for its reader.
        name: The tool that was called; set by the toolbox.
        approved: A person was asked, and allowed the call; set by the toolbox.
        validated: `data` is the run's output, and has passed its type already; set by `done`.
        tables: How long tables are shortened in the view that follows; set by `script`.
        denied: A person refused the call and ended the run; set by the toolbox.
    """

    def __init__(
        self,
        content: Any = None,
        *,
        error: str | None = None,
        memory: str | None = None,
        done: bool = False,
        success: bool | None = None,
        attachments: Iterable[str | PathLike[str]] = (),
    ) -> None:
        mixed = isinstance(content, list | tuple) and any(isinstance(item, Image) for item in content)
        items = list(content) if mixed else [content]
        self.name = ""
        self.approved = self.denied = self.validated = False
        self.tables: Shortening | None = None
        self.data: Any = content
        self.error = None if error is None else str(error)
        self.memory = memory
        self.done = done
        self.success = error is None and success is not False
        self.attachments = [Path(path) for path in attachments]
        self.images = [item for item in items if isinstance(item, Image)]
        # An outcome or a view is worded only when it is read, since a difference takes work.
        self.report = content if isinstance(content, Outcome | View) and error is None and not memory else None
        said = [
            _as_text(item)
            for item in items
            if item is not None and not isinstance(item, Image) and item is not self.report
        ]
        if memory and memory not in said:
            said.append(f"Remember: {memory}")
        self.message = self.report.summary if isinstance(self.report, Outcome) else "\n".join(said)
        self._view_text = None if self.report else ""

    @classmethod
    def of(cls, value: Any) -> "ToolResult":
        """What a tool returned, as a result that the toolbox is free to complete."""
        try:
            return value.copy() if isinstance(value, ToolResult) else cls(value)
        except PydanticSerializationError as error:  # the model must not think that it should try again
            result = cls(error=f"The tool ran, but what it returned has no JSON form. {error}")
            result.data = value
            return result

    @property
    def summary(self) -> str:
        """The error, if there is one, and the message."""
        return _lines("" if self.error is None else f"Error: {self.error}", self.message)

    @property
    def view_text(self) -> str:
        """What the page shows, or what has changed on it."""
        if self._view_text is None:
            said = self.report.summary if isinstance(self.report, Outcome) else ""
            self._view_text = str(self.report).removeprefix(said).lstrip("\n")
        return self._view_text

    @view_text.setter
    def view_text(self, text: str) -> None:
        self._view_text, self.report = text, None

    @property
    def text(self) -> str:
        """All that the model reads: `summary`, then `view_text`."""
        return _lines(self.summary, self.view_text)

    @property
    def ok(self) -> bool:
        """Whether the call had no error."""
        return self.error is None

    def copy(self) -> "ToolResult":
        """The toolbox completes a copy, since a tool may return the same result again."""
        twin = ToolResult()
        vars(twin).update(vars(self), attachments=list(self.attachments), images=list(self.images))
        return twin

    def reject(self, error: str) -> None:
        """Turn a result that would have ended the run into an error."""
        self.error, self.done, self.success = error, False, False

    def halt(self, error: str) -> None:
        """End the run on a person's refusal, even if the tool ignored that one of its steps was refused."""
        self.error = self.error or error
        self.done, self.success, self.denied = True, False, True

    def __repr__(self) -> str:
        return f"ToolResult(ok={self.ok}, text={self.text[:200]!r})"


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _as_text(value: Any) -> str:
    if isinstance(value, str | Report):
        return str(value)
    return to_json(value, bytes_mode="base64", inf_nan_mode="strings").decode()
