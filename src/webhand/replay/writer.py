"""From what a run did to a flow. Whatever cannot be traced to a source is left to a model."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from webhand.builtins import BUILTINS
from webhand.policy.secrets import Vault
from webhand.replay import copies, locating, reactions
from webhand.replay.flow import VERSION, Copy, Flow, FlowStep
from webhand.replay.patterns import PLACEHOLDER, Givens, outside_placeholders, word
from webhand.replay.recorder import Moment
from webhand.tools.schema import Schema
from webhand.view.model import Element, View
from webhand.view.text import clip, collapse_whitespace

# The arguments of built-ins that hold data. Their others say how to act, and are kept as they are.
_DATA = {"fill": "value", "type": "text", "search": "query", "dialog": "text", "upload": "files", "evaluate": "script"}
_CHOSEN = ("checkbox", "radio", "switch", "combobox", "listbox", "option", "menuitemradio", "tab")
_MOST_PIECES = 4


class UntraceableError(Exception):
    """A value came from the model itself."""


class Writer:
    """`schemas` are those of the tools, by name."""

    def __init__(
        self, task: str, instructions: str, url: str | None, vault: Vault, schemas: Mapping[str, Schema]
    ) -> None:
        self.task, self.url, self.vault = vault.mask(task.strip()), url and vault.mask(url), vault
        self.givens = Givens(f"{self.task}\n{vault.mask(instructions)}", vault.variables)
        self.steps: list[FlowStep] = []
        self.moments: list[Moment] = []
        self._reads = 0
        self._schemas = schemas
        self._fields: dict[str, Any] = {}  # the schema of each name in the arguments of the step at hand

    def write(self, moments: list[Moment], spelled: Callable[[Moment], dict[str, Any]]) -> Flow:
        """`spelled` gives a call's arguments as the model wrote them, placeholders and all."""
        self._reads = max((int(name[1:]) for m in moments if m.step for name in m.step.reads), default=0)
        for moment in moments:
            step = moment.step.model_copy(deep=True) if moment.step else FlowStep(tool=moment.call.name, tab=moment.tab)
            self.steps.append(step)
            self.moments.append(moment)
            if moment.step is None:
                self._describe(step, moment, spelled(moment))
        self._hold_answers()
        self._add_reactions()
        url = self.url and self._address(self.url, check=False)
        text = " ".join([url or "", *(step.model_dump_json(exclude={"expect"}) for step in self.steps)])
        used = set(re.findall(r"(?=%([\w.-]+)%)", text))
        for name in self.vault.variables:
            if name not in used and f"%{name}%" in self.task:
                self._blame_choice(name)
        variables = [name for name in self.vault.variables if name in used or f"%{name}%" in self.task]
        secrets = [name for name in self.vault.names if name in used]
        return Flow(
            format="webhand-flow",
            version=VERSION,
            task=self.task,
            url=url,
            variables=variables,
            secrets=secrets,
            steps=self.steps,
        )

    def _hold_answers(self) -> None:
        """A person's answer, or a tool's yes or no, that no step uses was the reason for going on."""
        used = {copy.result for step in self.steps for copy in step.reads.values()}
        for number, moment in enumerate(self.moments[:-1], 1):
            if number not in used and (moment.call.name == "ask_user" or moment.text in ("true", "false")):
                self._add_read(self.steps[number], Copy(result=number, was=moment.text.strip()))

    def _add_reactions(self) -> None:
        """Last, when it is known which texts are data. One that a later step reads may be anything at this one."""
        for number, (step, moment) in enumerate(zip(self.steps, self.moments, strict=True), 1):
            self.givens.unread = {name for later in self.steps[number:] for name in later.reads}
            if moment.outcome:
                step.expect = reactions.describe(step.tool, moment.before, moment.outcome, moment.after, self.givens)

    def _describe(self, step: FlowStep, moment: Moment, args: dict[str, Any]) -> None:
        self._fields = dict(_fields(self._schemas.get(step.tool)))
        for argument, sighting in moment.sightings.items():
            if sighting is None:
                step.needs_model = "its target has no role and name to be found by"
                continue
            self._trace_row(sighting)
            step.targets[argument], doubt = locating.describe(sighting, self.givens)
            step.needs_model = step.needs_model or doubt
            if step.tool == "click":
                step.sets = _state_set(sighting.element, moment.after)
        for name, value in args.items():
            if name in moment.sightings or (name == "tab" and moment.tab):
                continue
            try:
                step.args[name] = self._argument(step, name, value)
            except UntraceableError as error:
                step.needs_model = step.needs_model or f"its {name} {error}"

    def _trace_row(self, sighting: locating.Sighting) -> None:
        """A row may have been picked by what a tool returned."""
        for text in [sighting.element.name, *sighting.own.texts]:
            if len(text) > 2 and not self.givens.says(text) and self.givens.named(text) == text:
                self._copy(text, pages=False)

    def _argument(self, step: FlowStep, name: str, value: Any) -> Any:
        if step.tool == "done":
            return self._value(value, judged=True)
        if step.tool not in BUILTINS:
            return self._value(value, judged=False, name=name)
        if name == "url":
            return self._address(value, check=True)
        picks = step.tool == "select" or any(target.role in _CHOSEN for target in step.targets.values())
        typed = _DATA.get(step.tool) == name
        if not typed and name not in ("option", "text"):
            return value
        try:
            return self._value(value, judged=False, pages=not picks)
        except UntraceableError:
            may_rank = (self.givens.ranks or self.givens.foreign) and picks and re.search(r"\d", str(value))
            if may_rank or (typed and not (picks and self._is_offered(str(value)))):
                raise
            if step.tool == "select" and isinstance(value, str):
                self._hold(value)
            return value  # one of the page's own choices

    def _hold(self, option: str) -> None:
        """An option that the page's text also names may have been chosen for that reason."""
        if any(one and one.element.value == option for one in self.moments[-1].sightings.values()):
            return
        for moment, step in zip(reversed(self.moments), reversed(self.steps), strict=True):
            if moment.before and (found := copies.from_page(option, moment.before, self.givens)):
                self._add_read(step, found.model_copy(update={"was": collapse_whitespace(option)}))
                return

    def _is_offered(self, value: str) -> bool:
        sighting = self.moments[-1].sightings.get("target")
        return bool(sighting and (sighting.element.role != "combobox" or "options" in sighting.element.detail))

    def _value(self, value: Any, judged: bool, pages: bool = True, name: str = "") -> Any:
        """`judged` is for output, in which a yes, a no or the length of a list is itself a finding."""
        if isinstance(value, dict | list | bool) or value is None:
            if (judged or isinstance(value, dict | list)) and (copied := self._copy(value, pages=False)):
                return copied
            if isinstance(value, dict):
                return {self._key(key): self._value(item, judged, name=key) for key, item in value.items()}
            if isinstance(value, bool) and not judged and self.steps[-1].tool not in BUILTINS:
                return self._flag(name, value)
            items = [self._value(item, judged, name=name) for item in value] if isinstance(value, list) else value
            if judged or (isinstance(value, list) and "%@" in str(items)):
                raise UntraceableError(f"holds a {'list' if isinstance(value, list) else 'finding'} that a model made")
            return items
        if judged and value == "":
            raise UntraceableError("holds a finding that a model made")
        if not isinstance(value, str):
            named = self._named(f"{value:.15g}")
            if PLACEHOLDER.fullmatch(named):  # an answer may equal a variable by chance
                return (self._copy(value, pages) if judged else None) or named
            literal = value if self._is_literal(named, judged) else None
            found = (self._copy(value, pages) if judged or literal is None else None) or literal
            if found is None:
                raise UntraceableError("is a number that a model worked out")
            if found is literal:
                self._note_told(named)
            return found
        parts = PLACEHOLDER.split(self._named(value))
        return "".join(f"%{part}%" if i % 2 else self._text(part, judged, pages) for i, part in enumerate(parts))

    def _note_told(self, literal: str) -> None:
        if not Givens(self.task, {}).says(literal):
            self.steps[-1].told.append(literal)

    def _key(self, key: str) -> str:
        """The keys of a free-form dict are data: tomorrow there may be others."""
        named = key if key in self._fields else self._named(key)
        if not (key in self._fields or PLACEHOLDER.fullmatch(named) or self.givens.says(key.replace("_", " "))):
            raise UntraceableError(f"has a key that a model chose: {clip(key, 40)!r}")
        return named

    def _flag(self, name: str, value: bool) -> bool | str:
        """A yes or no for a tool is a finding, unless it is the default or the task orders it by name."""
        holders = [key for key, text in self.vault.variables.items() if text.lower() == str(value).lower()]
        if name in holders or (len(holders) == 1 and holders[0] not in self._fields):
            return f"%{name if name in holders else holders[0]}%"
        ordered = not self.givens.asks and self.givens.says(name.replace("_", " "))
        if ordered or self._fields.get(name, {}).get("default") is value:
            return value
        if copied := self._copy(value, pages=False):
            return copied
        raise UntraceableError("holds a yes or no that a model decided")

    def _is_literal(self, text: str, judged: bool) -> bool:
        """An answer may be in the task's own words and still be a finding: "open or closed?", "how many of the 3?"."""
        if not (judged and (self.givens.asks or not re.search(r"[^\W\d]", text))):
            return self.givens.says(text)
        earlier = " ".join(step.model_dump_json(include={"args", "targets"}) for step in self.steps[:-1])
        view = self.moments[-1].before
        rows = [row[0] for table in (view.tables if view else ()) for row in table[1:] if self.givens.says(row[0])]
        return self.givens.says(text) and (
            bool(word(text).search(earlier)) or (rows == [text] and not self.givens.ranks)
        )

    def _named(self, text: str) -> str:
        """With each variable that the model spelled out as its placeholder again."""
        variables = self.vault.variables
        for name, value in sorted(variables.items(), key=lambda item: -len(item[1])):
            if value.strip() and (len(value) > 2 or text == value):
                exact = re.compile(word(value).pattern)
                if (named := outside_placeholders(text, exact, f"%{name}%")) != text:
                    if list(variables.values()).count(value) > 1:
                        raise UntraceableError("could be either of two variables that had the same value")
                    text = named
        return text

    def _text(self, text: str, judged: bool, pages: bool) -> str:
        """Text as a few runs of words, each from the task or copied."""
        words, start, traced = list(re.finditer(r"\w+", text)), 0, ""
        if not words:
            return text
        for _ in range(_MOST_PIECES):
            for begin, end in _runs(text, start, words):
                piece = text[begin:end]
                literal = piece if self._is_literal(piece, judged) else None
                if found := (self._copy(piece, pages) if judged or not literal else None) or literal:
                    if found is literal:
                        self._note_told(piece)
                    traced, start = traced + text[start:begin] + found, end
                    break
            else:
                break
            if start >= words[-1].end():
                return traced + text[start:]
            if judged and "%@" not in traced:  # a sentence put together from the task's words is still a finding
                break
        raise UntraceableError(f"holds text that a model wrote: {clip(text.strip(), 40)!r}")

    def _copy(self, value: Any, pages: bool) -> str | None:
        """The placeholder for a value that the run had seen, the latest sight of it first."""
        found: Copy | None = None
        for number in range(len(self.moments), 0, -1):
            moment, step = self.moments[number - 1], self.steps[-1]
            if number < len(self.moments) and moment.text and moment.call.name != "wait":
                found = copies.from_result(value, moment.text, number, self.givens)
            if found:
                break
        for number in range(len(self.moments), 0, -1) if pages and not found else ():
            view, step = self.moments[number - 1].before, self.steps[number - 1]
            found = copies.from_page(value, view, self.givens) if view else None
            if found and len(str(value)) == 1 and not self._is_about(found):
                found = None
            if found:
                break
        if found is None:
            return None
        known = next((name for name, copy in step.reads.items() if copy == found), None)
        if known is None:
            known = self._add_read(step, found)
            if isinstance(value, str | int | float) and str(value) not in self.givens.values.values():
                self.givens.values[known] = str(value)
        return f"%{known}%"

    def _add_read(self, step: FlowStep, copy: Copy) -> str:
        """Gives its name."""
        self._reads += 1
        step.reads[name := f"@{self._reads}"] = copy
        return name

    def _is_about(self, copy: Copy) -> bool:
        """Some digit is on most pages. It is no proof that a count was read there, unless its label was asked for."""
        own = [target.name for target in self.steps[-1].targets.values()]
        asked = " ".join([self.givens.task, *own, *self._fields.keys() - {"output", "success"}]).lower()
        labels = " ".join(f"{spot.line} {spot.after or ''} {spot.columns or ''}" for spot in copy.spots).lower()
        words = re.findall(r"[^\W\d]{2,}", PLACEHOLDER.sub(" ", labels))
        by_value = any(f"%{name.lower()}%" in labels for name in self.givens.values)
        return by_value or any(one[:4] in asked for one in words)

    def _address(self, url: str, check: bool) -> str:
        for name, value in self.vault.variables.items():
            if url == value:
                return f"%{name}%"
            for spelling in {quote(value, safe=""), quote_plus(value)} if value else ():
                site, path = re.split(r"(?<=[^/])(?=/(?!/))|$", url, maxsplit=1)
                url = site + outside_placeholders(path, re.compile(word(spelling).pattern), f"%{name}%")
        path = PLACEHOLDER.sub("", re.sub(r"^\w+://[^/]*", "", url))
        doubtful = re.findall(r"(?<==)[^&#]+|[^/?&=#]*\d[^/?&=#]*", path)
        if check and url != self.url and not all(map(self.givens.says, doubtful)):
            if copied := self._copy(url, pages=True):
                return copied
            raise UntraceableError("holds an id or a query that a model wrote")
        view = self.moments[-1].before if check and (self.givens.ranks or self.givens.foreign) else None
        links = [element.name for element in (view.elements if view else ()) if element.url == url and path.strip("/")]
        if links and url != self.url and not any(map(self.givens.says, [url, *links])):
            raise UntraceableError("is that of a link which a model chose")
        return url

    def _blame_choice(self, variable: str) -> None:
        """No step spells the variable, so it decided one of the run's choices, or whether to make one."""
        if not self.steps:
            self.steps.append(FlowStep(tool="done"))
        if self.steps[0].needs_model:
            return
        targets = [(step, target) for step in self.steps for target in step.targets.values()]
        choices = (step for step, target in targets if target.role in _CHOSEN or target.beside)
        first = next(choices, self.steps[0])
        doubted = next((step for step in self.steps if step is first or step.needs_model), first)
        doubted.needs_model = doubted.needs_model or f"the run does not show how %{variable}% was used"


def _fields(schema: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(schema, dict) and isinstance(properties := schema.get("properties"), dict):
        yield from ((name, one if isinstance(one, dict) else {}) for name, one in properties.items())
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _fields(part)


def _state_set(element: Element, after: View | None) -> bool | None:
    """On or off, if a click has turned the element so."""
    now = next((one for one in after.elements if one.ref == element.ref), None) if after else None
    return locating.is_on(now) if now and locating.is_on(now) != locating.is_on(element) else None


def _runs(text: str, start: int, words: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """From the next word on, the longest first; with the signs that touch it, such as € or %, and then without."""
    rest = [one for one in words if one.start() >= start]
    begin = rest[0].start()
    wide = begin - len(re.split(r"\s", text[start:begin])[-1])
    for last in reversed(rest[:60]):
        signs = len(re.split(r"[\w\s]", text[last.end() :], maxsplit=1)[0])
        for span in dict.fromkeys([(wide, last.end() + signs), (begin, last.end())]):
            # A date or a code is one piece: it is not put together from its parts.
            if span[1] == len(text) or not re.match(r"[^\w\s]*\w", text[span[1] :]):
                yield span
