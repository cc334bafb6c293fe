"""A request, as the one or few small questions that the engine is asked."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any

from pydantic_ai.messages import ModelResponsePart, TextPart, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from webhand.models.local.grammar import Choice, Menu, object_of
from webhand.models.local.prompts import EXAMPLES, WORDS
from webhand.models.local.screen import REF, words_of
from webhand.models.local.situation import Deed, Situation
from webhand.view.text import clip

Json = dict[str, Any]
Turn = tuple[str, str]  # a role and its text
Ask = Callable[[list[Turn], Json | None], Awaitable[str]]  # the answer fits the schema, if there is one


class Planner:
    """Gets one reply out of a small model. `room` is the characters that the page may take, and again the steps."""

    def __init__(self, situation: Situation, tools: Sequence[ToolDefinition], room: int, ask: Ask) -> None:
        self._situation, self._menu, self._room, self._ask = situation, Menu(tools), room, ask
        self._shown = situation.screen.show(situation.task, room)
        self._choices = self._menu.choices(situation, self._shown) if tools else []
        self._told = [deed for deed in situation.deeds if deed.name in self._menu.own and not deed.failed]
        self._unused = [name for name in self._menu.own if all(deed.name != name for deed in self._told)]

    async def reply(self) -> list[ModelResponsePart]:
        situation = self._situation
        if self._menu.browsing:
            return await self._fill_in() or await self._decide()
        asked = ("user", "\n\n".join([*situation.said, *self._steps(situation.deeds)]))
        if not self._choices:
            return [TextPart(await self._ask([("system", situation.system), asked], None))]
        system = WORDS["plain"].format(system=situation.system, tools="\n".join(self._menu.signatures))
        return _parts(*await self._choose([("system", system), *_examples("plain"), asked]))

    async def _fill_in(self) -> list[ModelResponsePart]:
        """Ask only what the page's fields should hold. Free to choose, a small model often sends a form as it is."""
        situation, deeds = self._situation, self._situation.deeds
        form = next((choice for choice in self._choices if choice.fields and choice.required is None), None)
        news = not deeds or deeds[-1] in self._told or (deeds[-1].changed and deeds[-1].name != "fill")
        # Most pages have a search box, and most tasks no use for it.
        if not (form and news) or all("search" in f"{c.role} {c.label}".lower() for c in form.fields):
            return []
        facts = "\n".join(self._steps(self._told)) or WORDS["none"]
        asked = WORDS["form_turn"].format(task=self._task(), facts=facts, page=self._shown.text)
        turns = [("system", WORDS["form"]), *_examples("form"), ("user", asked)]
        answer = json.loads(await self._ask(turns, object_of(form.properties, form.properties)))
        entered = [deed.args.get("value") for deed in deeds if deed.page == situation.screen.header]
        calls = [
            call
            for call in form.calls(answer)
            if call["value"] not in entered and not self._made_up(form, call, seen="")
        ]
        return _parts(form, calls, "")

    async def _decide(self) -> list[ModelResponsePart]:
        """Ask for the next call. A doubt about it is raised once, and what the model then says stands."""
        situation = self._situation
        opening = [
            ("system", WORDS["browsing"].format(tools="\n".join(self._menu.signatures))),
            *_examples("browsing"),
        ]
        asked = WORDS["browsing_turn"].format(
            task=self._task(),
            deeds="\n".join(self._steps(situation.deeds)) or WORDS["none"],
            page="\n".join([self._shown.text, *self._remarks()]) if situation.screen.header else WORDS["none"],
        )
        doubt = ""
        while True:
            choice, calls, thought = await self._choose([*opening, ("user", f"{asked}\n{doubt}".strip())])
            if not calls:  # a form, to be left as it is
                self._choices.remove(choice)
            elif doubt or not (doubt := self._doubt(choice, calls)):
                return _parts(choice, calls, thought)

    async def _choose(self, turns: list[Turn]) -> tuple[Choice, list[Json], str]:
        answer = json.loads(await self._ask(turns, self._menu.schema(self._choices)))
        choice = next(choice for choice in self._choices if choice.name == answer["tool"])
        return choice, choice.calls(answer.get("args", {})), answer["thought"]

    def _remarks(self) -> list[str]:
        """What a small model overlooks about a form."""
        controls = self._shown.controls
        empty = [
            c for c in controls if "required" in c.states and not (c.value or {"password", "checked"} & {*c.states})
        ]
        remarks = [WORDS["empty"].format(field=control.label) for control in empty[:3]]
        if empty and self._unused:
            remarks.append(WORDS["unused"].format(tools=", ".join(self._unused)))
        if button := self._unpressed():
            remarks.append(WORDS["unsent"].format(button=button))
        return remarks

    def _unpressed(self) -> str | None:
        """The first button after the field that was filled last, unless something has been clicked since."""
        acted = [deed for deed in self._situation.deeds if deed.name in ("fill", "click", "press", "goto", "back")]
        filled = acted[-1].args.get("target") if acted and acted[-1].name == "fill" else None
        following = dropwhile(lambda control: control.ref != filled, self._shown.controls)
        return next((control.label for control in following if control.role == "button"), None)

    def _doubt(self, choice: Choice, calls: list[Json]) -> str:
        failed = any(deed.failed for deed in self._situation.deeds)
        if choice.name == "give_up" and choice.tool and self._shown.controls and not failed:
            return str(WORDS["too_soon"])
        if choice.name == "done" and (button := self._unpressed()):
            # Under its old name, the model would only pick it again.
            self._choices[self._choices.index(choice)] = replace(choice, name="leave_unsent")
            return str(WORDS["unconfirmed"].format(button=button))
        for call in calls if self._unused else ():
            if field := self._made_up(choice, call, seen=self._shown.text):
                return str(WORDS["made_up"].format(field=field, tools=" or ".join(self._unused)))
        return ""

    def _made_up(self, choice: Choice, call: Json, seen: str) -> str | None:
        """The label of the text field, if the call would give it words that neither the user nor a tool has said."""
        field = next((c for c in choice.fields if c.ref == call["target"] and c.role == "textbox"), None)
        known = words_of(" ".join([self._task(), seen, *(deed.result for deed in self._told)]))
        if field is None:
            return None
        words = words_of(call["value"])
        # It likes to write the field's own name, or that of the tool that it should have called.
        return field.label if words - (known - set(self._menu.own)) or set() < words <= words_of(field.label) else None

    def _task(self) -> str:
        situation = self._situation
        instructions = [line for line in situation.system.splitlines() if not line.startswith(tuple(WORDS["stock"]))]
        earlier = [WORDS["earlier"].format(task=clip(task, 300)) for task in situation.earlier[-3:]]
        return "\n".join([situation.task, *instructions, *earlier])

    def _steps(self, deeds: list[Deed]) -> list[str]:
        """The latest that fit. What the user's own tools gave is kept longest, since no page shows it again."""
        lines, room = {}, self._room
        order = sorted(range(len(deeds)), key=lambda i: (i == len(deeds) - 1, deeds[i] in self._told, i))
        for index in reversed(order):
            line = f"{index + 1}. {clip(self._word(deeds[index]), self._room // 2)}"
            if len(line) < room:
                lines[index], room = line, room - len(line)
        return [WORDS["left_out"]] * (len(lines) < len(deeds)) + [lines[index] for index in sorted(lines)]

    def _word(self, deed: Deed) -> str:
        if not deed.name:
            return deed.result
        if deed.name in self._menu.own or "target" not in deed.args:
            args = ", ".join(f"{key}={_json(value)}" for key, value in deed.args.items())
            return f"{deed.name}({clip(args, 200)}) returned: {deed.result}"
        value = f" Value: {_json(deed.args['value'])}" if "value" in deed.args else ""
        return clip(REF.sub("", deed.result), 300) + clip(value, 200)


def _parts(choice: Choice, calls: list[Json], thought: str) -> list[ModelResponsePart]:
    if choice.tool is None:
        return [TextPart(calls[0]["reason"])]
    return [*[TextPart(thought)] * bool(thought), *(ToolCallPart(choice.tool, args) for args in calls)]


def _examples(kind: str) -> Iterator[Turn]:
    for example in EXAMPLES[kind]:
        yield "user", WORDS[f"{kind}_turn"].format_map({"deeds": WORDS["none"], "facts": WORDS["none"]} | example)
        yield "assistant", example["answer"]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
