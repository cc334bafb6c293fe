"""The conversation. It grows only at its end, so that the provider's cache holds, until it is compacted."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic_ai.computer_use import ComputerCallPart
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from webhand.agent.computer import computer_return, confirmation_of
from webhand.agent.prompts import NOTES
from webhand.records.steps import CallRecord, Step
from webhand.tools.result import Image, ToolResult
from webhand.view.text import clip, collapse_whitespace

_CHARS_PER_TOKEN = 3  # views are dense
# Their results can be flagged as errors and hold images. For the others pydantic-ai would do either by
# wrapping the text in JSON, which escapes every quote and line break of a view.
_RICH_RESULTS = ("anthropic", "google", "bedrock")


def content_of(text: str, images: Sequence[Image]) -> Any:
    pictures = [BinaryContent(image.data, media_type=image.media_type) for image in images]
    return [text or "(see the image)", *pictures] if pictures else text or "(no output)"


class History:
    """The messages of a conversation, and what is to go into the next.

    Attributes:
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
        self._open: list[ToolCallPart] = []  # calls that have no result yet
        self._ids: list[str] = []
        self._notes: list[str] = []  # what the model has been told and not yet replied to, views aside
        self._rich = False
        self.tokens = self.images = 0
        self._parts: list[ModelRequestPart] = [SystemPromptPart(system)]

    def copy(self) -> "History":
        twin = History(self.system)
        vars(twin).update(
            {name: list(value) if isinstance(value, list) else value for name, value in vars(self).items()}
        )
        return twin

    def say(self, text: str, images: Sequence[Image] = (), *, keep: bool = True) -> None:
        """Add a message. With `keep`, it is said again if the history is compacted before the model has replied."""
        self.add(UserPromptPart(content_of(text, images)), text, len(images))
        if keep and not images:
            self._notes.append(text)

    def answer(self, call: CallRecord, instead: str | None = None) -> None:
        asked = next(part for part in self._open if part.tool_call_id == call.id)
        self._open.remove(asked)
        result = ToolResult(instead) if instead or not call.result else call.result
        flagged = self._rich and not result.ok  # such a result can hold only text
        if isinstance(asked, ComputerCallPart) and not flagged:
            return self.add(computer_return(asked, result), result.text, len(result.images))
        inside = result.images if self._rich and result.ok else []
        part = ToolReturnPart(asked.tool_name, content_of(result.text, inside), call.id)
        part.outcome = "failed" if flagged else "success"
        part.metadata = confirmation_of(result) if isinstance(asked, ComputerCallPart) else None
        self.add(part, result.text, len(inside))
        if result.images and not inside:
            self.say(f"From {asked.tool_name} ({call.id}):", result.images)

    def close(self) -> None:
        """Answer the calls of a turn that was cut off."""
        for call in self.steps[-1].calls if self.steps else ():
            if any(part.tool_call_id == call.id for part in self._open):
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
        """Take a reply. A call whose id has been used before gets another, as providers refuse two of one id."""
        for call in response.tool_calls:
            if call.tool_call_id in self._ids:
                call.tool_call_id = f"{call.tool_call_id[:30]}_{len(self._ids)}"
            self._ids.append(call.tool_call_id)
        self._open, self._notes = list(response.tool_calls), []
        self._rich = (response.provider_name or "").startswith(_RICH_RESULTS)
        if response.parts:
            self.messages.append(response)
        self.tokens = max(self.tokens, response.usage.input_tokens) + response.usage.output_tokens

    def compact(self, view: str, images: Sequence[Image], room: int, is_note: Callable[[str], bool]) -> None:
        """Start again from the tasks, every memory and the page, with thoughts and steps in `room` tokens each.

        No model is asked, and no earlier message is kept: some providers refuse thinking blocks whose
        context has changed. `is_note` says, by a tool's name, whether its memories are the model's own thoughts.
        """
        calls = [call for step in self.steps for call in step.calls if call.result]
        kept = [(call.name, call.result.memory) for call in calls if call.result and call.result.memory]
        memories = dict.fromkeys(memory for name, memory in kept if not is_note(name))
        thoughts = _latest([memory for name, memory in kept if is_note(name)], room * _CHARS_PER_TOKEN)
        notes, self._notes = self._notes, []
        sections = [
            *(f"Earlier task, which is over: {task}" for task in self.tasks[:-1]),
            self.tasks[-1],
            NOTES["compacted"],
            "Remember:\n" + "\n".join(f"- {memory}" for memory in memories) if memories else "",
            "Your notes:\n" + "\n".join(f"- {thought}" for thought in thoughts) if thoughts else "",
            "Steps so far:\n" + "\n".join(_digest(self.steps, room * _CHARS_PER_TOKEN)),
            *notes,
            view,
        ]
        self.messages, self._parts, self.unread = [], [SystemPromptPart(self.system)], []
        self.tokens, self.images = len(self.system) // _CHARS_PER_TOKEN, 0
        self.say("\n\n".join(filter(None, sections)), images, keep=False)
        self._notes = notes


def _latest(thoughts: list[str], room: int) -> list[str]:
    """As many of the last as fit. A model may write one at every step, so they cannot all be kept."""
    kept: list[str] = []
    for thought in dict.fromkeys(reversed(thoughts)):
        if room <= 0:
            return ["(earlier notes are left out)", *reversed(kept)]
        kept.append(clip(thought, max(room, 1000)))
        room -= len(thought)
    return kept[::-1]


def _digest(steps: list[Step], room: int) -> Iterable[str]:
    """A line for each call, as many of the latest as fit. The last step's results, not yet read, stay whole."""
    lines: list[str] = []
    for step in reversed(steps):
        for call in reversed(step.calls):
            text = call.result.text if call.result else ""
            if step is not steps[-1]:
                text = clip(collapse_whitespace(call.result.summary if call.result else ""), 300)
            lines.append(f"{step.number}. {call.name} {clip(json.dumps(call.args, ensure_ascii=False), 200)} → {text}")
            room -= len(lines[-1]) if step is not steps[-1] else 0
        if room < 0:
            lines.append("(earlier steps are left out)")
            break
    return reversed(lines)
