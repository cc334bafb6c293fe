"""Patient mode, for callers that do not look at the page between two actions, such as scripts."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

TARGET_TIMEOUT = 10.0  # seconds for a target to appear, and again for it to become usable
LONGEST_EXTRA_WAIT = 65.0  # seconds that all the waits below can add to one action

_patient: ContextVar[bool] = ContextVar("patient", default=False)


@contextmanager
def patient_actions() -> Iterator[None]:
    """Within the block, actions wait longer, both before and after their input.

    - A name or selector that matches nothing gets 10 s to match. A disabled, hidden or covered target gets 10 s too.
    - The action's work is waited for until it ends: up to 30 s while a write is unanswered, and otherwise 15 s.
      A write that is still unanswered is then reported as a `RequestEnded` event with no status.
    - A GET that has once outlasted that wait counts as a long poll, and later gets only the usual 3 s.
    - The action's timers of up to 2 s are waited for even if the page has changed, except those that seem only to
      hide something, such as a toast.

    It applies to the current task, and to tasks that are started within the block.
    """
    token = _patient.set(True)
    try:
        yield
    finally:
        _patient.reset(token)


def is_patient() -> bool:
    return _patient.get()
