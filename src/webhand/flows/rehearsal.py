"""Running a flow against a recording. Nothing reaches the site, and none of the user's tools runs again."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.builtins.files import read_file
from webhand.errors import ActionError, ArgumentError, IncompleteRowsError, LivePageNeededError, WebhandError
from webhand.flows.follower import FlowAction, Follower
from webhand.flows.recording import RecordedPage, RecordedStep, Recording
from webhand.flows.writes import writes_besides_login
from webhand.policy.secrets import Vault
from webhand.script.errors import ScriptError, ScriptHalt, StepError
from webhand.script.interpreter import Interpreter, ScriptCallbacks
from webhand.script.placeholders import map_texts, unmarked
from webhand.script.values import ScriptValue, as_json, to_script
from webhand.tools.tool import Tool
from webhand.view.expectation import is_shown, word_missing
from webhand.view.named_target import NamedTarget
from webhand.view.tree.page_tree import PageTree

Extract = Callable[[RecordedPage, str, dict[str, Any] | None], Awaitable[Any]]
"""Asks the model, as the `extract` tool would on that page."""

ReadFile = Callable[[str], Awaitable[str]]
"""Gives the masked text of one of the run's files."""

_SHORTEST_WRITING = 12  # characters; a shorter answer from `extract` is a reading, and must agree with the run's


@dataclass
class Rehearsed:
    """What a flow did in its rehearsal.

    Attributes:
        actions: Each of its actions, with how many of the run's steps lay behind it.
        output: What it gave `done`.
        checked_last_write: After the run's last write, it expected something that had not been so before.
        written: The texts that `extract` wrote for it, which the run may have worded otherwise.
    """

    actions: list[tuple[FlowAction, int]] = field(default_factory=list)
    output: Any = None
    checked_last_write: bool = False
    written: list[str] = field(default_factory=list)


async def rehearse(
    code: str, recording: Recording, tools: Iterable[Tool], vault: Vault, extract: Extract, read: ReadFile
) -> Rehearsed:
    """Raises `ScriptError` if the flow fails, or departs from the run."""
    interpreter, rehearsal = Interpreter(vault), _Rehearsal(recording, tools, extract, read)

    async def no_sleep(seconds: float) -> None:
        pass

    try:
        await interpreter.run(code, rehearsal.tools.values(), ScriptCallbacks(rehearsal.step, no_sleep, lambda _: None))
        rehearsal.follower.finish()
    except ScriptHalt as halt:
        raise ScriptError(str(halt)) from None
    finally:
        await interpreter.close()
    return rehearsal.result


def agrees(given: Any, recorded: Any, written: list[str]) -> bool:
    """Whether two JSON values are equal, but for texts that the model wrote both times."""
    if isinstance(given, dict) and isinstance(recorded, dict):
        return given.keys() == recorded.keys() and all(agrees(given[key], recorded[key], written) for key in given)
    if isinstance(given, list) and isinstance(recorded, list):
        return len(given) == len(recorded) and all(map(agrees, given, recorded, [written] * len(given)))
    if isinstance(given, str) and isinstance(recorded, str) and any(text in given for text in written):
        return True
    return bool(given == recorded)


class _Rehearsal:
    def __init__(self, recording: Recording, tools: Iterable[Tool], extract: Extract, read: ReadFile) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.follower, self.result = Follower(recording), Rehearsed()
        self._recording, self._extract, self._read_file = recording, extract, read
        self._writes = [recording.steps.index(step) for step in writes_besides_login(recording.steps)]

    async def step(self, tool: Tool, given: dict[str, Any]) -> ScriptValue:
        given = unmarked(given)
        try:
            args = as_json(tool.parse(given))
        except ArgumentError as error:
            raise StepError(str(error)) from None
        match tool.name if not tool.is_custom else "":
            case "done":
                if not args["success"]:
                    raise ScriptHalt(f"The flow gives up ({args['output']!r:.200}), but the run succeeded.")
                self.result.output = args["output"]
                raise ScriptHalt
            case "fill_form":
                values = [self._act(self.tools["fill"], one) for one in args["fields"]]
                return values[-1] if values else self._outcome()
            case "act":
                self.follower.follow_act()
                return self._outcome()
            case "expect":
                return self._expect(args["text"], args["target"])
            case "extract" if not self._recorded(tool, args):
                return await self._ask_model(args)
            case "read_file" if tool.function is read_file.function and args["page"] is None:
                try:  # this touches no site, so the flow may read files that the run did not
                    return to_script(await self._read_file(args["path"]), str)
                except WebhandError as error:
                    raise StepError(str(error)) from None
        return self._read(tool, args) if tool.read_only else self._act(tool, args)

    def _act(self, tool: Tool, args: dict[str, Any]) -> ScriptValue:
        self.follower.end_act(tool, args)
        action = FlowAction(tool, self._as_the_run_wrote(tool, args), self.follower.page)
        self.result.actions.append((FlowAction(tool, args, action.page), self.follower.position))
        step = self.follower.follow(action)
        if step and step.failure:
            raise StepError(step.failure)
        if step and step.ended:
            self.result.output = step.value.value
            raise ScriptHalt
        return step.value if step and (step.value.kind or tool.is_custom or step.value.value) else self._outcome()

    def _as_the_run_wrote(self, tool: Tool, args: dict[str, Any]) -> dict[str, Any]:
        """Where the arguments hold free writing, those of the run's next such call that agrees in all else."""
        for step in self._recording.steps[self.follower.position :] if self.result.written else ():
            own = {name: value for name, value in args.items() if name not in step.elements}
            if step.name == tool.name and agrees(own, {name: step.args.get(name) for name in own}, self.result.written):
                candidate = args | {name: step.args.get(name) for name in own}
                if FlowAction(tool, candidate, self.follower.page).is_same_as(step):
                    return candidate
        return args

    def _outcome(self) -> ScriptValue:
        return to_script(Outcome(changed=True, url=self.follower.page.url), str)

    def _read(self, tool: Tool, args: dict[str, Any]) -> ScriptValue:
        """Answer from the page if it can be done, and else with what the same call gave in the run."""
        page = self.follower.page
        match tool.name if not tool.is_custom else "":
            case "url":
                return to_script(page.url, str)
            case "tabs":
                return page.tabs
            case "think":
                return ScriptValue()
            case "wait":
                return self._outcome()
            case "text" | "rows" | "query" | "exists" if not self._was_read_here(tool, args):
                try:
                    return to_script(_from_tree(tool.name, args, page.tree), str)
                except (LivePageNeededError, IncompleteRowsError) as error:
                    if tool.name == "exists" and self._was_found(args["target"]):
                        return to_script(True, str)
                    if not self._recorded(tool, args):
                        raise ScriptHalt(f"The run did not make this call, and a rehearsal cannot. {error}") from None
                except WebhandError as error:
                    raise StepError(str(error)) from None
        if (step := self._recorded(tool, args)) is None:
            hint = " Read the page with text, rows or query." if tool.traits.builtin else ""
            raise ScriptHalt(
                f"The run did not call {tool.name} here with {args!r:.300}, so it cannot be rehearsed.{hint}"
            )
        if step.error:
            raise StepError(step.error)
        return step.value

    def _recorded(self, tool: Tool, args: dict[str, Any]) -> RecordedStep | None:
        """The nearest same call. One that reads the page must have read a page like this one."""
        steps, position = self._recording.steps, self.follower.position
        for at in [*range(position, len(steps)), *reversed(range(position))]:
            same = steps[at].name == tool.name and (steps[at].args == args or tool.name == "ask_user")
            if same and (Page not in tool.injected.values() or self._recording.page_at(at).is_like(self.follower.page)):
                return steps[at]
        return None

    def _was_read_here(self, tool: Tool, args: dict[str, Any]) -> bool:
        """Whether the run made this call with a selector, on this very load of the page. Its answer is then exact."""
        target = args.get("target") or args.get("selector")
        step = self._recorded(tool, args) if target and not NamedTarget.parse(target) else None
        return bool(step and self._recording.page_at(self._recording.steps.index(step)) is self.follower.page)

    def _was_found(self, selector: str) -> bool:
        """Whether any of the run's calls found something with this selector, on a page like this one."""
        return any(
            selector in (step.args.get("target"), step.args.get("selector"))
            and not (step.error or step.value.value in ([], False))
            and self._recording.page_at(at).is_like(self.follower.page)
            for at, step in enumerate(self._recording.steps)
        )

    async def _ask_model(self, args: dict[str, Any]) -> ScriptValue:
        def note(text: str) -> str:
            self.result.written += [text] if len(text) >= _SHORTEST_WRITING else []
            return text

        try:
            answer = await self._extract(self.follower.page, args["instruction"], args["schema"])
        except WebhandError as error:
            raise ScriptHalt(f"extract failed: {error}") from None
        return to_script(map_texts(answer, note), str)

    def _expect(self, text: str, target: str | None) -> ScriptValue:
        follower, recording = self.follower, self._recording
        last = follower.last
        messages, shown = last.messages if last else [], self._text_of(follower.page, target)
        # The page may have changed again while the model thought. A replay looks at once.
        just_after = [last.shown] if last and target is None else []
        if not is_shown(text, [shown or "", *just_after, *(messages if target is None or shown is None else ())]):
            raise StepError(word_missing(text, target, shown, messages))
        if self._writes and follower.position > self._writes[-1]:
            pages = [step.before for step in recording.steps[: self._writes[-1] + 1] if step.before]
            before = next((page for page in reversed(pages) if page.text), pages[-1])
            # A page that the flow has opened since may always have shown the text.
            earlier = [one.before for one in recording.steps[: self._writes[0] + 1] if one.before]
            same_address = [page for page in earlier if page.url == follower.page.url][-1:]
            was_so = is_shown(text, [self._text_of(page, target) or "" for page in (before, *same_address)])
            self.result.checked_last_write |= not was_so
        return ScriptValue()

    def _text_of(self, page: RecordedPage, target: str | None) -> str | None:
        if target is None:
            return page.text
        try:
            return tree.text(target) if (tree := page.tree) else None
        except LivePageNeededError as error:
            steps = self._recording.steps
            for at in (at for at, step in enumerate(steps) if step.args.get("target") == target and not step.error):
                if steps[at].name in ("text", "expect") and self._recording.page_at(at).is_like(page):
                    return str(steps[at].args.get("text") or steps[at].value.value)
            if page is self.follower.page:
                raise ScriptHalt(f"The run did not make this call, and a rehearsal cannot. {error}") from None
        except ActionError:
            pass
        return None


def _from_tree(name: str, args: dict[str, Any], tree: PageTree | None) -> Any:
    if tree is None:
        raise ActionError("The page could not be read at this point, as while a dialog is open.")
    match name:
        case "text":
            return tree.text(args["target"])
        case "rows":
            return tree.rows(args["target"])
        case "exists":
            return bool(tree.matches(args["target"]))
    if args["selector"] is None:
        return tree.query(args["role"], args["name"], args["inside"])
    if args["role"] or args["name"]:
        raise LivePageNeededError("Give query a role and name, or a selector, but not both.")
    outer = tree.node(args["inside"]) if args["inside"] else tree.root
    return [tree.describe(node) for node in tree.find(args["selector"]) if node is not outer and outer.holds(node)]
