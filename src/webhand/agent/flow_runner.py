"""Replaying a flow as the first step of a run, and handing over to the model if it raises."""

import time
from typing import Any

from webhand.agent.config import RunEnd
from webhand.agent.loop import Run
from webhand.agent.prompts import prompt
from webhand.errors import MissingFlowInputError
from webhand.flows.file import Flow
from webhand.flows.inputs import check_inputs, tools_called
from webhand.records.events import CallFinished, CallStarted
from webhand.records.steps import CallRecord, Reason, Step
from webhand.script.errors import ScriptError
from webhand.script.interpreter import by_function_name
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool
from webhand.view.text import clip

_CALL_ID = "flow"


def flow_tools(box: Toolbox) -> list[Tool]:
    """What a flow may call. That includes the steps of `act` and of computer use, which the model may not be shown."""
    return box.registry.for_scripts(tool for name, tool in box.registry.callable.items() if name != "computer")


class FlowRunner:
    """Made before the run starts, so that a flow that cannot serve is refused before anything is done."""

    def __init__(self, run: Run, flow: Flow) -> None:
        self.run, self.flow = run, flow
        self._started: dict[str, tuple[CallRecord, float]] = {}
        vault, tools = run.box.vault, by_function_name(flow_tools(run.box))
        flow.check_task(vault.mask(run.config.task))
        check_inputs(flow, vault.variables, vault.names)
        if missing := [name for name in tools_called(flow.script) if name not in tools]:
            raise MissingFlowInputError("tool", missing)

    async def replay(self, *, has_model: bool) -> None:
        """Run the flow. If that does not end the run, the model's first request says where it stands."""
        run, box = self.run, self.run.box
        run.steps.append(Step(len(run.steps) + 1, "Replayed from the flow."))
        box.scripts.listeners.append(self)
        try:
            result = await box.run_script(self.flow.script, flow_tools(box), _CALL_ID)
        finally:
            box.scripts.listeners.remove(self)
        run.files += result.attachments
        done_so_far = result.view_text
        if isinstance(error := result.data, ScriptError):
            stop = self._place(error)
        else:
            if not result.done and run.config.reader is None:
                result.validated = True  # it has succeeded, with no output
            if await run.judge(CallRecord(_CALL_ID, "done", {}, result)):
                return
            stop = f"its end: {result.error}"
        stop = box.formatter.cut(stop, 2000)
        if not has_model:
            run.end = RunEnd(Reason.ERROR, f"The flow stopped at {stop}")
            return
        script = "\n".join(f"{number:>3} {line}" for number, line in enumerate(self.flow.script.splitlines(), 1))
        facts = {"script": box.vault.mask(script), "done": done_so_far or "(nothing)", "stop": stop}
        run.replace_opening(prompt("healing.md").format(**facts))

    def _place(self, error: ScriptError) -> str:
        lines = self.flow.script.split("\n")
        if not (error.line and error.line <= len(lines)):
            return f"its end: {error.cause}"
        return f"line {error.line}, `{clip(lines[error.line - 1].strip(), 200)}`: {error.cause}"

    async def step_started(self, id: str, parent: str, name: str, args: Any) -> None:
        """A flow's calls are those of its step, as a model's are."""
        if parent == _CALL_ID:
            step = self.run.steps[-1]
            step.calls.append(call := CallRecord(id, name, args))
            self._started[id] = call, time.perf_counter()
            await self.run.emit(CallStarted(step.number, call))

    async def step_finished(self, id: str, result: ToolResult) -> None:
        if id in self._started:
            call, started = self._started.pop(id)
            call.result, call.seconds = result, time.perf_counter() - started
            await self.run.emit(CallFinished(self.run.steps[-1].number, call))
