"""Following a flow's actions through a recording: finding for each one the step in which the run did the same.

The flow may leave out detours, fill a form in another order, and reach an address in another way. It may not leave
out or add a step that changes things.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

from webhand.errors import ActionError, LivePageNeededError
from webhand.flows.detours import Effect, effects_of, is_harmless
from webhand.flows.recording import RecordedPage, RecordedStep, Recording, entered_value
from webhand.flows.writes import writes_besides_login
from webhand.script.errors import ScriptHalt, StepError
from webhand.tools.tool import Tool
from webhand.view.model import Element
from webhand.view.text import clip
from webhand.view.tree.node import CHECKABLE

_LONGEST_CALL = 400  # characters of a call in an error


@dataclass
class FlowAction:
    """A call that the flow makes on `page`. `args` are as in a `RecordedStep`."""

    tool: Tool
    args: dict[str, Any]
    page: RecordedPage

    def __post_init__(self) -> None:
        """Look up the targets. Raises `StepError`, as the real step would, for one that the page lacks."""
        self.elements: dict[str, Element] = {}
        for name in self.tool.traits.target_args:
            if isinstance(target := self.args.get(name), str) and target and (tree := self.page.tree):
                try:
                    self.elements[name] = tree.element(target)
                except ActionError as error:
                    if not (self.tool.is_custom or isinstance(error, LivePageNeededError)):
                        raise StepError(str(error)) from None

    @property
    def element(self) -> Element | None:
        return next(iter(self.elements.values()), None)

    @cached_property
    def entered(self) -> str | None:
        return entered_value(self.tool, self.args, self.element)

    @property
    def changes_nothing(self) -> bool:
        """It scrolls or hovers, or gives a field the value that it has."""
        if self.entered is None or self.element is None:
            return self.tool.traits.builtin and is_harmless(self.tool.name)
        element = self.element
        held = str("checked" in element.states).lower() if element.role in CHECKABLE else element.value
        return self.entered.casefold() == held.casefold() if self.tool.name == "select" else self.entered == held

    def is_same_as(self, step: RecordedStep) -> bool:
        if self.entered is not None and step.entered is not None:
            is_option = "select" in (self.tool.name, step.name)
            same = self.entered == step.entered or (is_option and self.entered.casefold() == step.entered.casefold())
            return same and self._names_same_element("target", step)
        if self.tool.name != step.name:
            return False
        targets = [name for name in step.elements if self.args.get(name)]
        others = (self.args.keys() | step.args.keys()) - {*targets, "timeout", "wait_until", "delay"}
        return all(self.args.get(name) == step.args.get(name) for name in others) and all(
            self._names_same_element(name, step) for name in targets
        )

    def _names_same_element(self, name: str, step: RecordedStep) -> bool:
        own, recorded = self.elements.get(name), step.elements.get(name)
        if own is None or recorded is None:  # a selector that only the live page could resolve
            return self.args.get(name) == step.args.get(name)
        if self.args[name] == step.args.get(name) and step.before is self.page:
            return True
        if own.ref == recorded.ref and step.before and step.before.url == self.page.url:
            return True
        if own.role == recorded.role == "link" and own.url == recorded.url and _is_address(own.url):
            return True
        if step.before is self.page:
            return self._is_part(own, recorded)
        if (own.role, own.name) != (recorded.role, recorded.name):
            return False
        return str(self.page.durable_target(own.ref)) == step.target

    def _is_part(self, one: Element, other: Element) -> bool:
        """Whether one holds the other and nothing else to act on, as a button holds its icon."""
        tree = self.page.tree
        nodes = [node for element in (one, other) for node in tree.find(element.ref)] if tree else []
        if len(nodes) != 2:
            return False
        outer, inner = sorted(nodes, key=lambda node: node.start)
        return outer.holds(inner) and bool(outer.control) and sum(bool(node.control) for node in outer.walk()) == 1

    def __str__(self) -> str:
        step = RecordedStep("", self.tool, self.args, self.elements, self.page)
        return clip(str(step), _LONGEST_CALL)


class Follower:
    """Raises `ScriptHalt`, with the reason, when the flow departs from the run.

    Attributes:
        position: How many of the run's steps lie behind the flow.
        page: What the flow sees.
        last: The step that the flow's last action was.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, self._steps, self._effects = recording, recording.steps, effects_of(recording)
        self.position, self.page = 0, recording.page_at(0)
        self.last: RecordedStep | None = None
        self._owed: list[RecordedStep] = []  # entries that the flow has passed, and must make before the form is sent
        self._entered: dict[str, str | None] = {}  # what the flow has put into the form
        self._taken: set[tuple[str, str]] = set()
        self._visited = [self.page.url]
        self._left_to_act = range(0)

    def follow(self, action: FlowAction) -> RecordedStep | None:
        """The run's step for this action; None if the action would change nothing."""
        if owed := next(filter(action.is_same_as, self._owed), None):
            self._owed.remove(owed)
            self._entered[owed.target] = owed.entered
            return owed
        reason = None
        options: list[tuple[tuple[bool, int], int, list[RecordedStep]]] = []
        for position in self._ahead():
            step = self._steps[position]
            if not action.is_same_as(step):
                continue
            try:
                owed_then = self._skip_to(position, action)
            except ScriptHalt as halt:
                reason = reason or halt
                continue
            counted = not step.error and not (step.downloads and self._effects[position] is Effect.RETRIED)
            page = self._recording.page_at(position)
            options.append(((counted, -len(page.content ^ self.page.content)), position, owed_then))
            if counted and page.is_like(self.page):
                break
        if options:
            return self._take(*max(options, key=lambda option: option[0])[1:])
        if found := self._repeat(action) or self._reach(action):
            return found
        if action.changes_nothing:
            return None
        raise reason or ScriptHalt(f"The flow does {action}, which the run did not do here. {self._what_came_next()}")

    def follow_act(self) -> None:
        """`act` could do anything on one page, so it stands for the steps up to one that sends or leaves the page."""
        ends = (Effect.COMMIT, Effect.NAVIGATION)
        actions = [at for at in self._ahead() if not self._steps[at].tool.is_custom]
        if not actions:
            raise ScriptHalt(f"The flow calls act where the run did nothing on the page. {self._what_came_next()}")
        end = next((at for at in actions if self._effects[at] in ends), actions[-1])
        self._take(end, [])
        self._left_to_act = range(actions[0] + 1, end + 1)

    def end_act(self, tool: Tool, args: dict[str, Any]) -> None:
        """Call this before each action. If it is one of the steps that `act` stood for, `act` ended before it."""
        undecided, self._left_to_act = self._left_to_act, range(0)
        for position in undecided:
            page = self._recording.page_at(position)
            with suppress(StepError):
                if FlowAction(tool, args, page).is_same_as(self._steps[position]):
                    self.position, self.page = position, page
                    return

    def finish(self) -> None:
        """The flow has ended. After the run's last commit, whatever else it did was only to look at the result."""
        real_writes = writes_besides_login(self._steps)
        commits = [
            at
            for at, step in enumerate(self._steps)
            if self._effects[at] is Effect.COMMIT and (step in real_writes or not step.writes)
        ]
        if commits and commits[-1] < self.position:
            return
        if owed := self._pass(len(self._steps), "ends"):
            raise _left_out(owed[0], "ends")

    def _ahead(self) -> Iterator[int]:
        """The run's actions from here on, up to its next commit."""
        for position in range(self.position, len(self._steps)):
            if self._steps[position].before or self._effects[position] is Effect.COMMIT:
                yield position
            if self._effects[position] is Effect.COMMIT:
                return

    def _behind(self) -> Iterator[int]:
        """The run's actions back from here, as far as its last write. Pages from before that are out of date."""
        for position in reversed(range(self.position)):
            if self._steps[position].before:
                yield position
            if self._steps[position].writes:
                return

    def _skip_to(self, position: int, action: FlowAction) -> list[RecordedStep]:
        """Check that the flow may take this step next. Gives the entries that it would then owe."""
        step, doing = self._steps[position], f"does {action}"
        owed = self._pass(position, doing)
        skipped = range(self.position, position)
        is_retry = any(
            self._effects[at] is Effect.RETRIED or (step.target and self._steps[at].target == step.target)
            for at in skipped
        )
        anywhere = step.tool.traits.navigation == "opens" or not step.tool.injected
        if self._recording.page_at(position).url != self.page.url and not (anywhere or is_retry):
            there = self._recording.page_at(position).url
            raise ScriptHalt(f"The flow {doing} at {self.page.url}, but the run did that at {there}.")
        if step.entered is not None:
            owed = [one for one in owed if one.target != step.target]
        if step.tool.traits.navigation:
            return []
        if owed and self._effects[position] in (Effect.COMMIT, Effect.RETRIED, Effect.NAVIGATION):
            raise _left_out(owed[0], doing)
        return owed

    def _pass(self, end: int, doing: str) -> list[RecordedStep]:
        """Check that the steps from here to `end` may be left out. Gives the entries among them that are still owed."""
        start, owed, left_page = self.position, list(self._owed), False
        for at in range(self.position, end):
            if self._effects[at] is Effect.COMMIT:
                raise _left_out(self._steps[at], doing)
            if self._steps[at].before and self._recording.page_at(at + 1).is_like(self.page):
                start = at + 1  # all that the run did until here, it has undone
        for step, effect in zip(self._steps[start:end], self._effects[start:end], strict=True):
            if effect is Effect.NAVIGATION:
                owed, left_page = [], True
            elif effect is Effect.ENTRY:
                owed = [one for one in owed if one.target != step.target]
                owed += [step] if self._entered.get(step.target) != step.entered else []
            elif effect is Effect.CHANGE and not (left_page and (step.name, step.target) in self._taken):
                raise _left_out(step, doing)
        return owed

    def _take(self, position: int, owed: list[RecordedStep]) -> RecordedStep:
        self.position, self._owed = position + 1, owed
        return self._see(position)

    def _see(self, position: int) -> RecordedStep:
        """The flow is now on the page that this step led to."""
        self.last = step = self._steps[position]
        self.page = self._recording.page_at(position + 1)
        self._taken.add((step.name, step.target))
        if step.entered is not None:
            self._entered[step.target] = step.entered
        elif self._effects[position] in (Effect.COMMIT, Effect.NAVIGATION):
            self._entered = {}
        if self.page.url != self._visited[-1]:
            self._visited.append(self.page.url)
        return step

    def _repeat(self, action: FlowAction) -> RecordedStep | None:
        """An earlier step that was the same action on a page like this one, and that can do no harm twice."""
        for position in self._behind():
            step, effect = self._steps[position], self._effects[position]
            repeatable = effect in (Effect.NONE, Effect.NAVIGATION, Effect.ENTRY) or (
                step.downloads and not step.writes
            )
            moves = step.tool.traits.navigation == "moves"
            if repeatable and not moves and step.before and step.before.is_like(self.page) and action.is_same_as(step):
                return self._see(position)
        return None

    def _reach(self, action: FlowAction) -> RecordedStep | None:
        """For an action that only opens an address, a step of any kind by which the run came there."""
        if (address := self._address_of(action)) is None:
            return None

        def leads_there(position: int) -> bool:
            step, after = self._steps[position], self._recording.page_at(position + 1)
            loads = self._effects[position] is Effect.NAVIGATION or (step.before and step.before.url != after.url)
            named = step.args.get("url") or (step.element and step.element.url)
            fetched = step.downloads and not step.writes
            return not step.error and bool(
                (loads and after.url == address) or ((loads or fetched) and named == address)
            )

        if action.tool.name == "back":
            del self._visited[-1]
        if (position := next(filter(leads_there, self._behind()), None)) is not None:
            step = self._see(position)
            return RecordedStep(step.id, action.tool, action.args, value=step.value)  # without its write
        if address == self._recording.page_at(0).url and not any(step.writes for step in self._steps[: self.position]):
            self.page, self.last = self._recording.page_at(0), None
            self._visited += [address] * (self._visited[-1] != address)
            return RecordedStep("", action.tool, action.args)
        for position in filter(leads_there, self._ahead()):
            with suppress(ScriptHalt):
                if not self._steps[position].writes:
                    self._pass(position, "")
                    return self._take(position, [])
        return None

    def _address_of(self, action: FlowAction) -> str | None:
        match action.tool.name if action.tool.traits.builtin else "", action.element:
            case "goto", _:
                return urljoin(self.page.url, action.args["url"])
            case "reload", _:
                return self.page.url
            case "back", _ if len(self._visited) > 1:
                return self._visited[-2]
            case "click", Element(role="link", url=url) if _is_address(url):
                return url
        return None

    def _what_came_next(self) -> str:
        steps = [self._steps[at] for at in self._ahead() if self._effects[at] is not Effect.NONE]
        if not (steps := [*self._owed, *steps]):
            return "The run did nothing more."
        return f"The run went on with: {'; '.join(clip(str(step), _LONGEST_CALL) for step in steps[:3])}."


def _is_address(url: str | None) -> bool:
    """False for a link that only runs a script."""
    return bool(url and url.startswith("http") and not url.endswith("#"))


def _left_out(step: RecordedStep, doing: str) -> ScriptHalt:
    return ScriptHalt(f"The flow {doing}, but the run first did {clip(str(step), _LONGEST_CALL)}. Keep that step.")
