"""Requests to a model, with retries and clear errors. No provider's SDK is imported until it is needed."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeAlias

from webhand.errors import ModelError, SetupError, UsageError
from webhand.models.default_model import full_name, key_of
from webhand.models.situation import SETTING, Situation
from webhand.models.surrogates import well_formed
from webhand.models.usage import Usage
from webhand.threads import start_thread

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters

ModelLike: TypeAlias = "Model | str"

RETRIES = 4  # unless the `max_retries` setting says otherwise
EMPTY_RETRIES = 2  # a model that stays silent after these needs a new message, which the caller adds


class ToolDescription(Protocol):
    """What a model is told of a tool."""

    name: str
    description: str

    @property
    def portable_schema(self) -> dict[str, Any]: ...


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
        single_use: bool = False,
        count: Callable[[Usage], None] = lambda _: None,
        **parameters: Any,
    ) -> ModelReply:
        """Send one request, and retry it if the failure is temporary or the reply is empty.

        Args:
            tools: Each a `ToolDescription`, or pydantic-ai's `ToolDefinition`.
            model: A modified copy of this client's model, to use for this request.
            situation: What the embedded model reads instead of `messages`. Other models do not get it.
            single_use: No later request will start with these messages, so they are not written to the cache.
            count: Gets the usage of every reply, including one that is empty or refused.
            parameters: More fields of pydantic-ai's `ModelRequestParameters`.

        Raises:
            ModelError: The provider refused the request or filtered the reply, or the retries ran out.
        """
        own = await self.model()
        model = model or own
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.tools import ToolDefinition

        from webhand.models import compat, failures, images, thinking
        from webhand.models.settings import settings_for

        definitions = [
            # Strict mode would make every argument required, and close every free-form dict.
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.portable_schema, strict=False
            )
            if not isinstance(t, ToolDefinition)
            else t
            for t in tools
        ]
        request = ModelRequestParameters(function_tools=definitions, **parameters)
        settings = settings_for(model, self._settings, single_use=single_use)
        if situation and self.is_embedded:
            settings[SETTING] = situation
        await images.compress_images(messages)
        if request.native_tools and compat.responses_models(model):
            messages = images.with_one_user_image(messages)
        offered = hash(repr([(one.name, one.description, one.parameters_json_schema) for one in definitions]))
        messages = thinking.without_stale_thinking(messages, offered)

        usage = Usage()
        # A model with no server, such as a scripted one, does not fall silent by accident.
        retries = min(EMPTY_RETRIES, settings.get("max_retries", RETRIES)) if model.base_url else 0
        for _ in range(1 + retries):
            response = await self._send(model, messages, settings, request)
            count(used := _usage(response))
            usage += used
            if reason := failures.refusal_of(response):
                raise ModelError(f"The provider of {self.name} refused or filtered the reply ({reason}).")
            if not failures.is_empty(response):
                break
        thinking.note_tools(response, offered)
        for part in response.parts:  # a lone surrogate would break every later request, which repeats this
            for field in vars(part).keys() & {"content", "args"}:
                setattr(part, field, well_formed(getattr(part, field)))
        return ModelReply(response, usage)

    async def _send(
        self, model: "Model", messages: list["ModelMessage"], settings: Any, request: "ModelRequestParameters"
    ) -> "ModelResponse":
        """Get one reply, with as many attempts as temporary failures need."""
        from pydantic_ai import exceptions
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import ModelResponse

        from webhand.models.failures import explain, retry_delay

        # Retry here, not in the SDKs: Google's ignores the delay that the server asks for, and none retries a
        # broken stream.
        retries, settings = settings.get("max_retries", RETRIES), {**settings, "max_retries": 0}
        if "max_retries" in model.unsupported_settings:  # as on Bedrock, where pydantic-ai would print a warning
            del settings["max_retries"]
        attempt = 0
        while True:
            try:
                return await model_request(model, messages, model_settings=settings, model_request_parameters=request)
            except exceptions.ModelEmptyResponseError:
                return ModelResponse(parts=[])
            except (exceptions.AgentRunError, exceptions.UserError) as error:
                if attempt >= retries or (delay := retry_delay(error, attempt)) is None:
                    raise explain(error, self.name, model.base_url) from None
                await asyncio.sleep(delay)
                attempt += 1

    def _load(self) -> "Model":
        from pydantic_ai import direct, exceptions, models  # noqa: F401 - preloads `direct` for `request`

        from webhand.models.failures import one_line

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
            raise SetupError(f"{one_line(error).rstrip('.')}.{example}") from None


def _usage(response: "ModelResponse") -> Usage:
    used = response.usage
    return Usage(1, used.input_tokens, used.cache_read_tokens, used.output_tokens, _cost(response))


def _cost(response: "ModelResponse") -> float | None:
    if response.provider_name == "local" or not (response.model_name or response.usage.total_tokens):
        return 0.0
    try:
        return float(response.cost().total_price)
    except (LookupError, AssertionError, ValueError):
        return None
