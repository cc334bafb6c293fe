"""What a flow file of version 1 holds.

Its texts may hold `%name%` for a variable or a secret, and `%@1%` for a value that a step reads. Texts that describe
the page are patterns, which may also hold `%*%` for any text and `%#%` for any number. In the pattern of a read,
`%?%`, `%?word%` or `%?number%` is the piece to be read.
"""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from webhand.errors import UsageError


def _has_piece(pattern: str) -> str:
    if not any(piece in pattern for piece in ("%?%", "%?word%", "%?number%")):
        raise ValueError("it has no %?% to mark what is read")
    return pattern


_ReadPattern = Annotated[str, AfterValidator(_has_piece)]
_Name = Annotated[str, Field(pattern=r"^[^\W\d][\w.-]*$")]


class _RecordedPart(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RecordedLocator(_RecordedPart):
    """An element.

    Attributes:
        role: Also "text" for plain text, and "hidden" for a file input that is not shown.
        beside: Texts that its row or section must show.
        under: The heading above it, which only breaks ties.
        columns: For a text of `beside`, the heading of the column that must hold it.
        among: The rows that a model chose it from. The choice stands while there is no other row.
    """

    role: Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$")]
    name: str
    beside: list[str] = []
    under: str = ""
    columns: dict[str, str] = {}
    among: list[str] = []


class RecordedSpot(_RecordedPart):
    """A line of the page that fits `line`. It follows one that fits `after`, or is in a table headed `columns`."""

    line: _ReadPattern
    after: str | None = None
    columns: str | None = None


class RecordedRead(_RecordedPart):
    """A value to read: from spots that must agree, or from the result of the step numbered `result`.

    Attributes:
        decimal: The number's decimal mark, if the recording showed which it was.
        was: What the value must still be.
    """

    spots: list[RecordedSpot] = []
    result: int | None = None
    path: list[str | int] | None = None
    pattern: _ReadPattern | None = None
    number: bool = False
    decimal: Literal[".", ","] | None = None
    was: str | None = None


class RecordedReaction(_RecordedPart):
    """What a step led to. At least one of `shows` must appear, and no more problems than `warns`."""

    changed: bool = False
    faithful: bool = True
    page: str | None = None
    status: int | None = None
    dialog: str | None = None
    download: bool = False
    shows: list[str] = []
    warns: int = 0


class StoredStep(_RecordedPart):
    """A call. Its `reads` are taken just before it.

    Attributes:
        tab: The position of the tab that is its argument, from 1.
        sets: The state in which a click left its checkbox or switch.
        told: Words that were taken from the agent's instructions.
    """

    tool: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]*$")]
    args: dict[str, Any] = {}
    targets: dict[str, RecordedLocator] = {}
    tab: Annotated[int, Field(ge=1)] | None = None
    sets: bool | None = None
    told: list[str] = []
    reads: dict[Annotated[str, Field(pattern=r"^@[0-9]+$")], RecordedRead] = {}
    expect: RecordedReaction | None = None
    needs_model: str | None = None


class StoredFlow(_RecordedPart):
    """A last step `done` holds the typed output, if the run had one."""

    format: Literal["webhand-flow"]
    version: Literal[1]
    task: str
    url: str | None = None
    variables: list[_Name] = []
    secrets: list[_Name] = []
    steps: list[StoredStep]


def validate(data: object) -> StoredFlow:
    try:
        flow = StoredFlow.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        place = list(map(str, problem["loc"]))
        if place[:1] == ["steps"] and len(place) > 1:
            place[:2] = [f"step {int(place[1]) + 1}"]
        raise _damaged(", ".join(place) or "its top", problem["msg"].removeprefix("Value error, ")) from None
    for number, step in enumerate(flow.steps, 1):
        for name, read in step.reads.items():
            if not (read.spots if read.result is None else 0 < read.result < number):
                raise _damaged(f"step {number}, reads, {name}", "it needs spots, or the number of an earlier step")
    return flow


def _damaged(place: str, cause: str) -> UsageError:
    return UsageError(f"The flow is damaged at {place}: {cause}. Mend it, or delete it to record anew.")
