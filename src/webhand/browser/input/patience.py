"""Patient mode, for callers that do not look at the page between two actions, such as scripts."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

TARGET_TIMEOUT = 10.0  # seconds for a target to appear, and again for it to become usable

_patient: ContextVar[bool] = ContextVar("patient", default=False)


@contextmanager
def patient_actions() -> Iterator[None]:
    """Within the block, an action waits for its target to appear and to become usable.

    It applies to the current task, and to tasks that are started within the block.
    """
    token = _patient.set(True)
    try:
        yield
    finally:
        _patient.reset(token)


def is_patient() -> bool:
    return _patient.get()
