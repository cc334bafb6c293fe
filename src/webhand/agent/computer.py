"""Computer mode as the provider sees it: its own tool, its safety confirmations, and the form of the results."""

import logging
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic_ai.computer_use import COMPUTER_KIND, ComputerCallPart, ComputerResult, ComputerReturnPart
from pydantic_ai.messages import BinaryImage, ToolCallPart
from pydantic_ai.models import Model
from pydantic_ai.native_tools import ComputerTool
from pydantic_ai.tools import ToolDefinition

from webhand.builtins.computer import Screen
from webhand.errors import UsageError
from webhand.models.compat import acknowledging_safety_checks, pending_safety_checks, reserved_tool_names
from webhand.records.steps import CallRecord
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool

# Google's SDK logs this at every request that has both the computer tool and functions. It is about a feature of
# the SDK that webhand does not use, and pydantic-ai has no setting to turn that off.
logging.getLogger("google_genai.models").addFilter(
    lambda record: "not compatible with automatic function calling" not in str(record.msg)
)


class Computer:
    """The extra parameters and the tool list that a run's requests need in computer mode.

    Attributes:
        tools: The run's tools as the model is offered them. One whose name the provider reserves gets the suffix
            `_tool`.
        names: Each tool's real name, by the name that the model knows it by.
    """

    def __init__(self, model: Model, screen: Screen, tools: Iterable[Tool]) -> None:
        if ComputerTool not in model.profile.get("supported_native_tools", ()):
            raise UsageError(
                f"{model.system}:{model.model_name} has no computer-use tool. Use mode='hybrid', or a model that has "
                "one, such as anthropic:claude-sonnet-5-6, openai:gpt-5.4 or google:gemini-3.8-flash."
            )
        self._model, self._screen = acknowledging_safety_checks(model), screen
        self.tools: list[Tool | ToolDefinition] = []
        self.names: dict[str, str] = {}
        reserved, by_name = reserved_tool_names(model), {tool.name: tool for tool in tools}
        for name, tool in by_name.items():
            if name == "computer":
                self.tools.append(ToolDefinition(name=name, description=tool.description, tool_kind=COMPUTER_KIND))
                continue
            self.tools.append(offered := copy(tool))
            while name in reserved and (offered.name in by_name or offered.name in self.names):
                offered.name += "_tool"
            self.names[offered.name] = name

    @property
    def parameters(self) -> dict[str, Any]:
        """The keyword arguments to pass to `UsageMeter.request`."""
        return {"model": self._model, "native_tools": [ComputerTool(display_size=self._screen.size)]}

    def as_sent(self, calls: list[CallRecord]) -> list[CallRecord]:
        """A turn's calls, with the results that the model is to get.

        Claude makes a call for each action, and needs the screen only after the last one, or where it asked to see
        it. OpenAI and Gemini expect a screenshot in every result.
        """
        if self._model.system != "anthropic":
            return calls
        return [*map(_without_screenshot, calls[:-1]), *calls[-1:]]


def _without_screenshot(call: CallRecord) -> CallRecord:
    if call.name != "computer" or not call.result or call.args == {"actions": [{"type": "screenshot"}]}:
        return call
    result = call.result.copy()
    del result.images[-1:]  # any image before it is a zoom
    return replace(call, result=result)


def warning_of(call: ToolCallPart) -> str | None:
    """Why the provider wants a person to confirm this call, if it does."""
    checks = [check.get("message") or check.get("code") or "" for check in pending_safety_checks(call)]
    if isinstance(call, ComputerCallPart) and call.confirmation is not None:
        checks.append(call.confirmation)
    return (" ".join(checks).strip() or "The provider asks for a confirmation.") if checks else None


def confirmation_of(result: ToolResult) -> dict[str, bool] | None:
    """The metadata that tells the provider that a person confirmed the call, or None if nobody did."""
    return {"confirmed": True} if result.approved else None


def computer_return(call: ToolCallPart, result: ToolResult) -> ComputerReturnPart:
    """The result of a computer call, as the message part that the provider expects."""
    # Without `actions_changed`, OpenAI is sent only the screenshot, and not the text about a dialog or a download.
    outcome = ComputerResult(performed=0, actions_changed=True)
    if result.ok:
        outcome["performed"] = len(call.args_as_dict().get("actions", ()))
    if result.approved:
        outcome["confirmed"] = True
    pictures = [BinaryImage(image.data, media_type=image.media_type) for image in result.images]
    return ComputerReturnPart(call.tool_name, [result.text or "Done.", *pictures], call.tool_call_id, metadata=outcome)
