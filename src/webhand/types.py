"""Types to annotate with: each built-in tool's arguments and its `result.data`, and the records of a run.

args: ClickInput = {"target": "e12", "count": 2}
outcome: ClickOutput = (await box.call("click", args)).data
"""

from typing import Any, TypeAlias

from typing_extensions import TypedDict

from webhand.browser.actions.navigate import WaitUntil
from webhand.browser.actions.outcome import Outcome
from webhand.browser.input.dispatch import Button
from webhand.browser.inspector.console_log import ConsoleMessage
from webhand.browser.inspector.wording import RequestDetails, RequestSummary
from webhand.builtins.act_extract import *  # noqa: F403
from webhand.builtins.control import *  # noqa: F403
from webhand.builtins.debugging import *  # noqa: F403
from webhand.builtins.files import *  # noqa: F403
from webhand.builtins.forms import *  # noqa: F403
from webhand.builtins.forms import FormField
from webhand.builtins.look import *  # noqa: F403
from webhand.builtins.navigate import *  # noqa: F403
from webhand.builtins.pointer import *  # noqa: F403
from webhand.builtins.script import *  # noqa: F403
from webhand.builtins.tabs import *  # noqa: F403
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


class DoneInput(TypedDict):
    output: Any
    success: bool


DoneOutput: TypeAlias = Any

# A built-in tool's types are declared beside it, and come in through the star imports.
__all__ = [
    "Button",
    "Call",
    "CallFinished",
    "CallRecord",
    "CallStarted",
    "ConsoleMessage",
    "DoneInput",
    "DoneOutput",
    "Element",
    "Event",
    "FormField",
    "Format",
    "HistoryCompacted",
    "Image",
    "Mode",
    "ModelReplied",
    "Outcome",
    "Reason",
    "RequestDetails",
    "RequestSummary",
    "RunFinished",
    "RunResult",
    "RunStarted",
    "Step",
    "StepStarted",
    "TabInfo",
    "TabList",
    "ToolboxOptions",
    "Usage",
    "View",
    "WaitUntil",
]  # fmt: skip
__all__ += [name for name in dir() if name.endswith(("Input", "Output")) and name not in __all__]
