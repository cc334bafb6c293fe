"""Counting what one run uses of a model."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from webhand.models.client import Client, ModelReply, ToolDescription
from webhand.models.situation import Situation
from webhand.models.usage import Usage

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse


class UsageMeter:
    """Sends one run's requests through a shared `Client`, and adds up their usage.

    Attributes:
        usage: The total so far.
        watch: Makes a context manager that surrounds each `ask`, for tracing. It yields a function that is called
            with the request's usage.
    """

    def __init__(self, client: Client) -> None:
        self.client = client
        self.usage = Usage()
        self.watch: Callable[[], AbstractContextManager[Callable[[Usage], None]]] = lambda: nullcontext(lambda _: None)

    async def request(self, messages: Sequence["ModelMessage"], tools: Sequence[Any], **parameters: Any) -> ModelReply:
        """Call `Client.request`, and count its usage."""
        return await self.client.request(messages, tools, count=self._add, **parameters)

    def _add(self, usage: Usage) -> None:
        self.usage += usage

    async def ask(
        self, instructions: str, prompt: str, tools: Sequence[ToolDescription] = (), situation: Situation | None = None
    ) -> "ModelResponse":
        """Ask one question, outside any conversation. `situation` is the same question for the embedded model."""
        await self.client.model()  # which imports pydantic-ai off the event loop
        from pydantic_ai.messages import ModelRequest, SystemPromptPart, UserPromptPart

        message = ModelRequest([SystemPromptPart(instructions), UserPromptPart(prompt)])
        with self.watch() as count:
            reply = await self.request([message], tools, situation=situation, single_use=True)
            count(reply.usage)
        return reply.response
