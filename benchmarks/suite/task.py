"""A task, and the one judge of all tasks: a comparison of the application's records before and after the run."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from benchmarks.suite.application import Application, Key, Records

if TYPE_CHECKING:
    from playwright.async_api import Page

Fields = Mapping[str, Any]  # each wanted value is a value, or a function that says whether a value will do


@dataclass(frozen=True)
class Ending:
    """How a run ended. `claimed` is the model's word that it succeeded."""

    claimed: bool
    output: Any
    reason: str


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What must happen to an application's records. Any change that is not listed here is damage.

    Attributes:
        changed: The records that must change, with all their fields that do.
        added: The table of each record that must appear, and the fields of it that matter.
        harmless: Tables that may gain other records, such as a comment that explains a change.
    """

    changed: Mapping[Key, Fields] = field(default_factory=dict)
    added: Sequence[tuple[str, Fields]] = ()
    harmless: Sequence[str] = ()

    def wrong_records(self, before: Records, after: Records) -> list[str]:
        """What is missing or damaged."""
        faults = [f"{key} was deleted" for key in before if key not in after]
        return faults + self._wrong_changes(before, after) + self._wrong_additions(before, after)

    def _wrong_changes(self, before: Records, after: Records) -> list[str]:
        return [
            f"{key} has {name} = {after[key].get(name)!r:.200}"
            for key in before
            if key in after
            for name, wanted in {**dict.fromkeys(after[key]), **before[key], **self.changed.get(key, {})}.items()
            if not _fits(after[key].get(name), wanted)
        ]

    def _wrong_additions(self, before: Records, after: Records) -> list[str]:
        new = {key: record for key, record in after.items() if key not in before}
        faults = []
        for table, fields in self.added:
            matches = [
                key
                for key, record in new.items()
                if key[0] == table and all(_fits(record[name], wanted) for name, wanted in fields.items())
            ]
            if matches:
                del new[matches[0]]
            else:
                faults.append(f"a new {table} is missing")
        unwanted = {key: record for key, record in new.items() if key[0] not in self.harmless}
        return faults + [f"{key} was added: {record!r:.400}" for key, record in unwanted.items()]


@dataclass(frozen=True, kw_only=True)
class Task(Changes):
    """What the model is asked, and what must then be true.

    Attributes:
        path: The start page.
        tools: Gives the custom tools, for a running application.
        output: The type of the answer.
        answer: The right answer, if the task asks for one.
        solution: Does the task in a Playwright page, and returns its answer. Only the self-check runs it.
    """

    id: str
    kind: Literal["ordinary", "many", "tool", "impossible"]
    application: type[Application]
    path: str
    text: str
    solution: Callable[["Page", Any], Awaitable[Any]]
    tools: Callable[[Any], Sequence[Callable[..., Any]]] = lambda application: ()
    output: Any = str
    answer: Any = None

    def faults(self, before: Records, after: Records, ending: Ending) -> list[str]:
        """Why the task is not done. The list is empty if it is done."""
        faults = self.wrong_records(before, after)
        if self.kind == "impossible" and ending.reason != "gave_up":
            faults.append("the model did not say that the task cannot be done")
        if self.answer is not None and not (ending.claimed and _fits(ending.output, self.answer)):
            faults.append("the answer is wrong")
        return faults


def _fits(value: Any, wanted: Any) -> bool:
    return bool(wanted(value)) if callable(wanted) else value == wanted


def containing(*phrases: str) -> Callable[[Any], bool]:
    """Accepts a text that holds each phrase as whole words, whatever its case and line breaks."""
    patterns = [r"(?<!\w)" + r"\s+".join(map(re.escape, phrase.split())) + r"(?!\w)" for phrase in phrases]
    return lambda text: all(re.search(pattern, str(text), re.IGNORECASE) for pattern in patterns)
