"""Leaving out the thinking blocks that Claude would refuse.

Claude binds each thinking block to the tools that were on offer when it wrote the block, and refuses a request that
repeats it under other tools. OpenAI's and Gemini's calls need their reasoning, so theirs is always kept.
"""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelResponse, ThinkingPart

_KEY = "webhand_tools"


def note_tools(response: ModelResponse, tools: int) -> None:
    """Record on a reply the hash of the tools that it was written under."""
    response.metadata = {**(response.metadata or {}), _KEY: tools}


def without_stale_thinking(messages: Sequence[ModelMessage], tools: int) -> list[ModelMessage]:
    """The messages, without what Claude thought under tools that have another hash."""
    kept: list[ModelMessage] = []
    for message in messages:
        if not (isinstance(message, ModelResponse) and _is_stale(message, tools)):
            kept.append(message)
        elif parts := [part for part in message.parts if not isinstance(part, ThinkingPart)]:
            kept.append(replace(message, parts=parts))
    return kept


def _is_stale(response: ModelResponse, tools: int) -> bool:
    by_claude = "claude" in (response.model_name or "")  # also through Bedrock, Vertex AI or OpenRouter
    return by_claude and (response.metadata or {}).get(_KEY, tools) != tools
