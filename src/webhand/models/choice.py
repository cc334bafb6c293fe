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


def configured_model() -> str | None:
    """`WEBHAND_MODEL`, or else the model of the first provider whose key is set."""
    keyed = (model for key, model in DEFAULTS.items() if os.environ.get(key, "").strip())
    return os.environ.get("WEBHAND_MODEL", "").strip() or next(keyed, None)


def choose_model(trusted_with: list[str]) -> str:
    """The configured model, or else the embedded one, which is too weak to be trusted with accounts unasked."""
    if model := configured_model():
        return model
    if trusted_with:
        raise UsageError(
            f"No model is set, and the embedded one is too weak to be given {' and '.join(trusted_with)} unasked. "
            f"Set {', '.join(list(DEFAULTS)[:2])} or GOOGLE_API_KEY, or name it: --model {EMBEDDED}"
        )
    return EMBEDDED


def key_of(model: str) -> str:
    """The environment variable that holds the key for a model's provider."""
    provider = model.partition(":")[0].partition("-")[0]
    return f"{provider.upper()}_API_KEY"
