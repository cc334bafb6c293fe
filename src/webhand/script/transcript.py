"""What a script did and printed, in order, abridged for a model."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from webhand.view.text import clip, escape_markers, fence

STEPS_AT_EACH_END = 6  # of a long run of steps
LONGEST_STEP = 300  # characters
LONGEST_OUTPUT = 12_000  # characters of printed text that are shown
_KEPT_OUTPUT = 2_000_000  # characters; what is printed past this is only counted


@dataclass
class _Entry:
    """A step, or with no `tool`, printed text."""

    tool: str
    text: str
    failed: bool = False


class Transcript:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._printed = 0

    @property
    def has_output(self) -> bool:
        return bool(self._printed)

    def add_step(self, tool: str, text: str, *, failed: bool = False) -> None:
        """`text` is masked already."""
        self._entries.append(_Entry(tool, clip(text, LONGEST_STEP), failed))

    def add_output(self, text: str) -> None:
        if (kept := text[: max(_KEPT_OUTPUT - self._printed, 0)]) and self._entries and not self._entries[-1].tool:
            self._entries[-1].text += kept
        elif kept:
            self._entries.append(_Entry("", kept))
        self._printed += len(text)

    def drop_last_failure(self) -> None:
        """For the failure that ended the script, which the error already tells of."""
        if self._entries and self._entries[-1].failed:
            self._entries.pop()

    def text(self, mask: Callable[[str], str]) -> str:
        """What was printed came from pages, so a transcript with any such text is marked as the page's data."""
        lines: list[str] = []
        left_out = self._left_out()
        first_left_out = min(left_out, default=None)
        room, cut = LONGEST_OUTPUT, False
        last_output = next((entry for entry in reversed(self._entries) if not entry.tool), None)
        for index, entry in enumerate(self._entries):
            if entry.tool and index not in left_out:
                lines.append(entry.text)
            elif entry.tool and index == first_left_out:
                lines.append(_word_left_out([self._entries[at] for at in left_out]))
            elif not entry.tool:
                text = escape_markers(mask(entry.text)).rstrip("\n")
                shown, rest = text[: max(room, 0)], text[max(room, 0) :]
                lines += [shown] if room > 0 else []
                if rest and not cut:
                    cut = True
                    lines.append(
                        f"… [Cut: {self._printed:,} characters were printed. Print less, and keep data in names.]"
                    )
                if rest and entry is last_output:  # it often holds the script's conclusion
                    lines.append(rest[-500:].partition("\n")[2] if len(rest) > 500 else rest)
                room -= len(text)
        body = "\n".join(lines)
        return fence(body, "script output") if self._printed else body

    def _left_out(self) -> set[int]:
        steps = [index for index, entry in enumerate(self._entries) if entry.tool]
        middle = steps[STEPS_AT_EACH_END:-STEPS_AT_EACH_END] if len(steps) > 3 * STEPS_AT_EACH_END else []
        failures = [index for index in middle if self._entries[index].failed]
        return set(middle) - set(failures[:3])


def _word_left_out(steps: list[_Entry]) -> str:
    counts = ", ".join(f"{count:,} {tool}" for tool, count in Counter(step.tool for step in steps).most_common())
    failed = sum(step.failed for step in steps)
    return f"… {len(steps):,} more steps ({counts}){f', of which {failed:,} failed' if failed else ''}"
