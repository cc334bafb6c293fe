"""The embedded model, as a pydantic-ai model."""

import json
from typing import Any, Self

from pydantic_ai.messages import ModelMessage, ModelResponse, SystemPromptPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from webhand.errors import ModelError, SetupError, TooLongError
from webhand.models.local.planner import Planner, Turn
from webhand.models.local.process import engine_for
from webhand.models.local.weights import Weights
from webhand.models.situation import SETTING, Situation

_PAGE_BUDGETS = (3000, 1200, 400)  # characters; the next is tried when a prompt has too many tokens
_MAX_TOKENS = 1024
# Whitespace is fixed, or a weak model could write it without end. `lenient` skips the parts of a schema that the
# engine cannot enforce; the tool still validates its arguments.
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

    The constructor checks the name, the free memory and the free disk, and raises `SetupError` if one falls short.
    The first request downloads, quantises and loads the model. The engine runs until the last `async with` on it
    ends, or else until the program does. Of the model settings, only `max_tokens` and `temperature` are used.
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
        """Reply to a request. To act on a page it reads the `Situation` in the settings, and not the messages."""
        settings: dict[str, Any] = dict(model_settings or {})
        system, prompt = _plain_text(messages)
        situation = settings.get(SETTING) or Situation(task=prompt)
        max_tokens, usage = settings.get("max_tokens", _MAX_TOKENS), RequestUsage()

        async def ask(turns: list[Turn], schema: dict[str, Any] | None) -> str:
            # The tokenizer would read `<|im_end|>` in a page as the end of the user's turn.
            chat = [{"role": role, "content": text.replace("<|", "< |")} for role, text in turns if text]
            request = {"messages": chat, "max_tokens": max_tokens, "temperature": settings.get("temperature", 0)}
            if schema:
                request |= {"grammar": json.dumps(schema | _GUIDANCE), "grammar_type": "json_schema"}
            answer = await self._engine.generate(request)
            usage.incr(RequestUsage(input_tokens=answer["input_tokens"], output_tokens=answer["output_tokens"]))
            return str(answer["text"])

        budgets = list(_PAGE_BUDGETS)
        while True:
            try:
                planner = Planner(situation, model_request_parameters.function_tools, budgets.pop(0), ask)
                parts = await planner.reply(system, prompt)
                return ModelResponse(parts, usage=usage, model_name=self._name, provider_name="local")
            except TooLongError:
                if not budgets:
                    raise
            except json.JSONDecodeError:
                raise ModelError(
                    f"local:{self._name} did not finish its answer in {max_tokens} tokens. "
                    "Ask for less, or raise max_tokens."
                ) from None


def _plain_text(messages: list[ModelMessage]) -> tuple[str, str]:
    """The system prompt, and all that the user and the tools have said. Raises `SetupError` for an image."""
    system = ""
    said: list[object] = []
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, SystemPromptPart):
            system = part.content
        elif isinstance(part, UserPromptPart):
            said += [part.content] if isinstance(part.content, str) else part.content
        elif isinstance(part, ToolReturnPart):
            said += part.files or [part.model_response_str()]
    if not all(isinstance(item, str) for item in said):
        raise SetupError(
            "The embedded model cannot see images. Use mode 'dom' and tools that give text, or another model."
        )
    return system, "\n\n".join(map(str, said))
