"""Computer mode on the wire: the provider's own tool, its calls, its safety confirmations and its results."""

from collections.abc import Iterable
from copy import copy
from typing import Any

from pydantic_ai.computer_use import COMPUTER_KIND, ComputerCallPart, ComputerResult, ComputerReturnPart
from pydantic_ai.messages import BinaryImage, ModelMessage, ToolCallPart, ToolReturnPart
from pydantic_ai.models import Model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.native_tools import ComputerTool
from pydantic_ai.tools import ToolDefinition

from webhand.builtins.computer import Screen
from webhand.errors import UsageError
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool


class Computer:
    """What one run's requests need beyond those of the other modes.

    Attributes:
        tools: The run's tools, as the model is told of them.
        names: The real name of each tool that the model knows by another.
    """

    def __init__(self, model: Model, screen: Screen, tools: Iterable[Tool]) -> None:
        if ComputerTool not in model.profile.get("supported_native_tools", ()):
            raise UsageError(
                f"{model.system}:{model.model_name} has no computer-use tool. Use mode='hybrid', or a model that has "
                "one, such as anthropic:claude-sonnet-5-6, openai:gpt-5.4 or google:gemini-3.8-flash."
            )
        self._model, self._screen = _acknowledging(model), screen
        self.tools: list[Tool | ToolDefinition] = []
        self.names: dict[str, str] = {}
        reserved, by_name = _reserved(model), {tool.name: tool for tool in tools}
        for name, tool in by_name.items():
            if name == "computer":
                self.tools.append(ToolDefinition(name=name, description=tool.description, tool_kind=COMPUTER_KIND))
                continue
            self.tools.append(told := copy(tool))
            while name in reserved and (told.name in by_name or told.name in self.names):
                told.name += "_tool"
            self.names[told.name] = name

    @property
    def parameters(self) -> dict[str, Any]:
        """For `UsageMeter.request`."""
        return {"model": self._model, "native_tools": [ComputerTool(display_size=self._screen.size)]}


def warning_of(call: ToolCallPart) -> str | None:
    """Why the provider wants a person to confirm this call, if it does."""
    checks = [check.get("message") or check.get("code") or "" for check in _safety_checks(call)]
    if isinstance(call, ComputerCallPart) and call.confirmation is not None:
        checks.append(call.confirmation)
    return (" ".join(checks).strip() or "The provider asks for a confirmation.") if checks else None


def confirmation_of(result: ToolResult) -> dict[str, bool] | None:
    """The metadata from which a provider is told that a person said yes."""
    return {"confirmed": True} if result.approved else None


def computer_return(call: ToolCallPart, result: ToolResult) -> ComputerReturnPart:
    # Unless the actions are said to have changed, OpenAI gets the picture alone, and no word of a dialog or a download.
    outcome = ComputerResult(performed=0, actions_changed=True)
    if result.ok:
        outcome["performed"] = len(call.args_as_dict().get("actions", ()))
    if result.approved:
        outcome["confirmed"] = True
    pictures = [BinaryImage(image.data, media_type=image.media_type) for image in result.images]
    return ComputerReturnPart(call.tool_name, [result.text or "Done.", *pictures], call.tool_call_id, metadata=outcome)


def _reserved(model: Model) -> frozenset[str]:
    if not model.profile.get("google_supports_computer_use"):
        return frozenset()
    from pydantic_ai.models._google_computer import COMPUTER_FUNCTIONS

    return COMPUTER_FUNCTIONS


def _safety_checks(call: ToolCallPart) -> list[dict[str, Any]]:
    return list((call.provider_details or {}).get("computer_call", {}).get("pending_safety_checks") or ())


def _acknowledging(model: Model) -> Model:
    """A twin of the model that acknowledges OpenAI's safety checks, for which pydantic-ai has no setting or hook."""
    twin: Any = copy(model)
    if isinstance(model, WrapperModel):
        twin.wrapped = _acknowledging(model.wrapped)
    elif hasattr(model, "_replayed_computer_call") and hasattr(model, "_map_messages"):
        map_messages = model._map_messages

        async def acknowledged(messages: list[ModelMessage], *args: Any, **options: Any) -> Any:
            instructions, items = await map_messages(messages, *args, **options)
            parts = [part for message in messages for part in message.parts]
            checks = {part.tool_call_id: _safety_checks(part) for part in parts if isinstance(part, ToolCallPart)}
            returns = [part for part in parts if isinstance(part, ToolReturnPart)]
            approved = {part.tool_call_id for part in returns if (part.metadata or {}).get("confirmed")}
            for item in items:
                if item.get("type") == "computer_call_output" and (id := item["call_id"]) in approved and checks[id]:
                    item["acknowledged_safety_checks"] = checks[id]
            return instructions, items

        twin._map_messages = acknowledged
    return twin  # type: ignore[no-any-return]
