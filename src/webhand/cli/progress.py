"""A run on the terminal: each step on standard error as it happens, and the result on standard output."""

import json
from typing import Any

from rich.console import Console
from rich.status import Status
from rich.text import Text

from webhand.browser.actions.outcome import Outcome
from webhand.cli.error_text import error_text
from webhand.cli.script_progress import ScriptProgress
from webhand.policy.terminal import printable
from webhand.records.events import CallFinished, CallStarted, Event, ModelReplied, RunStarted, StepStarted
from webhand.records.steps import RunResult
from webhand.tools.result import ToolResult
from webhand.view.model import View
from webhand.view.text import clip


class Progress:
    """Prints a run's events. Pass it as `on_event`.

    Args:
        unchecked: What to say of a success that no check has verified.
    """

    def __init__(self, unchecked: str = "Done.") -> None:
        self._unchecked = unchecked
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._status: Status | None = None
        self._script = ScriptProgress(lambda line: self.say(f"    {line}", "dim"))

    def __call__(self, event: Event) -> None:
        self.stop_spinner()
        match event:
            case RunStarted():
                self.say(event.task, "bold")
                self.say(f"Model: {event.model}", "dim")
            case StepStarted() if event.number > 1:  # in step 1, a local model may print its download
                self._status = self._console.status("Waiting for the model")
                self._status.start()
            case ModelReplied() if event.step.text:
                self.say(f"{event.step.number:>2}  {clip(event.step.text, 300)}", "italic dim")
            case CallFinished() if event.call.parent and event.call.result:
                self._script.count(event.call.result)
            case CallStarted() if not event.call.parent:
                self._script.start()
                arguments = json.dumps(event.call.args, ensure_ascii=False) if event.call.args else ""
                self.say(f"{event.step:>2}  {event.call.name} {clip(arguments, 200)}", "cyan")
            case CallFinished() if result := event.call.result:
                header = _new_header(result)
                said = f"{result.summary} → {header}" if header else result.summary
                self.say(f"    {clip(' '.join(said.split()), 300)}", "" if result.ok else "red")

    def stop_spinner(self) -> None:
        """Remove the "Waiting for the model" line, if it is shown."""
        if self._status:
            self._status.stop()
            self._status = None

    def say(self, line: str, style: str = "") -> None:
        """Print one line on standard error, in a `rich` style."""
        self._console.print(Text(" ".join(printable(line).split("\n")), style))

    def conclude(self, result: RunResult[Any], as_json: bool, **more: Any) -> int:
        """Print the result, and return the exit status. `more` holds extra fields for the JSON."""
        usage, output = result.usage, result.shown_output
        if not result.success:
            why = error_text(result.cause) if result.cause else result.error or ""
            self.say(f"webhand: not done ({result.reason.value}). {why}", "bold red")
        if result.steps:
            cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
            tokens = f"{usage.input_tokens:,} tokens in ({usage.cached_tokens:,} cached), {usage.output_tokens:,} out"
            verdict = "Done and verified. " if result.verified else f"{self._unchecked} " if result.success else ""
            steps = f"{len(result.steps)} step{'s' * (len(result.steps) > 1)}"
            self.say(f"{verdict}{steps}, {result.seconds:.1f} s, {tokens}, {cost}", "bold")
        if result.flow_error:
            self.say(f"webhand: no flow was saved. {result.flow_error}", "bold yellow")
        if result.unconfirmed:
            self.say("A form was sent, and the site may have accepted it. Look before you run this again.", "yellow")
        if result.blocked:
            self.say(f"Blocked: {', '.join(result.blocked)}. If pages need files from there, use --allow-resources.")
        for path in result.to_dict()["attachments"]:
            self.say(f"File: {path}")
        if as_json:
            print(json.dumps(result.to_dict() | more))
        elif result.success and output is not None:
            print(printable(output if isinstance(output, str) else json.dumps(output, indent=2, ensure_ascii=False)))
        return 0 if result.success else 1


def _new_header(result: ToolResult) -> str:
    """The page's title and address, if the result shows them, which a mere change within the page does not."""
    view = result.data.view if isinstance(result.data, Outcome) else result.data
    return view.header if isinstance(view, View) and view.header in result.view_text else ""
