"""A model that follows a script, for testing tools and agents without a provider.

    model = ScriptedModel(
        lambda seen: ("click", {"target": seen.ref("Add to cart")}),
        done("Added."),
    )

A scripted run shows that the tools work. It says nothing of how well a real model would use them.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models.function import AgentInfo, FunctionModel

from webhand.errors import ModelError
from webhand.models.surrogates import well_formed
from webhand.threads import awaited


@dataclass(frozen=True)
class Seen:
    """One request, as the model got it.

    Attributes:
        last: The text that is new since the model's last reply.
        text: All the text of the task, the results and the views, in order.
    """

    last: str
    text: str
    system: str
    tools: list[str]
    images: int
    messages: list[ModelMessage]

    def ref(self, name: str, role: str | None = None, *, beside: str = "") -> str:
        """The ref last shown for the control of that name, on a line that holds `beside`."""
        control = re.compile(
            rf"\[(e\d+)\] {re.escape(role) if role else '[a-z]+'} {re.escape(json.dumps(name, ensure_ascii=False))}"
        )
        for line in reversed(self.text.splitlines()):
            if beside in line and not line.startswith("- ") and (found := control.search(line)):
                return found[1]
        raise LookupError(f"No {role or 'control'} called {name!r} has been shown. The last text was:\n{self.last}")


def done(output: Any = "Done.", success: bool = True) -> "Call":
    """The turn that ends a script."""
    return "done", {"output": output, "success": success}


Call = tuple[str, dict[str, Any] | str]
Turn = Call | str | Sequence[Call | str] | Callable[[Seen], Any]


class ScriptedModel(FunctionModel):
    """Gives one turn to each request.

    A turn is a call, `(name, args)`; text; a list of those; or a function from `Seen` to any of them.
    `requests` keeps what the model was shown.
    """

    def __init__(self, *turns: Turn) -> None:
        self.turns = list(turns)
        self.requests: list[Seen] = []
        super().__init__(self._reply, model_name="scripted")

    async def _reply(self, messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        self.requests.append(seen := _read(messages, info))
        if len(self.requests) > len(self.turns):
            raise ModelError(f"The script has only {len(self.turns)} turns. The last text was:\n{seen.last}")
        turn: Any = self.turns[len(self.requests) - 1]
        turn = await awaited(turn(seen)) if callable(turn) else turn
        items = turn if isinstance(turn, list) else [turn]
        items = [well_formed(item if isinstance(item, str) else list(item)) for item in items]
        return ModelResponse([TextPart(item) if isinstance(item, str) else ToolCallPart(*item) for item in items])


def _read(messages: list[ModelMessage], info: AgentInfo) -> Seen:
    system: list[str] = []
    texts: list[str] = []
    images = start = 0
    for message in messages:
        start = len(texts) if isinstance(message, ModelResponse) else start
        for part in message.parts:
            if isinstance(part, SystemPromptPart):
                system.append(part.content)
            elif isinstance(part, UserPromptPart | ToolReturnPart):
                items = part.content if isinstance(part.content, list) else [part.content]
                texts += [item for item in items if isinstance(item, str)]
                images += sum(isinstance(item, BinaryContent) for item in items)
    tools = [tool.name for tool in info.function_tools]
    return Seen("\n".join(texts[start:]), "\n".join(texts), "\n".join(system), tools, images, list(messages))
