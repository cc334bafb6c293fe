"""Values as they cross the edge of the sandbox."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from webhand.browser.actions.outcome import Outcome
from webhand.browser.events import DialogOpened
from webhand.browser.inspector.console_log import ConsoleMessage
from webhand.browser.inspector.wording import RequestSummary
from webhand.policy.masking import masked_values
from webhand.script.placeholders import as_data
from webhand.tools.result import Image
from webhand.view.model import Element, Report
from webhand.view.tree.row import Row

_FIELDS = {
    "outcome": ("changed", "url", "value", "attachments", "navigated", "title", "status"),
    "element": ("ref", "text", "url", "value", "role", "name", "states"),
    "row": ("ref", "cells", "text", "lines", "url"),
}


class ScriptValue(NamedTuple):
    """What a call gives a script. With a `kind`, the prelude makes an object of `value`, or of each of `many`."""

    kind: str = ""
    many: bool = False
    value: Any = None


def to_script(data: Any, mask: Callable[[str], str]) -> ScriptValue:
    """A tool's result as masked JSON values. Pictures are left out."""
    if isinstance(data, list | tuple):
        data = [item for item in data if not isinstance(item, Image)]
    many = isinstance(data, list) and bool(data) and bool(_kind(data[0]))
    if kind := _kind(data[0] if many else data):
        plain: Any = [_fields(item) for item in data] if many else _fields(data)
    else:
        plain = None if isinstance(data, Image) else str(data) if isinstance(data, Report) else data
    plain = as_json(plain)

    def hide(value: Any) -> Any:
        return masked_values(value, lambda text: as_data(mask(text)))

    if not kind:
        return ScriptValue(value=hide(plain))
    items = [
        {name: one if name == "ref" else hide(one) for name, one in item.items()}
        for item in (plain if many else [plain])
    ]
    return ScriptValue(kind, many, items if many else items[0])


def from_script(value: Any, target_args: Collection[str] = (), name: Any = None) -> Any:
    """JSON values from a script's own. A row or element is its ref as a target, and its content elsewhere."""
    if (fields := getattr(value, "attributes", None)) is not None:
        if "ref" in fields and name in target_args:
            return fields["ref"]
        if value.name == "_Record":
            return from_script(fields["_fields"])
        if value.name == "_Row":
            return fields["cells"] or fields["text"]
        return fields["text"] if value.name == "_Element" else from_script(fields, target_args)
    if isinstance(value, dict):
        return {
            str(from_script(key, ("target",), "target")): from_script(item, target_args, key)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | set | frozenset):
        return [from_script(item, target_args) for item in value]
    return as_json(value)


def as_json(value: Any) -> Any:
    return to_jsonable_python(value, by_alias=True, fallback=str, bytes_mode="base64", inf_nan_mode="strings")


def _kind(data: Any) -> str:
    if isinstance(data, ConsoleMessage | RequestSummary):
        return "record"
    kinds = {"outcome": Outcome, "row": Row, "element": Element}
    return next((name for name, kind in kinds.items() if isinstance(data, kind)), "")


def _fields(item: Any) -> dict[str, Any]:
    if _kind(item) == "record":
        return dict(vars(item))
    fields = {name: getattr(item, name) for name in _FIELDS[_kind(item)]}
    if isinstance(item, Row):
        names = item.aliases | {key: key for key in item.cells}
        fields["_aliases"] = {name.strip().lower(): key for name, key in names.items()}
    if isinstance(item, Outcome):
        dialog = next((event.message for event in item.events if isinstance(event, DialogOpened)), None)
        fields |= {"text": item.summary, "dialog": dialog}
    return fields
