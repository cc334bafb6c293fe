"""Passing a run's events on to the trace and to OpenTelemetry."""

import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from webhand.browser.options import StrPath
from webhand.models.usage_meter import UsageMeter
from webhand.records.events import Event
from webhand.records.trace_writer import Trace
from webhand.toolbox.toolbox import Toolbox

if TYPE_CHECKING:
    from webhand.records.spans import Spans


class Observers(ExitStack[Any]):
    """A listener for one run's events. Leaving its block closes their records, however the run has ended."""

    _trace: Trace | None = None
    _spans: "Spans | None" = None

    def follow(self, box: Toolbox, helper: UsageMeter, trace: StrPath | None) -> None:
        """`helper` is the model that tools ask. Raises `UsageError` if the trace cannot be written there."""
        if trace:
            self._trace = self.enter_context(Trace(trace, box))
        if "opentelemetry.trace" in sys.modules:  # or else nobody can have set up a provider
            from webhand.records.spans import Spans

            self._spans = spans = self.enter_context(Spans(box))
            helper.watch = lambda: spans.asking(helper.client.name)

    async def __call__(self, event: Event) -> None:
        if self._spans:
            self._spans.on_event(event)
        if self._trace:
            await self._trace.on_event(event)

    async def take_final_screenshot(self) -> None:
        """Call this when the run has ended, before the browser closes."""
        if self._trace:
            await self._trace.take_final_screenshot()
