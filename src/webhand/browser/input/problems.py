"""The errors for what the injected scripts refuse to do, such as aiming at a covered element."""

from collections.abc import Iterator
from contextlib import contextmanager

from webhand.browser.core import injected
from webhand.browser.core.frame import PageProblemError
from webhand.errors import ActionError, StaleRefError
from webhand.view.text import clip

_PROBLEMS = {
    "hidden": "{} is not visible. Open or reveal what holds it first.",
    "disabled": "{} is disabled.",
    "inert": "{} is inert: the page has switched that part off.",
    "unreachable": "{} cannot be reached by the pointer: it is clipped, off screen, or ignores clicks.",
    "single": "{} takes exactly one option.",
}
_STALE = {
    "removed": "{} is stale: it has been removed from the page.",
    "stale": "{} is stale: it has been removed, or reused for another row.",
    "recycled": "{} is stale: the page has reused it for another row.",
}


def explain(problem: PageProblemError, subject: object) -> ActionError:
    """The error for a refusal. `subject` is the element or target that it is about."""
    facts, name = problem.facts, str(subject or "The target")
    if problem.kind in _STALE:
        return StaleRefError(_STALE[problem.kind].replace("{}", name) + " Nothing was done.")
    if problem.kind == "covered":
        cover, controls = injected.cover_in(problem)
        cover.name = clip(cover.name, 120)
        offer = f" Its controls: {', '.join(map(str, controls))}." if controls else ""
        return ActionError(f"{name} is covered by {cover}. Nothing was done.{offer}")
    if problem.kind == "outside":
        return ActionError(f"{name} is outside the viewport, which is {facts['width']}x{facts['height']}.")
    if problem.kind == "selector":
        return ActionError(
            f'{name} is not a ref (e12), a role and name (link "Next"), a point, a selector or an XPath.'
        )
    return ActionError(_PROBLEMS[problem.kind].replace("{}", name))


@contextmanager
def explained(subject: object) -> Iterator[None]:
    """Within the block, a `PageProblemError` is raised as the error that `explain` gives."""
    try:
        yield
    except PageProblemError as problem:
        raise explain(problem, subject) from None
