"""The task, the steps and the page as typed objects, which the embedded model reads instead of the messages."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from webhand.view.model import View

SETTING = "webhand_situation"
"""The key of the model settings under which a request carries its `Situation`."""


@dataclass(frozen=True)
class PastStep:
    """A call and what came of it. With no `tool`, it is a remark that the agent's loop made to the model.

    Attributes:
        summary: The result's text, without the page.
        pending: The action started work that was not over when it returned.
        view_after: The page after the call, if that is known.
        returned_view: The view that the tool returned, such as the matches of `find`.
    """

    tool: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    failed: bool = False
    pending: bool = False
    view_after: View | None = None
    returned_view: View | None = None


@dataclass(frozen=True, kw_only=True)
class Situation:
    """Where a run, or a call of `act`, stands at one request.

    Attributes:
        instructions: The user's own, without webhand's system prompt.
        placeholders: A line for each variable and secret that the model may write.
        earlier_tasks: The tasks that this run continues, each with its output, or None if it gave none.
        first_view: The page before the first step.
        view: The page now; or as it last was, while a dialog or a navigation hides it.
        dialog_open: A confirm, prompt or beforeunload dialog is waiting for an answer.
        can_go_back: More than one page has been shown.
        builtins: The names of the offered tools that are built in.
        mask: Hides secrets. It has been applied to all but the views.
    """

    task: str
    instructions: str = ""
    placeholders: str = ""
    earlier_tasks: Sequence[tuple[str, object]] = ()
    steps: Sequence[PastStep] = ()
    first_view: View | None = None
    view: View | None = None
    dialog_open: bool = False
    can_go_back: bool = False
    builtins: Collection[str] = ()
    mask: Callable[[str], str] = str
