"""A run as OpenTelemetry spans, named by the GenAI conventions. They hold no task, page text, argument or result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from opentelemetry import context, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from webhand import __version__
from webhand.models.usage import Usage
from webhand.records import events
from webhand.toolbox.toolbox import Toolbox

# Where the conventions' name for a provider is not the prefix of its models.
_PROVIDERS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "google": "gcp.gemini",
    "google-gla": "gcp.gemini",
    "google-vertex": "gcp.vertex_ai",
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}


class Spans:
    """Each span is made current in the task that does its work, so that a tool's or an SDK's own spans nest under it.

    Those tasks are the run's own, and their contexts end with them: nothing has to be detached.
    """

    def __init__(self, box: Toolbox) -> None:
        self._box, self._tracer = box, trace.get_tracer("webhand", __version__)
        self._within = context.get_current()
        self._model: dict[str, Any] = {}
        self._open: dict[object, Span] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        self._end_all(kind.__name__ if kind else None)

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.RunStarted(agent=agent):
                self._model = _about(event.model)
                self._start("run", "invoke_agent", agent, self._model | ({"gen_ai.agent.name": agent} if agent else {}))
                self._within = context.get_current()
            case events.StepStarted():
                model = self._model["gen_ai.request.model"]
                self._start("chat", "chat", model, self._model | {"webhand.step": event.number}, SpanKind.CLIENT)
            case events.ModelReplied(step=step):
                self._end("chat", None, _counts(step.usage))
                context.attach(self._within)
            case events.CallStarted(call=call):
                name = (
                    call.name if call.name in self._box.tools or call.parent else "unknown"
                )  # a model can write anything there
                about = {
                    "gen_ai.tool.name": name,
                    "gen_ai.tool.type": "function",
                    "gen_ai.tool.call.id": self._box.vault.mask(call.id),
                    "webhand.step": event.step,
                }
                self._start(("call", event.step, call.id), "execute_tool", name, about, within=self._around(event))
            case events.CallFinished(call=call):
                self._end(("call", event.step, call.id), None if call.result and call.result.ok else "tool_error")
                context.attach(self._around(event))
            case events.RunFinished(result=result):
                outcome = {"webhand.reason": result.reason.value, "webhand.verified": result.verified}
                self._open.get("run", trace.INVALID_SPAN).set_attributes(outcome | _counts(result.usage))
                self._end_all(None if result.success else result.reason.value)

    @contextmanager
    def asking(self, model: str) -> Iterator[Callable[[Usage], None]]:
        """A request that a tool makes, under that tool's span."""
        about, key = _about(model), object()
        name = f"chat {about['gen_ai.request.model']}"
        span = self._open[key] = self._tracer.start_span(
            name, None, SpanKind.CLIENT, {"gen_ai.operation.name": "chat", **about}
        )
        try:
            with trace.use_span(span, record_exception=False, set_status_on_exception=False):
                yield lambda usage: span.set_attributes(_counts(usage))
        except BaseException as error:
            self._end(key, type(error).__name__)
            raise
        self._end(key, None)

    def _around(self, event: events.CallStarted | events.CallFinished) -> context.Context:
        """The context that a call's span belongs in: its script's, or else the run's."""
        script = self._open.get(("call", event.step, event.call.parent))
        return trace.set_span_in_context(script, self._within) if script else self._within

    def _start(
        self,
        key: object,
        operation: str,
        subject: str | None,
        about: dict[str, Any],
        kind: SpanKind = SpanKind.INTERNAL,
        within: context.Context | None = None,
    ) -> None:
        name = f"{operation} {subject}" if subject else operation
        span = self._tracer.start_span(
            name, within or self._within, kind, {"gen_ai.operation.name": operation, **about}
        )
        self._open[key] = span
        context.attach(trace.set_span_in_context(span, self._within))

    def _end(self, key: object, error: str | None, about: dict[str, Any] | None = None) -> None:
        span = self._open.pop(key, trace.INVALID_SPAN)
        span.set_attributes(about or {})
        if error:
            span.set_attribute("error.type", error)
            span.set_status(StatusCode.ERROR)
        span.end()

    def _end_all(self, error: str | None) -> None:
        for key in reversed(list(self._open)):
            self._end(key, error)


def _about(name: str) -> dict[str, Any]:
    provider, model = name.split(":", 1) if ":" in name else ("", name)
    known = {"gen_ai.provider.name": _PROVIDERS.get(provider, provider), "gen_ai.request.model": model}
    return {key: value for key, value in known.items() if value}


def _counts(usage: Usage) -> dict[str, Any]:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        **({} if usage.cost is None else {"webhand.cost": usage.cost}),
    }
