"""A conversation, boiled down to what a small model needs: the task, what has been done, and the page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    RetryPromptPart,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)

from webhand.models.client import SetupError
from webhand.models.local.screen import FENCED, Screen

_TASK = "Task: "


@dataclass(frozen=True)
class Deed:
    """A call and its result without the view; or, with no `name`, a remark.

    Attributes:
        page: The header of the page on which it was made.
        place: Which of that page's controls was its target. Unlike a ref, this outlasts a reload.
        changed: The page read otherwise afterwards.
    """

    name: str
    args: dict[str, Any]
    result: str
    page: str = ""
    place: int | None = None
    changed: bool = False

    @property
    def failed(self) -> bool:
        return self.result.startswith("Error:")


@dataclass
class Situation:
    """`said` is all that the user said, as it stands."""

    system: str = ""
    task: str = ""
    earlier: list[str] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)
    screen: Screen = field(default_factory=Screen)

    @classmethod
    def of(cls, messages: Sequence[ModelMessage]) -> "Situation":
        self = cls()
        calls: dict[str, dict[str, Any]] = {}
        for message in messages:
            if isinstance(message, ModelResponse):
                calls |= {call.tool_call_id: call.args_as_dict() for call in message.tool_calls}
                continue
            self.system = message.instructions or self.system
            for part in message.parts:
                if isinstance(part, SystemPromptPart):
                    self.system = part.content
                elif isinstance(part, UserPromptPart):
                    self._hear(_text(part.content))
                elif isinstance(part, ToolReturnPart):
                    content = _text(part.files or part.model_response_str())
                    self._note(part.tool_name, calls.get(part.tool_call_id, {}), content)
                elif isinstance(part, RetryPromptPart):
                    self._note("", {}, part.model_response())
        return self

    def _hear(self, text: str) -> None:
        self.said.append(text)
        if self.task and not text.startswith(_TASK):
            return self._note("", {}, text)
        if self.task:
            outputs = [deed.args.get("output") for deed in self.deeds if deed.name == "done"]
            self.earlier.append(f"{self.task} → {outputs[-1]}" if outputs else self.task)
        self.screen.read(text)
        # The paragraph that holds the view says only how the page was opened, and what the view leaves out.
        paragraphs = FENCED.sub("\0", text).split("\n\n")
        self.task = ("\n\n".join(p for p in paragraphs if "\0" not in p) or FENCED.sub("", text)).removeprefix(_TASK)
        self.deeds = []

    def _note(self, name: str, args: dict[str, Any], text: str) -> None:
        page, before, refs = self.screen.header, self.screen.wording, self.screen.refs
        place = refs.index(args["target"]) if args.get("target") in refs else None
        self.screen.read(text, found=name == "find")
        rest = [line for line in FENCED.sub("", text).splitlines() if line and "cursor=" not in line]
        self.deeds.append(Deed(name, args, "\n".join(rest), page, place, before != self.screen.wording))


def _text(content: str | Sequence[object]) -> str:
    items = [content] if isinstance(content, str) else content
    if not all(isinstance(item, str) for item in items):
        raise SetupError(
            "The embedded model cannot see images. Use mode 'dom' and tools that give text, or another model."
        )
    return "\n".join(map(str, items))
