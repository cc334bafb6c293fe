"""Every use of pydantic-ai's private names. Each raises `UnsupportedVersionError` if a release has changed its name."""

import sys
from collections.abc import Collection
from copy import copy
from typing import Any

from pydantic_ai.computer_use import ComputerCallPart
from pydantic_ai.messages import ModelMessage, ToolCallPart, ToolReturnPart
from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from webhand.errors import UnsupportedVersionError

_PACKAGE = "pydantic-ai-slim"


def reserved_tool_names(model: Model) -> Collection[str]:
    """The names that no other tool may have beside the model's computer-use tool. Only Gemini reserves any."""
    if not model.profile.get("google_supports_computer_use"):
        return ()
    try:
        from pydantic_ai.models._google_computer import COMPUTER_FUNCTIONS
    except ImportError as error:
        raise UnsupportedVersionError(_PACKAGE, "tell which tool names Gemini reserves") from error
    return COMPUTER_FUNCTIONS


def pending_safety_checks(call: ToolCallPart) -> list[dict[str, Any]]:
    """The safety checks that OpenAI attached to a computer call, from the raw item that pydantic-ai keeps."""
    item = (call.provider_details or {}).get("computer_call")
    if item is None and isinstance(call, ComputerCallPart) and call.provider_name == "openai":
        raise UnsupportedVersionError(_PACKAGE, "read OpenAI's safety checks")
    return list((item or {}).get("pending_safety_checks") or ())


def acknowledging_safety_checks(model: Model) -> Model:
    """A copy of the model that tells OpenAI which safety checks a person has confirmed.

    A call counts as confirmed if its result has `confirmed` in its metadata. pydantic-ai has no setting or hook for
    this, so the method that builds the request's items is wrapped. Other providers' models are returned unchanged.
    """
    twin: Any = copy(model)
    if isinstance(model, WrapperModel):
        twin.wrapped = acknowledging_safety_checks(model.wrapped)
    elif _uses_openai_responses(model):
        map_messages = getattr(model, "_map_messages", None)
        if map_messages is None:
            raise UnsupportedVersionError(_PACKAGE, "acknowledge OpenAI's safety checks")

        async def with_acknowledgements(messages: list[ModelMessage], *args: Any, **options: Any) -> Any:
            instructions, items = await map_messages(messages, *args, **options)
            confirmed = _confirmed_checks(messages)
            for item in items:
                if item.get("type") == "computer_call_output" and (checks := confirmed.get(item["call_id"])):
                    item["acknowledged_safety_checks"] = checks
            return instructions, items

        twin._map_messages = with_acknowledgements
    return twin  # type: ignore[no-any-return]


def responses_models(model: Model) -> list[Model]:
    """The models of OpenAI's Responses API that this one is, wraps or falls back on."""
    if isinstance(model, WrapperModel):
        return responses_models(model.wrapped)
    if isinstance(model, FallbackModel):
        return [found for member in model.models for found in responses_models(member)]
    return [model] if _uses_openai_responses(model) else []


def _uses_openai_responses(model: Model) -> bool:
    # Importing the module would load OpenAI's SDK, which is slow. If the model is of that class, it is loaded already.
    openai = sys.modules.get("pydantic_ai.models.openai")
    return openai is not None and isinstance(model, openai.OpenAIResponsesModel)


def _confirmed_checks(messages: list[ModelMessage]) -> dict[str, list[dict[str, Any]]]:
    """The safety checks of each confirmed call, by the call's id."""
    parts = [part for message in messages for part in message.parts]
    returns = [part for part in parts if isinstance(part, ToolReturnPart)]
    confirmed = {part.tool_call_id for part in returns if (part.metadata or {}).get("confirmed")}
    calls = [part for part in parts if isinstance(part, ToolCallPart) and part.tool_call_id in confirmed]
    return {call.tool_call_id: pending_safety_checks(call) for call in calls}
