"""The relay as a pydantic-ai model: it writes each request into a folder, and waits for the reply to appear there."""

import asyncio
import fcntl
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from pydantic_ai.usage import RequestUsage
from tokenizers import Tokenizer

from benchmarks.relay import answer
from benchmarks.relay.requests import Request, compact, read_request, read_response, render


def folder_of(name: str) -> Path:
    """Where the relay of this name meets its answerer. It holds only requests and replies."""
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError(f"A relay's name has only letters, digits, '-' and '_', not {name!r}.")
    return Path(tempfile.gettempdir()).resolve() / "webhand-relay" / name


@cache
def _gpt2() -> Tokenizer:
    return Tokenizer.from_pretrained("openai-community/gpt2")


@cache  # every request repeats the earlier messages
def gpt2_tokens(text: str) -> int:
    return len(_gpt2().encode(text).ids)


@dataclass
class Cost:
    """What the requests of one run came to.

    Attributes:
        turns: Requests, those that a tool such as `extract` makes included.
        new_tokens: In messages that no earlier request held. The system prompt and the tools are left out.
        input_tokens: In all of every request, as if nothing were cached.
        pictures: New pictures, which are not counted as tokens.
    """

    turns: int = 0
    new_tokens: int = 0
    new_characters: int = 0
    input_tokens: int = 0
    input_characters: int = 0
    output_tokens: int = 0
    pictures: int = 0


class Relay(FunctionModel):
    """A model whose replies come from whoever runs `<folder>/relay`. Use it through `open_relay`."""

    def __init__(self, folder: Path, tokens: Callable[[str], int]) -> None:
        super().__init__(self._reply, model_name="relay")
        self.folder, self._tokens = folder, tokens
        self._number = 0
        self._one_at_a_time = asyncio.Lock()
        self.begin()

    def begin(self, heading: str = "", transcript: Path | None = None) -> None:
        """Start a run: forget the earlier requests, count from zero, and append all that is said to `transcript`."""
        self.cost = Cost()
        self._heading, self._transcript = heading, transcript
        self._answered: dict[int, Request] = {}  # by number, each with its reply as its last message

    async def _reply(self, messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        async with self._one_at_a_time:
            request = read_request(messages, info.function_tools, self.folder)
            self._number += 1
            text, known = self._describe(request)
            response = await self._exchange(request, text)
            response.usage = self._count(request, known, response)
            self._answered[self._number] = replace(request, messages=[*request.messages, read_response(response)])
            return response

    def _describe(self, request: Request) -> tuple[str, int]:
        """The text for the answerer, and how many of the request's messages it leaves out as known."""
        shared = [(request.shared_with(earlier), number) for number, earlier in self._answered.items()]
        known, number = max(shared, default=(0, 0))
        known = min(known, len(request.messages) - 1)
        earlier = self._answered[number] if known else None
        if earlier is None:
            relation = "a new conversation"
        elif known == len(earlier.messages):
            relation = f"continues request {number} and your reply"
        else:
            relation = f"keeps only the first {known} messages of request {number}"
        lines = [self._heading, f"=== Request {self._number}: {relation} ===", render(request, earlier, known)]
        self._heading = ""
        return "\n".join(filter(None, lines)), known

    async def _exchange(self, request: Request, text: str) -> ModelResponse:
        stem = self.folder / f"{self._number:05}"
        answer.write_whole(stem.with_suffix(".request.json"), json.dumps(asdict(request)))
        answer.write_whole(stem.with_suffix(".request.txt"), text)
        self._record(text)
        while not stem.with_suffix(".reply.json").exists():
            await asyncio.sleep(0.05)
        reply = json.loads(stem.with_suffix(".reply.json").read_text())
        calls = [ToolCallPart(call["name"], call["arguments"]) for call in reply["calls"]]
        response = ModelResponse([TextPart(reply["text"]), *calls] if reply["text"] else calls)
        self._record(f"=== Reply {self._number} ===\n{read_response(response).text}\n")
        return response

    def _record(self, text: str) -> None:
        if self._transcript:
            with self._transcript.open("a", encoding="utf-8", errors="replace") as file:
                print(text, file=file)

    def _count(self, request: Request, known: int, response: ModelResponse) -> RequestUsage:
        new = request.messages[known:]
        whole = [request.system, compact(request.tools), *(message.text for message in request.messages)]
        usage = RequestUsage(
            input_tokens=sum(map(self._tokens, whole)), output_tokens=self._tokens(read_response(response).text)
        )
        self.cost.turns += 1
        self.cost.new_tokens += sum(self._tokens(message.text) for message in new)
        self.cost.new_characters += sum(len(message.text) for message in new)
        self.cost.input_tokens += usage.input_tokens
        self.cost.input_characters += sum(map(len, whole))
        self.cost.output_tokens += usage.output_tokens
        self.cost.pictures += sum(len(message.pictures) for message in new)
        return usage


@contextmanager
def open_relay(folder: Path, tokens: Callable[[str], int] = gpt2_tokens) -> Iterator[Relay]:
    """A relay in `folder`, in place of any that has ended there. The answerer's command is `<folder>/relay`."""
    if answer.is_running(folder):
        raise ValueError(f"A relay is already running in {folder}.")
    tokens("")  # a tokenizer that cannot be loaded should fail before anyone has answered
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = folder / "relay"
        command.write_text(f"#!{Path(sys.executable).resolve()} -I\n{Path(answer.__file__).read_text()}")
        command.chmod(0o700)
        yield Relay(folder, tokens)
        (folder / "finished").touch()
