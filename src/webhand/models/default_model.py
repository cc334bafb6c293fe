"""Which model to use when none is named."""

import os

from webhand.errors import UsageError

EMBEDDED = "local:HuggingFaceTB/SmolLM3-3B"

NO_MODEL = "none"  # for an agent that only replays flows
DEFAULTS = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-6",
    "OPENAI_API_KEY": "openai:gpt-5.4",
    "GOOGLE_API_KEY": "google:gemini-3.8-flash",
    "GEMINI_API_KEY": "google:gemini-3.8-flash",
}
_OTHER_KEYS = {"azure": "AZURE_OPENAI_API_KEY", "bedrock": "AWS_BEARER_TOKEN_BEDROCK"}


def configured_model() -> str | None:
    """`WEBHAND_MODEL`, or else the model of the first provider whose key is set."""
    keyed = (model for key, model in DEFAULTS.items() if os.environ.get(key, "").strip())
    return os.environ.get("WEBHAND_MODEL", "").strip() or next(keyed, None)


def choose_model() -> str:
    """The configured model, or `UsageError` if there is none.

    The embedded model is not a fallback, because it often claims a success that it has not had.
    """
    if model := configured_model():
        return model
    raise UsageError(
        "No model is set. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY, or try the small embedded model "
        'with --model local (in Python, Agent("local")).'
    )


def full_name(model: str) -> str:
    """`local` is short for the default embedded model."""
    return EMBEDDED if model == "local" else model


def key_of(model: str) -> str:
    """The environment variable that holds the key for a model's provider."""
    provider = model.partition(":")[0].partition("-")[0]
    return _OTHER_KEYS.get(provider, f"{provider.upper()}_API_KEY")
