"""Whether a claim that the task is done stands: the output's type and the programmer's `check` decide."""

import inspect
from contextlib import suppress
from typing import Any

from webhand.agent.config import RunConfig, RunEnd
from webhand.agent.prompts import NOTES
from webhand.agent.tool_calls import CallExecutor
from webhand.browser.events import failed_writes
from webhand.errors import ArgumentError, CheckError, UsageError, WebhandError
from webhand.records.steps import CallRecord, Reason
from webhand.threads import call_back
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult
from webhand.tools.signature import UNEVALUATED

_LONGEST_REASON = 2000  # characters


def validate_check(check: Any) -> None:
    """Now, and not once the run has sent its forms."""
    if check is None:
        return
    try:
        with suppress(ValueError):  # it has no signature to read
            inspect.signature(check, follow_wrapped=False, **UNEVALUATED).bind("page", "output")
    except TypeError:
        raise UsageError("check is a function of two arguments: def check(page, output).") from None


async def judge(call: CallRecord, config: RunConfig, executor: CallExecutor, events_told: int) -> RunEnd | None:
    """How a result that says `done` ends the run. If it does not, it becomes an error that says why.

    Args:
        events_told: How many of the browser's events had been told when the claim was made.
    """
    result, box = call.result, executor.box
    assert result
    if not result.success:
        result.message = result.message or ("Done." if result.ok else "")
        said = result.data if result.data is not None else result.error
        reason = Reason.DENIED if result.denied else Reason.GAVE_UP
        return RunEnd(reason, result.error or shown_reason(box, ToolResult(said).text) or "It gave up.", said)
    if result.validated and await executor.settle():
        result.reject(NOTES["background_first"])
        return None
    await box.browser.finish_writes()
    untold = failed_writes(box.browser.events.since(events_told))
    if failures := [one for one in untold if not box.scripts.has_seen(one)]:
        with box.formatter.masked():
            result.reject(NOTES["write_failed"].format(failures=" ".join(one.summary for one in failures[-3:])))
            await box.formatter.complete(result, box.browser.active, look=True)
        return None
    output = result.data
    try:
        if config.reader and not result.validated:
            output = config.reader.parse({"output": output})["output"]
        verdict = await _verify(output, config, box)
    except ArgumentError as error:
        verdict = str(error)
    except Exception as error:  # noqa: BLE001 - a fault in the user's check must not cost them the run's record
        cause = CheckError(shown_reason(box, f"check raised {type(error).__name__}: {error}"))
        return RunEnd(Reason.ERROR, str(cause), output, cause=cause)
    if verdict is True:
        result.message = result.message or "Done."
        return RunEnd(Reason.DONE, None, output, verified=config.check is not None)
    why = shown_reason(box, verdict) if isinstance(verdict, str) else ""
    result.reject(NOTES["check_failed"].format(reason=why).strip())
    return None


def shown_reason(box: Toolbox, text: str) -> str:
    """A reason as the model or the result gets it: masked, and cut."""
    try:
        return box.formatter.cut(text, _LONGEST_REASON)
    except WebhandError as error:  # the user's mask has failed
        return str(error)


async def _verify(output: Any, config: RunConfig, box: Toolbox) -> object:
    if config.check is None:
        return True
    try:
        return await call_back(config.check, box.browser.active, output)
    except (AssertionError, WebhandError) as error:
        return str(error)
