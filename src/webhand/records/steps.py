"""What a run did, and how it ended."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic_core import to_jsonable_python

from webhand.errors import WebhandError
from webhand.models.usage import Usage
from webhand.policy.masking import masked_values
from webhand.tools.result import ToolResult

Output = TypeVar("Output")


@dataclass
class CallRecord:
    """A call as the model, or its script, made it.

    Attributes:
        args: Text, if they were not valid JSON.
        result: None until the call ends. For a script's step it has only the text, on one line.
        parent: For a script's step, the id of the `script` call.
        steps: For a `script` call, the calls that the script made.
    """

    id: str
    name: str
    args: Any
    result: ToolResult | None = None
    seconds: float = 0
    parent: str | None = None
    steps: list["CallRecord"] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        result = self.result
        outcome = {"ok": result.ok, "text": result.text} if result else {"ok": False, "text": "Not finished."}
        return {
            "id": self.id,
            "name": self.name,
            "args": self.args,
            **outcome,
            "seconds": round(self.seconds, 3),
            **({"steps": [step.to_dict() for step in self.steps]} if self.steps else {}),
        }


@dataclass
class Step:
    """One reply of the model, and its calls. `seconds` is how long the model took."""

    number: int
    text: str = ""
    calls: list[CallRecord] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        calls = [call.to_dict() for call in self.calls]
        return {**vars(self), "calls": calls, "usage": vars(self.usage), "seconds": round(self.seconds, 3)}


class Reason(StrEnum):
    """Why a run ended."""

    DONE = "done"  # `done`, or a tool, said that the task is complete
    GAVE_UP = "gave_up"  # `done`, or a tool, said that it is not
    NO_DONE = "no_done"  # the model answered in prose, also when asked for `done`
    LOOP = "loop"  # the model kept repeating a call that changed nothing
    MAX_STEPS = "max_steps"
    TIMEOUT = "timeout"
    TOKEN_LIMIT = "token_limit"
    DENIED = "denied"  # `Deny(stop=True)`
    STOPPED = "stopped"
    MODEL_ERROR = "model_error"
    ERROR = "error"  # the start address did not load, `check` raised, or a flow no longer fits


@dataclass(repr=False)
class RunResult(Generic[Output]):
    """How a run ended, and what it took.

    Attributes:
        output: Of the type asked for if the run succeeded; otherwise the model's explanation, or None.
        verified: The programmer's `check` passed.
        error: Why the run did not succeed, in a sentence.
        attachments: Downloads, and the files that tools attached.
        blocked: The sites that `allowed_domains` kept a request from: candidates for `allowed_resources`.
        flow_error: Why a run that was to record or revise a flow has saved none, although it succeeded.
        unconfirmed: It sent a write, other than to log in, and then ended with neither success nor a plain failure.
            The site may have applied that write, so look before you run the task again.
        cause: The error as an exception, with secrets masked, if the start address did not load or `check` raised.
    """

    output: Output
    success: bool
    verified: bool
    reason: Reason
    error: str | None
    steps: list[Step]
    usage: Usage
    attachments: list[Path]
    seconds: float
    blocked: list[str] = field(default_factory=list)
    flow_error: str | None = None
    unconfirmed: bool = False
    cause: WebhandError | None = field(default=None, compare=False)
    _continuation: Any = field(default=None, compare=False)  # what `after=` goes on from
    _mask: Any = field(default=str, compare=False)

    @property
    def shown_output(self) -> Any:
        """The output as JSON values with the secrets masked: a tool that ends a run may have returned one."""
        return masked_values(to_jsonable_python(self.output, fallback=str, bytes_mode="base64"), self._mask)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, safe to print or store."""
        return {
            "output": self.shown_output,
            "success": self.success,
            "verified": self.verified,
            "reason": self.reason.value,
            "error": self.error,
            "steps": [step.to_dict() for step in self.steps],
            "usage": vars(self.usage),
            "attachments": [self._mask(str(path)) for path in self.attachments],
            "seconds": round(self.seconds, 3),
            "blocked": self.blocked,
            "flow_error": self.flow_error,
            "unconfirmed": self.unconfirmed,
        }

    def __repr__(self) -> str:
        error = f", error={self.error!r}" if self.error else ""
        output = repr(self.shown_output)[:500]
        return f"RunResult(success={self.success}, reason={self.reason.value!r}{error}, output={output})"
