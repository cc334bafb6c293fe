"""Reading a trace back: its lines, put together as the run that they tell of."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from webhand.errors import UsageError
from webhand.models.usage import Usage
from webhand.records.trace_writer import VERSION, version_of


class Picture(BaseModel):
    when: Literal["before", "after"]
    url: str
    size: tuple[int, int]
    box: tuple[float, float, float, float] | None
    image: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]+$")]


class TraceResult(BaseModel):
    ok: bool
    text: str
    seconds: float


class TraceCall(BaseModel):
    """`parts` are the calls that this one made, as `script`, `fill_form` and `act` do."""

    name: str
    args: Any
    element: str = ""
    picture: Picture | None = None
    parts: list["TraceCall"] = []
    result: TraceResult | None = None
    problems: list[str] = []

    @property
    def failed(self) -> bool:
        return self.result is not None and not self.result.ok


class TraceReply(BaseModel):
    text: str
    usage: Usage
    seconds: float


class TraceStep(BaseModel):
    """One that was replayed from a flow has neither `shown` nor `reply`."""

    step: int
    at: float
    shown: str | None = None
    reply: TraceReply | None = None
    calls: list[TraceCall] = []
    compacted: bool = False
    problems: list[str] = []


class TraceStart(BaseModel):
    task: str
    model: str
    url: str | None
    agent: str | None


class TraceEnd(BaseModel):
    output: Any
    success: bool
    verified: bool
    reason: str
    error: str | None
    usage: Usage
    attachments: list[str]
    seconds: float


class TraceReader:
    """All that a trace holds. With neither `end` nor `aborted`, its run was killed or is still going.

    Attributes:
        damaged: The numbers of the lines that could not be read.
        torn: The last of those is the file's last, and was only half written.
    """

    def __init__(self, path: Path) -> None:
        self.started: datetime | None = None
        self.start: TraceStart | None = None
        self.steps: dict[int, TraceStep] = {}
        self.last_picture: Picture | None = None
        self.last_problems: list[str] = []
        self.end: TraceEnd | None = None
        self.aborted: str | None = None
        self.seconds = 0.0
        self.damaged: list[int] = []
        self.torn = False
        self._calls: dict[str, TraceCall] = {}
        self._placed: dict[tuple[int, str], TraceCall] = {}  # a background call's id may be used again before it ends
        self._image = ""
        try:
            with path.open("rb") as file:
                _check(path, header := file.readline(1000))
                self._read(1, header)
                for number, line in enumerate(file, 2):
                    self._read(number, line)
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}.") from None

    @property
    def calls(self) -> list[TraceCall]:
        return [call for step in self.steps.values() for call in step.calls]

    @property
    def usage(self) -> Usage:
        replies = (step.reply.usage for step in self.steps.values() if step.reply)
        return self.end.usage if self.end else sum(replies, Usage())

    def _read(self, number: int, line: bytes) -> None:
        try:
            if number == 1:
                self.started = datetime.fromisoformat(json.loads(line)["started"])
            elif line.strip():
                self._add(json.loads(line))
        except (ValueError, KeyError, TypeError, RecursionError):
            self.damaged.append(number)
            self.torn = not line.endswith(b"\n")
            self._image = ""  # the line may have held the picture that the next ones repeat

    def _add(self, line: dict[str, Any]) -> None:
        """A type of line that is not known is passed over, so that more can be added within a version."""
        self.seconds = _SECONDS.validate_python(line["at"])
        match line["type"]:
            case "run":
                self.start = TraceStart(**line)
            case "request":
                self._step(line).shown = str(line["shown"])
            case "reply":
                self._step(line).reply = TraceReply(**line)
            case "compacted" if line["step"] in self.steps:
                self._step(line).compacted = True
            case "call":
                self._calls[line["id"]] = self._placed[line["step"], line["id"]] = call = TraceCall(**line)
                self._step(line).calls.append(call)
            case "part":
                outer = self._calls[line["call"]]
                self._calls[line["id"]] = call = TraceCall(**line)
                outer.parts.append(call)
            case "part_result":
                self._calls[line["id"]].result = TraceResult(**line)
            case "target":
                self._calls[line["id"]].element = str(line["element"])
            case "picture":
                picture = Picture.model_validate(line | {"image": line["image"] or self._image})
                self._image = picture.image
                if line["id"] is None:
                    self.last_picture = picture
                elif (call := self._calls[line["id"]]).picture is None or picture.box or call.parts:
                    call.picture = picture
            case "result":
                self._placed[line["step"], line["id"]].result = TraceResult(**line)
            case "problems":
                self._problems_at(line).extend(map(str, line["lines"]))
            case "end":
                self.end = TraceEnd(**line)
            case "aborted":
                self.aborted = str(line["cause"])

    def _problems_at(self, line: dict[str, Any]) -> list[str]:
        if line["id"] is not None:
            return self._calls[line["id"]].problems
        return self.last_problems if line["step"] is None else self._step(line).problems

    def _step(self, line: dict[str, Any]) -> TraceStep:
        step = TraceStep(step=line["step"], at=line["at"])
        return self.steps.setdefault(step.step, step)


_SECONDS: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, allow_inf_nan=False)])


def _check(path: Path, header: bytes) -> None:
    if not header:
        raise UsageError(f"{path} is empty. A trace is written by `webhand run --trace FILE`, or by `run(trace=...)`.")
    version = version_of(header)
    if not isinstance(version, int):
        raise UsageError(f"{path} is not a webhand trace. Give the file that `--trace` wrote, unchanged.")
    if version != VERSION:
        raise UsageError(
            f"{path} is a trace of version {version}, and this webhand reads version {VERSION}. Upgrade webhand."
        )
