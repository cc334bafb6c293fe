"""What the planner works out from a `Situation`: the page as the model knows it, and the effect of each step."""

from dataclasses import dataclass, replace

from webhand.models.local.page import KnownPage
from webhand.models.situation import PastStep, Situation
from webhand.view.model import View


@dataclass(frozen=True)
class StepEffect(PastStep):
    """A step, and how it relates to the page.

    Attributes:
        header: That of the page on which the call was made.
        target_index: The position of its target among that page's elements. Unlike a ref, this survives a reload.
        changed: The page's content was different afterwards.
    """

    header: str = ""
    target_index: int | None = None
    changed: bool = False


class RunState:
    """Goes through a situation's steps, in order.

    Attributes:
        steps: Each with its effect, and with any new notes of the view added to its summary.
        page: The page now.
    """

    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.page = KnownPage(situation.first_view)
        self.steps = [self._apply(step) for step in situation.steps]
        if situation.view:
            self.page = self.page.with_view(situation.view)

    def _apply(self, step: PastStep) -> StepEffect:
        before, notes = self.page, []
        if step.view_after:
            self.page = self.page.with_view(step.view_after)
            notes += [note for note in _notes(step.view_after) if not (before.view and note in before.view.notes)]
        if step.returned_view:
            self.page = self.page.with_found(step.returned_view.lines)
            notes += _notes(step.returned_view)
        target = step.args.get("target")
        step = replace(step, summary="\n".join(filter(None, [*step.summary.splitlines(), *notes])))
        return StepEffect(
            **vars(step),
            header=before.header,
            target_index=before.refs.index(target) if target in before.refs else None,
            changed=before.content != self.page.content,
        )


def _notes(view: View) -> list[str]:
    """Without those that offer a cursor, which the embedded model cannot use."""
    cursors = [cursor for cursor in (view.cursor, view.above) if cursor]
    return [note for note in view.notes if not any(cursor in note for cursor in cursors)]
