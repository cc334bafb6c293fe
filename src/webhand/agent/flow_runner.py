"""A run with a flow: replay it if there is one, let the model do the rest, and write what then worked."""

import time
from typing import Any

from pydantic_core import to_jsonable_python

from webhand.agent.config import RunEnd
from webhand.agent.loop import Run
from webhand.browser.events import failed_writes
from webhand.browser.options import StrPath
from webhand.errors import ArgumentError, MissingFlowInputError
from webhand.records.events import CallFinished, CallStarted
from webhand.records.steps import CallRecord, Reason, Step
from webhand.replay.flow import Flow, FlowStep, MisfitError, write_flow
from webhand.replay.player import Player
from webhand.replay.recorder import Moment, Recorder, whole_view
from webhand.replay.writer import Writer
from webhand.toolbox.approval import Call
from webhand.tools.result import ToolResult
from webhand.view.text import clip

_HANDOVER = """A recording of this task was replayed. These steps are done; do not repeat them:
{done}
It stopped at {why}. Look at the page, and carry on from here."""


class FlowRunner:
    """Made before the run starts, so that a flow that cannot serve is refused before anything is done."""

    def __init__(self, run: Run, flow: Flow | None, url: str | None) -> None:
        self.run, self.flow, self._url = run, flow, url or (flow.url if flow else None)
        self._player = Player(run.box, self._call, run.box.vault.mask(run.config.instructions or ""))
        self._told: list[str] = []
        self._healed = False
        if flow:
            self._check(flow)

    async def replay(self, has_model: bool) -> None:
        """Follow the flow as far as it fits. If that does not end the run, the model is told where it stands."""
        run = self.run
        # A flow holds the steps inside `act` and computer use, whose tools the model may not be shown.
        shown, run.box.tools = run.box.tools, run.box.registry.callable
        try:
            why = await self._follow(self.flow) if self.flow else None
        finally:
            run.box.tools = shown
        if why and not has_model:
            run.end = RunEnd(Reason.ERROR, run.box.vault.mask(f"The flow stopped at {why}."))
        elif run.end is None:
            self._healed = True
            run.box.watchers.append(Recorder(run.box, self._player.moments))
            if why:
                run.replace_opening(
                    run.box.vault.mask(_HANDOVER.format(done="\n".join(self._told) or "(none)", why=why))
                )

    async def save(self, path: StrPath) -> None:
        """After a success in which a model had a hand."""
        run, moments = self.run, self._player.moments
        if not (self._healed and run.end and run.end.reason is Reason.DONE):
            return
        left = self.flow.steps[len(moments) :] if self.flow and all(moment.step for moment in moments) else []
        if any(step.tool != "done" for step in left):
            return  # there was nothing more to do today, which says nothing of tomorrow
        last = next(call for step in reversed(run.steps) for call in step.calls if call.result and call.result.done)
        if run.config.reader and last.name == "done":
            moments.append(Moment(Call("done", {}, id=last.id), await whole_view(run.box)))
        schemas = {name: tool.schema for name, tool in run.box.registry.callable.items()}
        writer = Writer(run.config.task, run.config.instructions or "", self._url, run.box.vault, schemas)
        write_flow(writer.write(moments, self._as_written), path)

    def _check(self, flow: Flow) -> None:
        box = self.run.box
        flow.check_task(box.vault.mask(self.run.config.task))
        tools = {step.tool for step in flow.steps} - {"done"}
        for kind, missing in {
            "variable": [name for name in flow.variables if name not in box.vault.variables],
            "secret": [name for name in flow.secrets if name not in box.vault.names],
            "tool": sorted(tools - set(box.registry.callable)),
        }.items():
            if missing:
                raise MissingFlowInputError(kind, missing)

    async def _follow(self, flow: Flow) -> str | None:
        """Why the flow could not end the run, if it could not."""
        run, typed = self.run, any(step.tool == "done" for step in flow.steps)
        run.steps.append(Step(len(run.steps) + 1, "Replayed from the flow."))
        for number, step in enumerate(flow.steps, 1):
            try:
                if step.tool == "done":
                    return await self._finish(await self._output(step))
                result = await self._player.play(step)
            except MisfitError as error:
                return f"step {number} ({step.tool}): {error}"
            if result.done:
                ended = await run.judge(run.steps[-1].calls[-1])
                return None if ended else f"step {number} ({step.tool}): {result.error}"
        if run.config.reader and not typed:
            return "its end: it was recorded without a typed output"
        return await self._finish(await run.box.formatter.view())

    async def _output(self, step: FlowStep) -> Any:
        output = (await self._player.arguments(step)).get("output")
        try:
            reader = self.run.config.reader
            return reader.parse({"output": output})["output"] if reader else output
        except ArgumentError as error:
            raise MisfitError(str(error)) from None

    async def _finish(self, output: Any) -> str | None:
        result = ToolResult(done=True)
        result.data = output
        ended = await self.run.judge(CallRecord("flow_done", "done", {}, result))
        return None if ended else f"its end: {result.error}"

    async def _call(self, name: str, args: dict[str, Any]) -> ToolResult:
        run, step = self.run, self.run.steps[-1]
        call = CallRecord(f"flow_{len(step.calls) + 1}", name, args)
        step.calls.append(call)
        await run.emit(CallStarted(step.number, call))
        started = time.perf_counter()
        call.result = result = await run.box.call(name, args, call_id=call.id)
        call.seconds = time.perf_counter() - started
        if not any(one.late for one in failed_writes(run.box.browser.events.since(run.events_heard))):
            run.events_heard = (
                run.box.formatter.events_read
            )  # a step's own failures are compared with the recorded ones
        if result.ok:
            self._told.append(f"- {name}: {clip(result.summary, 1000)}")
        await run.emit(CallFinished(step.number, call))
        return result

    def _as_written(self, moment: Moment) -> dict[str, Any]:
        """A call's arguments with the model's own placeholders, which tell two variables of one value apart."""
        call = moment.call
        written = {one.id: one.args for step in self.run.steps for one in step.calls}
        args, outer = written.get(call.id), written.get(call.parent or "")
        if call.name == "done" and isinstance(args, dict):
            assert self.run.end
            whole = to_jsonable_python(self.run.end.output, by_alias=True, bytes_mode="base64", fallback=str)
            return {"output": _with_blanks(args.get("output"), whole)}
        if isinstance(outer, dict) and isinstance(fields := outer.get("fields"), list):
            args = fields[int(call.id.rpartition(".")[2]) - 1]
        return args if isinstance(args, dict) else {k: v for k, v in call.args.items() if v is not None}


def _with_blanks(written: Any, whole: Any) -> Any:
    """With the fields that the model left empty by leaving them out: that there was nothing is a finding too."""
    if not (isinstance(written, dict) and isinstance(whole, dict)):
        return written
    blanks = {key: None for key, value in whole.items() if not value}
    return blanks | {key: _with_blanks(value, whole.get(key)) for key, value in written.items()}
