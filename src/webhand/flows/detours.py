"""What each step of a recording means for a flow: whether the flow must take it, or may leave it out."""

import json
from enum import Enum, auto
from urllib.parse import urldefrag

from webhand.errors import ActionError
from webhand.flows.recording import RecordedStep, Recording

_HARMLESS = ("scroll", "hover", "mouse_move", "mouse_wheel")
_TAB_TOOLS = ("switch_tab", "close_tab")


class Effect(Enum):
    NONE = auto()  # it read, failed, changed nothing, or only opened a menu
    NAVIGATION = auto()  # it led to another address, which a flow may reach in another way
    ENTRY = auto()  # it gave a field a value
    CHANGE = auto()  # it changed the page in place, and so perhaps data that the page keeps
    COMMIT = auto()  # it sent a write, downloaded a file or ran the user's tool
    RETRIED = auto()  # a commit that the run made again, since the site refused it or it was only a trial


def effects_of(recording: Recording) -> list[Effect]:
    return [_effect(recording, position) for position in range(len(recording.steps))]


def is_harmless(name: str) -> bool:
    """Whether a built-in only moves the pointer or the viewport."""
    return name in _HARMLESS


def _effect(recording: Recording, position: int) -> Effect:
    step = recording.steps[position]
    if step.writes or step.downloads:
        return Effect.RETRIED if _was_retried(recording, position) else Effect.COMMIT
    if step.error or step.before is None:
        return Effect.COMMIT if step.ended else Effect.NONE
    if step.tool.is_custom:
        return Effect.COMMIT
    after, element = recording.page_at(position + 1), step.element
    if step.tool.traits.navigation or step.name in _TAB_TOOLS:
        return Effect.NAVIGATION
    if step.entered is not None:
        return Effect.NONE if step.changed is False else Effect.ENTRY
    if is_harmless(step.name) or step.changed is False or (step.changed is None and after.is_like(step.before)):
        return Effect.NONE
    link = urldefrag(element.url).url if element and element.url and step.name == "click" else None
    # A link that leads somewhere and comes back, such as "Remove" in a cart, has done something there.
    if after.url != step.before.url or (link and "#" not in str(element and element.url) and link == after.url):
        return Effect.NAVIGATION
    unfolds = element and (element.role == "tab" or {"expanded", "collapsed"} & set(element.states))
    return Effect.NONE if unfolds and step.name == "click" else Effect.CHANGE


def _was_retried(recording: Recording, position: int) -> bool:
    step, later = recording.steps[position], recording.steps[position + 1 :]
    if not step.writes:  # a download, which the run repeated and made no use of
        again = any(one.downloads and _source(one) == _source(step) for one in later)
        return again and not any(json.dumps(path) in json.dumps(one.args) for one in later for path in step.downloads)
    if all(one.failed for one in step.writes):
        return True
    following = next((one for one in later if one.writes), None)
    if not (following and following.name == step.name and (step.name == "press" or following.target == step.target)):
        return False
    return _form_came_back(recording, position)


def _source(step: RecordedStep) -> object:
    return step.args.get("url") or (step.element and step.element.url) or step.target


def _form_came_back(recording: Recording, position: int) -> bool:
    """Whether the page after a write marks a field as invalid, or still holds all that was entered for it."""
    after = recording.page_at(position + 1)
    entries: dict[str, RecordedStep] = {}
    for step in recording.steps[:position]:
        entries = {} if step.writes else entries | ({step.target: step} if step.entered else {})
    if after.has_invalid_field or not (tree := after.tree):
        return after.has_invalid_field
    texts = {target: step.entered for target, step in entries.items() if step.entered not in ("true", "false")}
    typed = {target: text for target, text in texts.items() if "%" not in str(text)}  # a site never returns a password
    try:
        kept = bool(typed) and all(tree.text(target) == text for target, text in typed.items())
    except ActionError:
        return False
    # A page that saves in the background keeps its form too. It then shows what was entered somewhere else as well.
    before = recording.page_at(position).text
    return kept and not any(after.text.count(str(text)) > before.count(str(text)) for text in typed.values())
