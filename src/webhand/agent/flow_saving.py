"""After a recorded run has succeeded: asking the model for its flow, reviewing the answer, and writing the file."""

import time
from typing import Any

from webhand.agent.flow_runner import flow_tools
from webhand.agent.loop import Run
from webhand.agent.prompts import NOTES, prompt
from webhand.browser.options import StrPath
from webhand.builtins import BUILTINS
from webhand.builtins.act_extract import extract_from
from webhand.builtins.define import builtin
from webhand.builtins.files import find_file
from webhand.errors import ArgumentError, WebhandError
from webhand.files.reading import file_text
from webhand.flows.draft import DraftWriter
from webhand.flows.file import Flow, holds, with_header, write_flow
from webhand.flows.recorder import Recorder
from webhand.flows.recording import RecordedPage, Recording
from webhand.flows.review import Reviewer
from webhand.policy.masking import masked_values
from webhand.records.events import CallFinished, CallStarted
from webhand.records.steps import CallRecord
from webhand.script.values import as_json
from webhand.tools.result import ToolResult
from webhand.view.model import Line
from webhand.view.text import escape_markers

TRIES = 3


class FlowNotSavedError(WebhandError):
    """Its message becomes the result's `flow_error`."""


@builtin(read_only=True)
def save_flow(code: str, unused: list[str] | None = None) -> tuple[str, list[str]]:
    """Save a script that does this task again, on other days and with other values, with no model.

    Args:
        unused: The variables that the task never needs.
    """
    return code, unused or []


class FlowSaver:
    """Saves one run's flow.

    Args:
        earlier: The flow that this run replayed until it stopped.
        url: The start address as it was given, with its `%name%`s.
    """

    def __init__(self, run: Run, recorder: Recorder, path: StrPath, earlier: Flow | None, url: str | None) -> None:
        self._run, self._recorder, self._path, self._earlier = run, recorder, path, earlier
        mask = run.box.vault.mask
        self._task, self._url = mask(run.config.task), url and mask(url)
        self._instructions = mask(run.config.instructions or "")

    async def save(self) -> None:
        """Raises a `WebhandError` that says why no flow was saved."""
        self._check_file()
        code = await self._ask(await self._recorder.finish())
        text = with_header(self._task, self._url, self._run.box.vault.mask(code))
        self._check_file()
        if self._earlier and self._earlier.stored.split() == text.split():
            return
        try:
            write_flow(self._path, text)
        except OSError as error:
            raise FlowNotSavedError(f"{self._path} cannot be written: {error.strerror}.") from None

    def _check_file(self) -> None:
        if not holds(self._path, self._earlier):
            raise FlowNotSavedError(f"{self._path} was changed during this run, and has been left as it is.")

    async def _ask(self, recording: Recording) -> str:
        """The first script that passes the review."""
        run, reviewer = self._run, self._reviewer(recording)
        assert run.history
        history = run.history.copy()  # a run that goes on from this one has no use for these turns
        history.say(self._request(recording))
        problems: list[str] = []
        for _ in range(TRIES):
            response = await run.ask(history, [save_flow])
            step, code, problems = run.steps[-1], None, [NOTES["ask_for_flow"]]
            if not step.calls:
                history.say(problems[0])
            for call, asked in zip(step.calls, response.tool_calls, strict=True):
                await run.emit(CallStarted(step.number, call))
                started = time.perf_counter()
                if call.name != save_flow.name or code is not None:
                    call.result = ToolResult(error=NOTES["only_save_flow"])
                elif response.finish_reason == "length":
                    call.result = ToolResult(error=NOTES["cut_off"])
                else:
                    code, problems = await _review(reviewer, asked.args)
                    said = run.box.formatter.cut(escape_markers("\n".join(problems)), 4000)
                    call.result = ToolResult(error=f"Not saved.\n{said}") if problems else ToolResult("Accepted.")
                call.result.name, call.seconds = call.name, time.perf_counter() - started
                history.answer(call)
                await run.emit(CallFinished(step.number, call))
            if code is not None:
                return code
        raise FlowNotSavedError(f"The model's flow was refused {TRIES} times. The last time: {' '.join(problems)}")

    def _request(self, recording: Recording) -> str:
        run, vault = self._run, self._run.box.vault
        assert run.end
        calls: list[CallRecord] = [call for step in run.steps[bool(self._earlier) :] for call in step.calls]
        output = masked_values(as_json(run.end.output), vault.mask)
        draft = DraftWriter(recording, vault.variables, f"{self._task}\n{self._instructions}").write(calls, output)
        parts = [
            prompt("revising.md" if self._earlier else "recording.md"),
            f"```python\n{escape_markers(draft)}\n```",
            prompt("flow_rules.md"),
            "" if "script" in run.box.tools else BUILTINS["script"].description,
            NOTES["typed_flow" if run.config.reader else "untyped_flow"],
        ]
        return run.box.formatter.mask("\n".join(filter(None, parts)))

    def _reviewer(self, recording: Recording) -> Reviewer:
        run = self._run
        assert run.end

        async def extract(page: RecordedPage, instruction: str, schema: dict[str, Any] | None) -> Any:
            lines = [Line("", [text], text) for text in escape_markers(page.text).splitlines()]
            return await extract_from(lines, page.url, instruction, schema, run.meters[-1], run.box.vault.mask)

        async def read_file(path: str) -> str:
            with run.box.formatter.masked():
                return await file_text(find_file(path, run.box.produced_files(), run.box.registry.files))

        return Reviewer(
            recording,
            flow_tools(run.box),
            run.box.vault,
            extract,
            read_file,
            task=self._task,
            instructions=self._instructions,
            url=self._url or "",
            output_reader=run.config.reader,
            output=run.end.output,
        )


async def _review(reviewer: Reviewer, args: Any) -> tuple[str | None, list[str]]:
    """The code if it may be saved, or else the reasons why not."""
    try:
        code, unused = save_flow.invoke(save_flow.parse(args))
    except ArgumentError as error:
        return None, [str(error)]
    problems = await reviewer.problems(code, unused)
    return None if problems else code, problems
