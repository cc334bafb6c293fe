"""The conversation. It grows only at its end, so that the provider's cache holds, until it is compacted."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_core import to_json

from webhand.agent.prompts import NOTES
from webhand.records.steps import CallRecord, Step
from webhand.tools.result import Image
from webhand.view.text import clip

_CHARS_PER_TOKEN = 3  # views are dense


def content_of(text: str, images: Sequence[Image]) -> Any:
    pictures = [BinaryContent(image.data, media_type=image.media_type) for image in images]
    return [text or "(see the image)", *pictures] if pictures else text or "(no output)"


class History:
    """Attributes:
    tokens: The size of the next request: the provider's own count for the last one, and a guess for the rest.
    unread: The text that has been added since the last request.
    """

    def __init__(self, system: str) -> None:
        self.system = system
        self.tasks: list[str] = []
        self.steps: list[Step] = []  # of this run and of those that it continues
        self.messages: list[ModelMessage] = []
        self.unread: list[str] = []
        self.offered: object = None  # the tools that the messages were written under
        self._open: list[str] = []
        self.tokens = self.images = 0
        self._parts: list[ModelRequestPart] = [SystemPromptPart(system)]

    def copy(self) -> "History":
        twin = History(self.system)
        vars(twin).update(
            {name: list(value) if isinstance(value, list) else value for name, value in vars(self).items()}
        )
        return twin

    def say(self, text: str, images: Sequence[Image] = ()) -> None:
        self.add(UserPromptPart(content_of(text, images)), text, len(images))

    def answer(self, call: CallRecord, instead: str | None = None) -> None:
        text, images = (call.result.text, call.result.images) if call.result and not instead else (instead or "", [])
        self.add(ToolReturnPart(call.name, content_of(text, images), call.id), text, len(images))
        self._open.remove(call.id)

    def close(self) -> None:
        """Answer the calls of a turn that was cut off."""
        for call in self.steps[-1].calls if self.steps else ():
            if call.id in self._open:
                self.answer(call)

    def add(self, part: ModelRequestPart, text: str, images: int) -> None:
        self._parts.append(part)
        self.unread.append(text)
        self.tokens += len(text) // _CHARS_PER_TOKEN
        self.images += images

    def request(self) -> list[ModelMessage]:
        """All the messages, with what was added since the last reply as the last of them."""
        if self._parts:
            self._parts.sort(key=lambda part: isinstance(part, UserPromptPart))  # results directly follow their calls
            self.messages.append(ModelRequest(self._parts))
            self._parts, self.unread = [], []
        return self.messages

    def replied(self, response: ModelResponse) -> None:
        self._open = [call.tool_call_id for call in response.tool_calls]
        if response.parts:
            self.messages.append(response)
        self.tokens = max(self.tokens, response.usage.input_tokens) + response.usage.output_tokens

    def compact(self, view: str, images: Sequence[Image], room: int) -> None:
        """Start again from the tasks, every memory, a digest of the steps in `room` tokens, and the page.

        No model is asked, and no earlier message is kept: some providers refuse thinking blocks whose
        context has changed.
        """
        calls = [call for step in self.steps for call in step.calls if call.result]
        memories = dict.fromkeys(call.result.memory for call in calls if call.result and call.result.memory)
        notes = [
            str(part.content)
            for part in self._parts
            if isinstance(part, UserPromptPart) and isinstance(part.content, str)
        ]
        notes = [note for note in notes if note not in self.tasks and "<page>" not in note]
        sections = [
            *(f"Earlier task, which is over: {task}" for task in self.tasks[:-1]),
            self.tasks[-1],
            NOTES["compacted"],
            "Remember:\n" + "\n".join(f"- {memory}" for memory in memories) if memories else "",
            "Steps so far:\n" + "\n".join(_digest(self.steps, room * _CHARS_PER_TOKEN)),
            *notes,
            view,
        ]
        self.messages, self._parts, self.unread = [], [SystemPromptPart(self.system)], []
        self.tokens, self.images = len(self.system) // _CHARS_PER_TOKEN, 0
        self.say("\n\n".join(filter(None, sections)), images)


def _digest(steps: list[Step], room: int) -> Iterable[str]:
    """A line for each call, as many of the latest as fit. The last step's results, not yet read, stay whole."""
    lines: list[str] = []
    for step in reversed(steps):
        for call in reversed(step.calls):
            text = call.result.text if call.result else ""
            if step is not steps[-1]:
                text = clip(" ".join(text.partition("<page>")[0].split()), 300)
            lines.append(f"{step.number}. {call.name} {clip(to_json(call.args).decode(), 200)} → {text}")
            room -= len(lines[-1]) if step is not steps[-1] else 0
        if room < 0:
            lines.append("(earlier steps are left out)")
            break
    return reversed(lines)
