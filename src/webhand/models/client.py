"""Requests to a model, with retries and clear errors. No provider's SDK is imported until it is needed."""

import asyncio
import random
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeAlias

from webhand.errors import ModelError, SetupError, TooLongError, UnconfirmedError, UsageError
from webhand.models.default_model import full_name, key_of
from webhand.models.situation import SETTING, Situation
from webhand.models.surrogates import well_formed
from webhand.models.usage import Usage
from webhand.threads import start_thread
from webhand.view.text import collapse_whitespace

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model

ModelLike: TypeAlias = "Model | str"

RETRIES = 4  # unless the `max_retries` setting says otherwise
LONGEST_RETRY_WAIT = 120  # seconds; if a provider asks for a longer wait, its error is raised


class ToolDescription(Protocol):
    """What a model is told of a tool."""

    name: str
    description: str
    schema: dict[str, Any]


class ModelReply(NamedTuple):
    """A model's response, and the tokens and cost that it took."""

    response: "ModelResponse"
    usage: Usage


class Client:
    """One model, shared by all the runs that use it. `async with` keeps its connections open.

    Args:
        model: A name such as "anthropic:claude-sonnet-5-6", or a pydantic-ai model.
        settings: pydantic-ai's model settings, for every request.

    Attributes:
        name: The model's name, as `provider:name`.
    """

    def __init__(self, model: ModelLike, settings: Mapping[str, Any] | None = None) -> None:
        if not (isinstance(model, str) or hasattr(model, "model_name")):
            raise UsageError("model is a name such as 'anthropic:claude-sonnet-5-6', or a pydantic-ai model.")
        self.name = full_name(model) if isinstance(model, str) else f"{model.system}:{model.model_name}"
        self._given, self._settings = model, dict(settings or {})
        self._loading: Future[Model] | None = None
        self._users = 0
        self._stack: AsyncExitStack | None = None

    async def __aenter__(self) -> Self:
        self._users += 1
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._users -= 1
        if not self._users and (stack := self._stack):
            self._stack = None
            await stack.aclose()

    @property
    def is_embedded(self) -> bool:
        """Whether this is a `local:` model, which reads a `Situation` instead of the messages."""
        return self.name.startswith("local:")

    def preload(self) -> Future["Model"]:
        """Start loading the model on a thread. Its imports take a second or more, which can overlap Chromium's
        start.
        """
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = start_thread(self._load)
        return self._loading

    async def model(self) -> "Model":
        """The pydantic-ai model, loaded and connected. Raises `SetupError` if its name is wrong or its key is
        missing.
        """
        model = await asyncio.wrap_future(self.preload())
        if self._stack is None:
            self._stack = AsyncExitStack()
            await self._stack.enter_async_context(model)
        return model

    async def request(
        self,
        messages: Sequence["ModelMessage"],
        tools: Sequence[Any],
        model: "Model | None" = None,
        situation: Situation | None = None,
        **parameters: Any,
    ) -> ModelReply:
        """Send one request, and retry it if the failure is temporary.

        Args:
            tools: Each a `ToolDescription`, or pydantic-ai's `ToolDefinition`.
            model: A modified copy of this client's model, to use for this request.
            situation: What the embedded model reads instead of `messages`. Other models do not get it.
            parameters: More fields of pydantic-ai's `ModelRequestParameters`.

        Raises:
            ModelError: The provider refused, or the retries ran out.
        """
        own = await self.model()
        model = model or own
        from pydantic_ai import exceptions
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import ModelResponse
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.tools import ToolDefinition

        definitions = [
            # Strict mode would make every argument required, and close every free-form dict.
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False)
            if not isinstance(t, ToolDefinition)
            else t
            for t in tools
        ]
        request = ModelRequestParameters(function_tools=definitions, **parameters)
        settings: Any = {"cache": True, **(model.settings or {}), **self._settings}
        if situation and self.is_embedded:
            settings[SETTING] = situation
        # Retry here, not in the SDKs: Google's ignores the delay that the server asks for, and none retries a
        # broken stream.
        retries, settings["max_retries"] = settings.get("max_retries", RETRIES), 0
        response = ModelResponse(parts=[])
        for attempt in range(retries + 1):
            try:
                response = await model_request(
                    model, list(messages), model_settings=settings, model_request_parameters=request
                )
            except exceptions.ModelEmptyResponseError:
                pass
            except (exceptions.AgentRunError, exceptions.UserError) as error:
                if attempt == retries or (delay := _retry_delay(error, attempt)) is None:
                    raise self._explain(error) from None
                await asyncio.sleep(delay)
                continue
            break
        for part in response.parts:  # a lone surrogate would break every later request, which repeats this
            for field in vars(part).keys() & {"content", "args"}:
                setattr(part, field, well_formed(getattr(part, field)))
        used = response.usage
        return ModelReply(
            response, Usage(1, used.input_tokens, used.cache_read_tokens, used.output_tokens, _cost(response))
        )

    def _load(self) -> "Model":
        from pydantic_ai import direct, exceptions, models  # noqa: F401 - preloads `direct` for `request`

        if not isinstance(self._given, str):
            return self._given
        if self.is_embedded:
            from webhand.models.local import LocalModel

            return LocalModel(self.name.removeprefix("local:"))
        try:
            return models.infer_model(self.name)
        except ImportError as error:
            raise SetupError(f"{self.name} needs a package that is not installed. {error}") from None
        except exceptions.UserError as error:
            if "API_KEY" in str(error) and key_of(self.name) in str(error):
                raise SetupError(f"{self.name} needs a key: set {key_of(self.name)}.") from None
            example = " Write provider:name, such as anthropic:claude-sonnet-5-6." * ("Unknown" in str(error))
            raise SetupError(f"{_one_line(error).rstrip('.')}.{example}") from None

    def _explain(self, error: Exception) -> ModelError:
        from pydantic_ai import exceptions

        status = getattr(error, "status_code", None)
        if isinstance(error, exceptions.ModelAuthenticationError) or status == 401 or "API_KEY_INVALID" in str(error):
            return SetupError(
                f"The key for {self.name} was refused (HTTP {status}). Set {key_of(self.name)} to a valid one."
            )
        if isinstance(error, exceptions.ModelNotFoundError) or status == 404:
            return SetupError(f"The provider knows no model {self.name} (HTTP 404). Check its name.")
        if status == 400 and re.search("safety.check", str(error)):
            return UnconfirmedError(f"{self.name} failed: {_one_line(error)}")
        kind = TooLongError if isinstance(error, exceptions.ModelContextWindowExceededError) else ModelError
        return kind(f"{self.name} failed: {_one_line(error)}")


def _retry_delay(error: Exception, attempt: int) -> float | None:
    """Seconds to wait before another attempt, or None if that would fail the same way."""
    from pydantic_ai import exceptions

    if not isinstance(error, exceptions.ModelAPIError) or isinstance(error, exceptions.ModelQuotaExceededError):
        return None
    status = getattr(error, "status_code", 0)
    transient = (exceptions.ModelConnectionError, exceptions.ModelUnavailableError, exceptions.ModelServerError)
    if not (status in (408, 409, 429) or status >= 500 or isinstance(error, transient)):
        return None
    if error.retry_after is not None:
        return error.retry_after if error.retry_after <= LONGEST_RETRY_WAIT else None
    return min(0.5 * 2.0**attempt, 30) * random.uniform(0.75, 1.25)  # jitter, so that many runs do not retry at once


def _cost(response: "ModelResponse") -> float | None:
    if response.provider_name == "local":
        return 0.0
    try:
        return float(response.cost().total_price)
    except (LookupError, AssertionError, ValueError):
        return None


def _one_line(error: Exception) -> str:
    return collapse_whitespace(str(error))[:500]
