"""The model settings that webhand sends unless the user gives others."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai.models import Model

from webhand.models.compat import responses_models

_NEED_STORAGE = {"openai_previous_response_id", "openai_conversation_id", "openai_background"}
_DECIDE_REASONING = {"openai_reasoning_effort", "temperature", "top_p"}  # OpenAI takes the last two only without it


def settings_for(model: Model, given: Mapping[str, Any], *, single_use: bool) -> dict[str, Any]:
    """The settings of one request: the defaults, then the model's own, then `given`."""
    chosen = {**(model.settings or {}), **given}
    # Writing to the cache costs extra, so messages that no later request repeats are left out of it.
    defaults: dict[str, Any] = {"cache": {"messages": False} if single_use else True}
    # Only for the Responses API. Chat Completions stores nothing unasked, and refuses reasoning together with tools.
    for member in responses_models(model):
        own = chosen.keys() | (member.settings or {}).keys()
        if not own & {"openai_store", *_NEED_STORAGE}:
            defaults["openai_store"] = False  # the pages may be private
        profile = member.profile
        reasons_on_request = profile.get("openai_supports_reasoning") and not profile.get("thinking_enabled_by_default")
        if reasons_on_request and not own & {"thinking", *_DECIDE_REASONING}:
            defaults["openai_reasoning_effort"] = "medium"  # the default of OpenAI's other reasoning models
    return defaults | chosen
