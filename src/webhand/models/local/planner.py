"""Turning one request into one or a few small questions, which a small model can answer."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any

from pydantic_ai.messages import ModelResponsePart, TextPart, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from webhand.models.local.grammar import Choice, ToolMenu, object_of
from webhand.models.local.page import without_refs, words_of
from webhand.models.local.prompts import EXAMPLES, WORDS
from webhand.models.local.run_state import RunState, StepEffect
from webhand.models.situation import Situation
from webhand.view.text import clip

Json = dict[str, Any]
Turn = tuple[str, str]  # a role and its text
Ask = Callable[[list[Turn], Json | None], Awaitable[str]]  # the answer fits the schema, if there is one


class Planner:
    """Gets one reply from the embedded model.

    Args:
        budget: The characters that the page may take in a prompt. The steps may take as many again.
        ask: Puts one question to the engine.
    """

    def __init__(self, situation: Situation, tools: Sequence[ToolDefinition], budget: int, ask: Ask) -> None:
        self._situation, self._budget, self._ask = situation, budget, ask
        self._state, self._menu = RunState(situation), ToolMenu(tools, situation.builtins)
        self._excerpt = self._state.page.excerpt(situation.task, budget, situation.mask)
        self._choices = self._menu.choices(self._state, self._excerpt) if tools else []
        self._facts = [step for step in self._state.steps if step.tool in self._menu.as_is and not step.failed]
        self._unused_tools = [name for name in self._menu.as_is if all(step.tool != name for step in self._facts)]

    async def reply(self, system: str, prompt: str) -> list[ModelResponsePart]:
        """The next calls, or text. `system` and `prompt` are read only if the request is not to act on a page."""
        if self._menu.browsing:
            return await self._fill_form() or await self._decide()
        if not self._choices:
            return [TextPart(await self._ask([("system", system), ("user", prompt)], None))]
        system = WORDS["plain"].format(system=system, tools="\n".join(self._menu.signatures))
        return _parts(*await self._choose([("system", system), *_examples("plain"), ("user", prompt)]))

    async def _fill_form(self) -> list[ModelResponsePart]:
        """Ask only what the page's fields should hold. Given a free choice, a small model often submits a form
        unfilled.
        """
        steps = self._state.steps
        form = next((choice for choice in self._choices if choice.fields and choice.required is None), None)
        has_new_input = not steps or steps[-1] in self._facts or (steps[-1].changed and steps[-1].tool != "fill")
        # A search box alone is not treated as a form: most pages have one, and most tasks do not need it.
        if not (form and has_new_input) or all("search" in f"{c.role} {c.label}".lower() for c in form.fields):
            return []
        facts = "\n".join(self._step_lines(self._facts)) or WORDS["none"]
        asked = WORDS["form_turn"].format(task=self._task_text(), facts=facts, page=self._excerpt.text)
        turns = [("system", WORDS["form"]), *_examples("form"), ("user", asked)]
        answer = json.loads(await self._ask(turns, object_of(form.properties, form.properties)))
        entered = [step.args.get("value") for step in steps if step.header == self._state.page.header]
        calls = [
            call
            for call in form.calls(answer)
            if call["value"] not in entered and not self._invented_field(form, call, seen="")
        ]
        return _parts(form, calls, "")

    async def _decide(self) -> list[ModelResponsePart]:
        """Ask for the next call. If it looks wrong, ask once more with an objection, and accept the second answer."""
        opening = [
            ("system", WORDS["browsing"].format(tools="\n".join(self._menu.signatures))),
            *_examples("browsing"),
        ]
        asked = WORDS["browsing_turn"].format(
            task=self._task_text(),
            steps="\n".join(self._step_lines(self._state.steps)) or WORDS["none"],
            page="\n".join([self._excerpt.text, *self._remarks()]) if self._state.page.header else WORDS["none"],
        )
        objection = ""
        while True:
            choice, calls, thought = await self._choose([*opening, ("user", f"{asked}\n{objection}".strip())])
            if not calls:  # it chose to fill the form, but changed no field
                self._choices.remove(choice)
            elif objection or not (objection := self._objection(choice, calls)):
                return _parts(choice, calls, thought)

    async def _choose(self, turns: list[Turn]) -> tuple[Choice, list[Json], str]:
        answer = json.loads(await self._ask(turns, self._menu.schema(self._choices)))
        choice = next(choice for choice in self._choices if choice.name == answer["tool"])
        return choice, choice.calls(answer.get("args", {})), answer["thought"]

    def _remarks(self) -> list[str]:
        """Reminders about the form, which a small model tends to overlook."""
        controls = self._excerpt.controls
        empty = [
            c for c in controls if "required" in c.states and not (c.value or {"password", "checked"} & {*c.states})
        ]
        remarks = [WORDS["empty"].format(field=control.label) for control in empty[:3]]
        if empty and self._unused_tools:
            remarks.append(WORDS["unused"].format(tools=", ".join(self._unused_tools)))
        if button := self._unclicked_button():
            remarks.append(WORDS["unsent"].format(button=button))
        return remarks

    def _unclicked_button(self) -> str | None:
        """The first button after the field that was filled last, unless something has been clicked since."""
        acted = [step for step in self._state.steps if step.tool in ("fill", "click", "press", "goto", "back")]
        filled = acted[-1].args.get("target") if acted and acted[-1].tool == "fill" else None
        following = dropwhile(lambda control: control.ref != filled, self._excerpt.controls)
        return next((control.label for control in following if control.role == "button"), None)

    def _objection(self, choice: Choice, calls: list[Json]) -> str:
        """Why the choice looks like a mistake, or "" if it does not."""
        failed = any(step.failed for step in self._state.steps)
        if choice.name == "give_up" and choice.tool and self._excerpt.controls and not failed:
            return str(WORDS["too_soon"])
        if choice.name == "done" and (button := self._unclicked_button()):
            # Rename the choice, or the model would pick `done` again without thinking.
            self._choices[self._choices.index(choice)] = replace(choice, name="leave_unsent")
            return str(WORDS["unconfirmed"].format(button=button))
        for call in calls if self._unused_tools else ():
            if field := self._invented_field(choice, call, seen=self._excerpt.text):
                return str(WORDS["made_up"].format(field=field, tools=" or ".join(self._unused_tools)))
        return ""

    def _invented_field(self, choice: Choice, call: Json, seen: str) -> str | None:
        """The label of the text field, if the call would give it words that neither the user nor a tool has said."""
        field = next((c for c in choice.fields if c.ref == call["target"] and c.role == "textbox"), None)
        known = words_of(" ".join([self._task_text(), seen, *(step.summary for step in self._facts)]))
        if field is None:
            return None
        words = words_of(call["value"])
        # The model often writes the field's own name, or the name of the tool that it should have called.
        return (
            field.label if words - (known - set(self._menu.as_is)) or set() < words <= words_of(field.label) else None
        )

    def _task_text(self) -> str:
        """The task, with the user's variables, instructions and earlier tasks."""
        situation = self._situation
        lines = [situation.task]
        if situation.placeholders:
            lines += [WORDS["placeholders"], situation.placeholders]
        lines += situation.instructions.splitlines()
        for task, output in situation.earlier_tasks[-3:]:
            lines.append(WORDS["earlier"].format(task=clip(task if output is None else f"{task} → {output}", 300)))
        return "\n".join(lines)

    def _step_lines(self, steps: list[StepEffect]) -> list[str]:
        """A line for each of the latest steps that fit. Results of the user's tools are kept longest: no page shows
        them.
        """
        lines, budget = {}, self._budget
        order = sorted(range(len(steps)), key=lambda i: (i == len(steps) - 1, steps[i] in self._facts, i))
        for index in reversed(order):
            line = f"{index + 1}. {clip(self._step_text(steps[index]), self._budget // 2)}"
            if len(line) < budget:
                lines[index], budget = line, budget - len(line)
        return [WORDS["left_out"]] * (len(lines) < len(steps)) + [lines[index] for index in sorted(lines)]

    def _step_text(self, step: StepEffect) -> str:
        if not step.tool:
            return step.summary
        if step.tool in self._menu.as_is or "target" not in step.args:
            args = ", ".join(f"{key}={_json(value)}" for key, value in step.args.items())
            return f"{step.tool}({clip(args, 200)}) returned: {step.summary}"
        value = f" Value: {_json(step.args['value'])}" if "value" in step.args else ""
        return clip(without_refs(step.summary), 300) + clip(value, 200)


def _parts(choice: Choice, calls: list[Json], thought: str) -> list[ModelResponsePart]:
    if choice.tool is None:
        return [TextPart(calls[0]["reason"])]
    return [*[TextPart(thought)] * bool(thought), *(ToolCallPart(choice.tool, args) for args in calls)]


def _examples(kind: str) -> Iterator[Turn]:
    for example in EXAMPLES[kind]:
        yield "user", WORDS[f"{kind}_turn"].format_map({"steps": WORDS["none"], "facts": WORDS["none"]} | example)
        yield "assistant", example["answer"]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
