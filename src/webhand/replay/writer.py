"""From what a run did to a flow. Whatever cannot be traced to a source is left to a model."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from webhand.builtins import BUILTINS
from webhand.policy.secrets import Vault
from webhand.replay import copies, locating, reactions
from webhand.replay.flow import VERSION, Copy, Flow, FlowStep
from webhand.replay.patterns import PLACEHOLDER, Givens, outside_placeholders, word
from webhand.replay.recorder import Moment
from webhand.view.text import clip

# The arguments of built-ins that hold data. Their others say how to act, and are kept as they are.
_DATA = {"fill": "value", "type": "text", "search": "query", "dialog": "text", "upload": "files", "evaluate": "script"}
_CHOSEN = ("checkbox", "radio", "switch", "combobox", "listbox", "option", "menuitemradio", "tab")
_MOST_PIECES = 4


class UntraceableError(Exception):
    """A value came from the model itself."""


class Writer:
    def __init__(self, task: str, instructions: str, url: str | None, vault: Vault) -> None:
        self.task, self.url, self.vault = vault.mask(task.strip()), url and vault.mask(url), vault
        self.givens = Givens(f"{self.task}\n{vault.mask(instructions)}", vault.variables)
        self.steps: list[FlowStep] = []
        self.moments: list[Moment] = []
        self._reads = 0

    def write(self, moments: list[Moment], spelled: Callable[[Moment], dict[str, Any]]) -> Flow:
        """`spelled` gives a call's arguments as the model wrote them, placeholders and all."""
        self._reads = max((int(name[1:]) for m in moments if m.step for name in m.step.reads), default=0)
        for moment in moments:
            step = moment.step.model_copy(deep=True) if moment.step else FlowStep(tool=moment.call.name, tab=moment.tab)
            self.steps.append(step)
            self.moments.append(moment)
            if moment.step is None:
                self._describe(step, moment, spelled(moment))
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

    def _add_reactions(self) -> None:
        """Last, when it is known which texts are data. One that a later step reads may be anything at this one."""
        for number, (step, moment) in enumerate(zip(self.steps, self.moments, strict=True), 1):
            self.givens.unread = {name for later in self.steps[number:] for name in later.reads}
            if moment.outcome:
                step.expect = reactions.describe(step.tool, moment.before, moment.outcome, moment.after, self.givens)

    def _describe(self, step: FlowStep, moment: Moment, args: dict[str, Any]) -> None:
        for argument, sighting in moment.sightings.items():
            if sighting is None:
                step.needs_model = "its target has no role and name to be found by"
                continue
            self._trace_row(sighting)
            step.targets[argument], doubt = locating.describe(sighting, self.givens)
            step.needs_model = step.needs_model or doubt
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
            return self._value(value, judged=False)
        if name == "url":
            return self._address(value, check=True)
        picks = step.tool == "select" or any(target.role in _CHOSEN for target in step.targets.values())
        typed = _DATA.get(step.tool) == name
        if not typed and name not in ("option", "text"):
            return value
        try:
            return self._value(value, judged=False, pages=not picks)
        except UntraceableError:
            if typed and not (picks and self._is_offered(str(value))):
                raise
            return value  # one of the page's own choices

    def _is_offered(self, value: str) -> bool:
        sighting = self.moments[-1].sightings.get("target")
        return bool(sighting and (sighting.element.role != "combobox" or "options" in sighting.element.detail))

    def _value(self, value: Any, judged: bool, pages: bool = True) -> Any:
        """`judged` is for output, in which a yes, a no or the length of a list is itself a finding."""
        if isinstance(value, dict | list | bool) or value is None:
            if (judged or isinstance(value, dict | list)) and (copied := self._copy(value, pages=False)):
                return copied
            if isinstance(value, dict):
                return {key: self._value(item, judged) for key, item in value.items()}
            items = [self._value(item, judged) for item in value] if isinstance(value, list) else value
            if judged or (isinstance(value, list) and "%@" in str(items)):
                raise UntraceableError(f"holds a {'list' if isinstance(value, list) else 'finding'} that a model made")
            return items
        if not isinstance(value, str):
            named = self._named(f"{value:.15g}")
            if PLACEHOLDER.fullmatch(named):
                return named
            literal = value if self._is_literal(named, judged) else None
            found = (self._copy(value, pages) if judged or literal is None else None) or literal
            if found is None:
                raise UntraceableError("is a number that a model worked out")
            return found
        parts = PLACEHOLDER.split(self._named(value))
        return "".join(f"%{part}%" if i % 2 else self._text(part, judged, pages) for i, part in enumerate(parts))

    def _is_literal(self, text: str, judged: bool) -> bool:
        """An answer may be in the task's own words and still be a finding: "open or closed?", "how many of the 3?"."""
        if not (judged and (self.givens.asks or not re.search(r"[^\W\d]", text))):
            return self.givens.says(text)
        earlier = " ".join(step.model_dump_json(include={"args", "targets"}) for step in self.steps[:-1])
        return self.givens.says(text) and bool(word(text).search(earlier))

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
            if view and (found := copies.from_page(value, view, self.givens)):
                break
        if found is None:
            return None
        known = next((name for name, copy in step.reads.items() if copy == found), None)
        if known is None:
            self._reads += 1
            step.reads[known := f"@{self._reads}"] = found
            if isinstance(value, str | int | float) and str(value) not in self.givens.values.values():
                self.givens.values[known] = str(value)
        return f"%{known}%"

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
        return url

    def _blame_choice(self, variable: str) -> None:
        """No step spells the variable, so it decided one of the run's choices, or whether to make one."""
        if any(step.needs_model for step in self.steps[:1]) or not self.steps:
            return
        targets = [(step, target) for step in self.steps for target in step.targets.values()]
        choices = (step for step, target in targets if target.role in _CHOSEN or target.beside)
        first = next(choices, self.steps[0])
        doubted = next((step for step in self.steps if step is first or step.needs_model), first)
        doubted.needs_model = doubted.needs_model or f"the run does not show how %{variable}% was used"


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
