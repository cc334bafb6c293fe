"""Types to annotate with: each built-in tool's arguments and its `result.data`, and the records of a run.

args: ClickInput = {"target": "e12", "count": 2}
outcome: ClickOutput = (await box.call("click", args)).data
"""

from typing import Any, NotRequired, TypeAlias

from typing_extensions import TypedDict

from webhand.browser.actions.navigate import WaitUntil
from webhand.browser.actions.outcome import Outcome
from webhand.browser.input.dispatch import Button
from webhand.builtins.forms import FormField
from webhand.builtins.tabs import TabInfo, TabList
from webhand.models.usage import Usage
from webhand.records.events import (
    CallFinished,
    CallStarted,
    Event,
    HistoryCompacted,
    ModelReplied,
    RunFinished,
    RunStarted,
    StepStarted,
)
from webhand.records.steps import CallRecord, Reason, RunResult, Step
from webhand.toolbox.approval import Call
from webhand.toolbox.options import Mode, ToolboxOptions
from webhand.tools.formats import Format
from webhand.tools.result import Image
from webhand.view.model import Element, View

__all__ = [
    "ActInput", "ActOutput", "AskUserInput", "AskUserOutput", "BackInput", "BackOutput", "Button", "Call",
    "CallFinished", "CallRecord", "CallStarted", "ClickInput", "ClickOutput", "CloseTabInput", "CloseTabOutput",
    "DialogInput", "DialogOutput", "DoneInput", "DoneOutput", "DragInput", "DragOutput", "Element", "EvaluateInput",
    "EvaluateOutput", "Event", "ExtractInput", "ExtractOutput", "FillFormInput", "FillFormOutput", "FillInput",
    "FillOutput", "FindInput", "FindOutput", "FormField", "Format", "ForwardInput", "ForwardOutput", "GotoInput",
    "GotoOutput", "HistoryCompacted", "HoldInput", "HoldOutput", "HoverInput", "HoverOutput", "Image", "Mode",
    "ModelReplied", "NewTabInput", "NewTabOutput", "Outcome", "PressInput", "PressOutput", "ReadInput", "ReadOutput",
    "Reason", "ReloadInput", "ReloadOutput", "RunFinished", "RunResult", "RunStarted", "ScreenshotInput",
    "ScreenshotOutput", "ScrollInput", "ScrollOutput", "SearchInput", "SearchOutput", "SelectInput", "SelectOutput",
    "SnapshotInput", "SnapshotOutput", "Step", "StepStarted", "SwitchTabInput", "SwitchTabOutput", "TabInfo",
    "TabList", "TabsInput", "TabsOutput", "ThinkInput", "ThinkOutput", "ToolboxOptions", "TypeInput", "TypeOutput",
    "UploadInput", "UploadOutput", "Usage", "View", "WaitInput", "WaitOutput", "WaitUntil",
]  # fmt: skip


class GotoInput(TypedDict):
    url: str
    wait_until: NotRequired[WaitUntil | None]
    timeout: NotRequired[float]


class BackInput(TypedDict):
    pass


class ForwardInput(TypedDict):
    pass


class ReloadInput(TypedDict):
    ignore_cache: NotRequired[bool]


class SearchInput(TypedDict):
    query: str


class TabsInput(TypedDict):
    pass


class NewTabInput(TypedDict):
    url: NotRequired[str]


class SwitchTabInput(TypedDict):
    tab: int


class CloseTabInput(TypedDict):
    tab: NotRequired[int | None]


class SnapshotInput(TypedDict):
    target: NotRequired[str | None]
    cursor: NotRequired[str | None]
    tab: NotRequired[int | None]
    urls: NotRequired[bool]


class FindInput(TypedDict):
    query: str


class ReadInput(TypedDict):
    target: NotRequired[str | None]
    cursor: NotRequired[str | None]


class ScreenshotInput(TypedDict):
    labels: NotRequired[bool]


class ClickInput(TypedDict):
    target: str
    button: NotRequired[Button]
    count: NotRequired[int]
    modifiers: NotRequired[str | None]


class HoverInput(TypedDict):
    target: str


class DragInput(TypedDict):
    source: str
    destination: str


class HoldInput(TypedDict):
    target: str
    seconds: NotRequired[float]


class ScrollInput(TypedDict):
    target: NotRequired[str | None]
    dx: NotRequired[float]
    dy: NotRequired[float]


class FillInput(TypedDict):
    target: str
    value: str


class FillFormInput(TypedDict):
    fields: list[FormField]


class TypeInput(TypedDict):
    text: str
    target: NotRequired[str | None]
    delay: NotRequired[float]
    mistakes: NotRequired[bool]


class PressInput(TypedDict):
    keys: str


class SelectInput(TypedDict):
    target: str
    option: str | list[str]


class UploadInput(TypedDict):
    target: str
    files: list[str] | str


class DialogInput(TypedDict):
    accept: bool
    text: NotRequired[str | None]


class ActInput(TypedDict):
    instruction: str


class ExtractInput(TypedDict):
    instruction: str
    schema: NotRequired[dict[str, Any] | None]


class WaitInput(TypedDict):
    seconds: NotRequired[float | None]
    text: NotRequired[str | None]


class ThinkInput(TypedDict):
    thought: str


class AskUserInput(TypedDict):
    question: str


class EvaluateInput(TypedDict):
    script: str


class DoneInput(TypedDict):
    output: Any
    success: bool


GotoOutput: TypeAlias = Outcome
BackOutput: TypeAlias = Outcome
ForwardOutput: TypeAlias = Outcome
ReloadOutput: TypeAlias = Outcome
SearchOutput: TypeAlias = Outcome
TabsOutput: TypeAlias = TabList
NewTabOutput: TypeAlias = Outcome
SwitchTabOutput: TypeAlias = Outcome
CloseTabOutput: TypeAlias = Outcome
SnapshotOutput: TypeAlias = View
FindOutput: TypeAlias = View
ReadOutput: TypeAlias = View
ScreenshotOutput: TypeAlias = Image
ClickOutput: TypeAlias = Outcome
HoverOutput: TypeAlias = Outcome
DragOutput: TypeAlias = Outcome
HoldOutput: TypeAlias = Outcome
ScrollOutput: TypeAlias = Outcome
FillOutput: TypeAlias = Outcome
FillFormOutput: TypeAlias = Outcome
TypeOutput: TypeAlias = Outcome
PressOutput: TypeAlias = Outcome
SelectOutput: TypeAlias = Outcome
UploadOutput: TypeAlias = Outcome
DialogOutput: TypeAlias = Outcome
ActOutput: TypeAlias = Outcome
ExtractOutput: TypeAlias = Any
WaitOutput: TypeAlias = Outcome
ThinkOutput: TypeAlias = str
AskUserOutput: TypeAlias = str
EvaluateOutput: TypeAlias = Any
DoneOutput: TypeAlias = Any
