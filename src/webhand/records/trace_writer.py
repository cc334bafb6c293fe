"""Writing a run down as it happens: JSON Lines, so that a process that is killed loses at most its last line."""

import json
import logging
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic_core import to_jsonable_python

from webhand.browser.browser import Browser
from webhand.browser.inspector.wording import has_problems, word_problems
from webhand.browser.options import StrPath
from webhand.browser.page import Page
from webhand.builtins import BUILTINS
from webhand.errors import UsageError, WebhandError
from webhand.policy.masking import masked_values
from webhand.records import events
from webhand.records.screenshots import take_screenshot
from webhand.records.steps import CallRecord
from webhand.storage import write_private
from webhand.toolbox.approval import Call
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool
from webhand.view.model import Element

log = logging.getLogger("webhand")

FORMAT, VERSION = "webhand-trace", 1
_SCRIPT_PICTURES = 12


def version_of(first_line: bytes) -> Any:
    """The version that a trace's first line names; None if the line is not a trace's."""
    with suppress(ValueError, RecursionError):
        if isinstance(header := json.loads(first_line), dict) and header.get("format") == FORMAT:
            return header.get("version")
    return None


class Trace:
    """Writes a run's events to a file. It also watches the toolbox, to take a screenshot before each action."""

    in_full = True

    def __init__(self, path: StrPath, box: Toolbox) -> None:
        self._path, self._box = Path(path).expanduser(), box
        self._tools = {**box.registry.callable, **box.tools}
        self._started = time.perf_counter()
        self._ended = False
        self._pictured: set[str] = set()
        self._unseen: dict[str, Page] = {}  # calls whose target was off the screen
        self._announced: set[str] = set()  # the calls under way that an event has told of
        self._script_actions = 0  # of the script under way
        self._image = ""
        self._problems_read = box.browser.inspector.tick()

    def __enter__(self) -> Self:
        header = {"format": FORMAT, "version": VERSION, "started": datetime.now().astimezone().isoformat()}
        try:
            if self._path.exists() and not _is_replaceable(self._path):
                raise UsageError(f"{self._path} exists and is not a trace, so it was left alone. Use another path.")
            write_private(self._path, json.dumps(header) + "\n")
            self._file = self._path.open("ab")
        except OSError as error:
            raise UsageError(f"The trace cannot be written to {self._path}: {error.strerror}.") from None
        self._box.watchers.append(self)
        self._box.browser.inspector.start(self, bodies=False)
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        self._box.watchers.remove(self)
        self._box.browser.inspector.stop(self)
        if kind and not self._ended:
            self._write("aborted", cause=kind.__name__)  # its message has not been masked
        with suppress(OSError):
            self._file.close()

    async def on_event(self, event: events.Event) -> None:
        mask = self._box.vault.mask
        match event:
            case events.StepStarted(number=number) | events.CallStarted(step=number, call=CallRecord(parent=None)):
                await self._write_problems(step=number)
            case events.CallFinished(call=call):
                await self._write_problems(step=event.step, id=mask(call.id))
        match event:
            case events.RunStarted():
                self._write("run", task=event.task, model=event.model, url=event.url, agent=event.agent)
            case events.StepStarted():
                self._write("request", step=event.number, shown=event.shown)
            case events.ModelReplied(step=step):
                self._write("reply", step=step.number, text=step.text, usage=vars(step.usage), seconds=step.seconds)
            case events.HistoryCompacted():
                self._write("compacted", step=event.step)
            case events.CallStarted(call=call) if call.parent:
                self._announced.add(call.id)
                self._write(
                    "part", id=mask(call.id), call=mask(call.parent), name=call.name, args=self._masked(call.args)
                )
            case events.CallFinished(call=call) if call.parent and call.result:
                ok, text = call.result.ok, call.result.text
                self._write("part_result", id=mask(call.id), ok=ok, text=text, seconds=call.seconds)
                self._announced.discard(call.id)
                self._pictured.discard(call.id)
            case events.CallStarted(call=call):
                self._announced.add(call.id)
                self._write("call", step=event.step, id=mask(call.id), name=mask(call.name), args=call.args)
            case events.CallFinished(call=call) if call.result:
                ok, text = call.result.ok, call.result.text
                self._write("result", step=event.step, id=mask(call.id), ok=ok, text=text, seconds=call.seconds)
                # A call that was turned away before it could run has no picture yet. A script's shows where it failed.
                unpictured = call.id not in self._pictured or call.steps
                if not ok and unpictured and self._acts(call.name):
                    await self._picture(self._box.browser.active, call.id, "after")
                self._announced.discard(call.id)
                self._pictured.discard(call.id)
            case events.RunFinished(result=result):
                told = {key: value for key, value in result.to_dict().items() if key != "steps"}
                self._write("end", **told | {key: self._masked(told[key]) for key in ("output", "error")})
                self._ended = True

    async def before(self, call: Call, tool: Tool, page: Page | None) -> None:
        mask = self._box.vault.mask
        if not call.parent:
            self._script_actions = 0
        elif call.id not in self._announced:
            self._write("part", id=mask(call.id), call=mask(call.parent), name=call.name, args=self._masked(call.args))
        if call.element:
            self._write("target", id=mask(call.id), element=mask(str(call.element)))
        if page and self._acts(call.name) and (not call.parent or self._deserves_picture()):
            # A user's replacement may not scroll at all.
            aim = tool.traits.aims if call.name in BUILTINS and tool.function is BUILTINS[call.name].function else None
            self._pictured.add(call.id)
            if not await self._picture(page, call.id, "before", call.element, aim) and call.element:
                self._unseen[call.id] = page

    async def after(self, call: Call, result: ToolResult) -> None:
        if (page := self._unseen.pop(call.id, None)) and result.ok:  # the action has scrolled there by now
            await self._picture(page, call.id, "after", call.element)

    async def take_final_screenshot(self) -> None:
        await self._write_problems()
        await self._picture(self._box.browser.active, None, "after")

    async def _write_problems(self, step: int | None = None, id: str | None = None) -> None:
        """Write the console errors and failed requests that are new: a call's, a step's, or those at the run's end."""
        browser = self._box.browser
        if not has_problems(browser.inspector, self._problems_read):
            return
        with self._box.formatter.masked(), suppress(WebhandError):  # the user's mask has failed
            async with browser.inspecting() as inspector:
                since, self._problems_read = self._problems_read, inspector.tick()
                self._write("problems", step=step, id=id, lines=word_problems(inspector, since))

    def _deserves_picture(self) -> bool:
        """A script or a flow gets pictures of its first actions, and then of the 16th, the 32nd, the 64th and so on."""
        self._script_actions += 1
        return self._script_actions <= _SCRIPT_PICTURES or self._script_actions.bit_count() == 1

    def _acts(self, name: str) -> bool:
        tool = self._tools.get(name)
        return bool(
            tool and not tool.read_only and (tool.traits.runs_script or {Page, Browser} & set(tool.injected.values()))
        )

    async def _picture(
        self,
        page: Page | None,
        id: str | None,
        when: str,
        target: Element | None = None,
        aim: Literal["visible", "enabled"] | None = None,
    ) -> bool:
        """True if it shows the target."""
        shot = await take_screenshot(self._box.formatter, page, target, aim) if page and not self._file.closed else None
        if shot is None:
            return False
        image, self._image = (None if shot.image == self._image else shot.image), shot.image
        id = id and self._box.vault.mask(id)
        self._write("picture", id=id, when=when, url=shot.url, size=shot.size, box=shot.box, image=image)
        return shot.box is not None

    def _masked(self, value: Any) -> Any:
        """For what has not passed the teller: a tool's output, and the arguments that one tool gives another."""
        try:
            return masked_values(to_jsonable_python(value, fallback=str, bytes_mode="base64"), self._box.formatter.mask)
        except (WebhandError, ValueError):
            return "(It could not be masked, and so is left out.)"

    def _write(self, type: str, **fields: Any) -> None:
        if self._file.closed:
            return
        line = {"type": type, "at": round(time.perf_counter() - self._started, 3), **fields}
        try:
            self._file.write(json.dumps(line, default=str).encode() + b"\n")
            self._file.flush()
        except OSError as error:
            log.warning("The trace %s ends here, and the run goes on: %s.", self._path, error.strerror)
            with suppress(OSError):
                self._file.close()


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        line = file.readline(1000)
    return not line or version_of(line) is not None
