"""Noticing that a model goes round in circles."""

import re
from collections import Counter

from webhand.browser.actions.outcome import Outcome
from webhand.records.steps import CallRecord

WARN, STOP = 3, 6


class LoopDetector:
    """Counts calls that gave a result already seen, since the last call that gave a new one."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._known: set[int] = set()

    def count(self, call: CallRecord, repeats: int) -> float:
        """How often this call has given this result, divided by `repeats`: the tool's trait of that name."""
        assert call.result
        text = re.sub(r"\[e\d+\]", "", call.result.text)  # a reloaded page has new refs, and nothing else new
        key = hash((call.name, repr(call.args), text, *(image.data for image in call.result.images)))
        if key not in self._known:
            self._known.add(key)
            self._counts.clear()
        self._counts[key] += 1
        data = call.result.data
        working = isinstance(data, Outcome) and data.changed and not data.navigated  # "add one more" looks alike
        return self._counts[key] / (4 if working else repeats)
