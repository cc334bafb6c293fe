"""What a provider's failure means: whether to try again, and what to tell the user."""

import os
import random
import re

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from webhand.errors import ModelError, SetupError, TooLongError, UnconfirmedError
from webhand.models.default_model import key_of
from webhand.view.text import clip, collapse_whitespace

LONGEST_RETRY_WAIT = 120  # seconds; if a provider asks for a longer wait, its error is raised

# Where pydantic-ai keeps a provider's reason for a refusal: first the codes, then the explanations.
_REFUSAL_DETAILS = ("finish_reason", "block_reason", "refusal_category", "refusal", "block_reason_message")
_TOO_MANY_TOOLS = re.compile(r"'tools': array too long|At most \d+ function declarations")


def retry_delay(error: Exception, attempt: int) -> float | None:
    """Seconds to wait before another attempt, or None if that would fail the same way."""
    if not isinstance(error, exceptions.ModelAPIError) or isinstance(error, exceptions.ModelQuotaExceededError):
        return None
    status = getattr(error, "status_code", 0)
    transient = (exceptions.ModelConnectionError, exceptions.ModelUnavailableError, exceptions.ModelServerError)
    if _is_too_long(error) or not (status in (408, 409, 429) or status >= 500 or isinstance(error, transient)):
        return None
    if error.retry_after is not None:
        return error.retry_after if error.retry_after <= LONGEST_RETRY_WAIT else None
    return min(0.5 * 2.0**attempt, 30) * random.uniform(0.75, 1.25)  # jitter, so that many runs do not retry at once


def explain(error: Exception, name: str, base_url: str | None) -> ModelError:
    """The error to raise for a failed request to the model `name`. It keeps the provider's status and words."""
    status, words = getattr(error, "status_code", None), _provider_words(error, name)
    text = f"{name} failed with HTTP {status}: {words}" if status else f"{name} failed: {words}"
    address = re.sub(r"(?<=//)[^/]*@|[?#].*", "", base_url or "")  # without the parts that may hold a key
    where = f" The base URL is {address}" if address else ""
    if status == 401 or "API_KEY_INVALID" in str(error):
        return SetupError(f"{text} The key was refused: set {key_of(name)} to a valid one.")
    if isinstance(error, exceptions.ModelAuthenticationError):  # also a blocked region, or an API that is not enabled
        return SetupError(text)
    if isinstance(error, exceptions.ModelNotFoundError) or status == 404:
        return SetupError(f"{text} Check the model's name and the base URL.{where}")
    if isinstance(error, exceptions.ModelConnectionError):
        return ModelError(f"{text}{where}")
    if _is_too_long(error):
        return TooLongError(text)
    if status == 400 and re.search("safety.check", str(error)):
        return UnconfirmedError(text)
    if _TOO_MANY_TOOLS.search(str(error)):
        return ModelError(f"{text} Offer fewer tools: an agent and mcp_tools both take `only` and `exclude`.")
    return ModelError(text)


def refusal_of(response: ModelResponse) -> str | None:
    """The provider's reason, if it refused to answer or filtered the reply."""
    if response.finish_reason != "content_filter":
        return None
    details = response.provider_details or {}
    reasons = [str(details[key]) for key in _REFUSAL_DETAILS if details.get(key)]
    return one_line(": ".join(reasons)) or "no reason was given"


def is_empty(response: ModelResponse) -> bool:
    """Whether a reply has no text and no call, and its finish reason does not say why."""
    return response.finish_reason not in ("length", "error") and not (
        response.tool_calls or (response.text or "").strip()
    )


def one_line(text: object) -> str:
    """A message as one line of at most 500 characters."""
    return clip(collapse_whitespace(str(text)), 500)


def _is_too_long(error: Exception) -> bool:
    return (
        isinstance(error, exceptions.ModelContextWindowExceededError)
        or getattr(error, "status_code", None) == 413  # too many bytes, usually of images
        or "exceed_context_size_error" in str(error)  # llama.cpp
    )


def _provider_words(error: Exception, name: str) -> str:
    """The message in the provider's answer, or the whole answer if it has another shape."""
    body = error.body if isinstance(error, exceptions.ModelHTTPError) else error
    inner = body.get("error", body) if isinstance(body, dict) else body
    # OpenRouter's own message is generic when it passes on another provider's error in `metadata`.
    if isinstance(inner, dict) and inner.get("message") and not inner.get("metadata"):
        inner = inner["message"]
    words = str(inner or "The answer was empty.")
    if len(key := os.environ.get(key_of(name), "").strip()) >= 8:  # a shorter one is a placeholder, such as "none"
        words = words.replace(key, "***")
    suggestion = getattr(error, "suggested_model_id", None)
    return f"{one_line(words).rstrip('.')}." + (f" Did you mean {suggestion}?" if suggestion else "")
