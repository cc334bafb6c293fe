"""The embedded model, as a pydantic-ai model."""

import json
from typing import Any, Self

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from webhand.errors import ModelError
from webhand.models.client import TooLongError
from webhand.models.local.planner import Planner, Turn
from webhand.models.local.process import engine_for
from webhand.models.local.situation import Situation
from webhand.models.local.weights import Weights

_ROOMS = (3000, 1200, 400)  # characters of the page; the later ones are for text that takes many tokens
_MAX_TOKENS = 1024
# Free whitespace would let a weak model pad for ever. What the engine cannot enforce, the tool checks.
_GUIDANCE = {
    "x-guidance": {
        "whitespace_flexible": False,
        "item_separator": ", ",
        "key_separator": ": ",
        "coerce_one_of": True,
        "lenient": True,
    }
}


class LocalModel(Model):
    """Runs a Hugging Face model, or a folder of safetensors, on this machine.

    Making one checks the name, the memory and the disk, and raises `SetupError`. The first request downloads,
    quantises and loads. The engine lasts until the last `async with` on it ends, or else the program.
    Of the settings, `max_tokens` and `temperature` count.
    """

    def __init__(self, name_or_folder: str) -> None:
        weights = Weights.named(name_or_folder)
        self._name, self._engine = name_or_folder, engine_for(weights)
        if not self._engine.running:
            weights.check()
        super().__init__()

    @property
    def model_name(self) -> str:
        return self._name

    @property
    def system(self) -> str:
        return "local"

    @property
    def provider(self) -> None:
        return None

    async def __aenter__(self) -> Self:
        self._engine.hold()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._engine.release()

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        situation, settings = Situation.of(messages), model_settings or {}
        most, usage = settings.get("max_tokens", _MAX_TOKENS), RequestUsage()

        async def ask(turns: list[Turn], schema: dict[str, Any] | None) -> str:
            # The tokenizer would read `<|im_end|>` in a page as the end of the user's turn.
            chat = [{"role": role, "content": text.replace("<|", "< |")} for role, text in turns if text]
            request = {"messages": chat, "max_tokens": most, "temperature": settings.get("temperature", 0)}
            if schema:
                request |= {"grammar": json.dumps(schema | _GUIDANCE), "grammar_type": "json_schema"}
            answer = await self._engine.generate(request)
            usage.incr(RequestUsage(input_tokens=answer["input_tokens"], output_tokens=answer["output_tokens"]))
            return str(answer["text"])

        rooms = list(_ROOMS)
        while True:
            try:
                parts = await Planner(situation, model_request_parameters.function_tools, rooms.pop(0), ask).reply()
                return ModelResponse(parts, usage=usage, model_name=self._name, provider_name="local")
            except TooLongError:
                if not rooms:
                    raise
            except json.JSONDecodeError:
                raise ModelError(
                    f"local:{self._name} did not finish its answer in {most} tokens. Ask for less, or raise max_tokens."
                ) from None
