"""A result's data for another program. `ToolResult.data` is neither masked nor cut, so it is never sent as it is."""

import json
from collections.abc import Callable
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from webhand.browser.actions.outcome import Outcome
from webhand.policy.masking import masked_values
from webhand.toolbox.result_formatter import LONGEST
from webhand.tools.result import Image, ToolResult
from webhand.view.model import Report, View

_OUTCOME_FIELDS = ("changed", "navigated", "url", "title", "tab", "status", "value", "pending")


def shown_data(result: ToolResult, mask: Callable[[str], str]) -> Any:
    """The data as masked JSON values. None if it has no JSON form, or is longer than a result's text may be."""
    try:
        text = to_json(_public(result.data), bytes_mode="base64", inf_nan_mode="strings").decode()
    except PydanticSerializationError:
        return None
    return masked_values(json.loads(text), mask) if len(text) <= LONGEST or isinstance(result.data, View) else None


def structured_content(result: ToolResult, mask: Callable[[str], str]) -> dict[str, Any] | None:
    """A result's `structuredContent`, or None if it should have none.

    Claude Code shows its model this in place of the content. So whatever the text says beside the data, such as what
    changed on the page, is repeated under `_text`, and a result with images has no structured content.
    """
    if not result.ok or result.images or isinstance(result.data, str | Report):
        return None
    if (data := shown_data(result, mask)) is None:
        return None
    rest = result.text.removeprefix(mask(ToolResult(result.data).text)).strip()
    return (data if isinstance(data, dict) else {"result": data}) | ({"_text": rest} if rest else {})


def _public(data: Any) -> Any:
    if isinstance(data, Outcome):
        return {name: getattr(data, name) for name in _OUTCOME_FIELDS}
    if isinstance(data, View):
        elements = [{"ref": one.ref, "role": one.role, "name": one.name} for one in data.elements]
        return {"elements": elements, "tables": data.tables, "cursor": data.cursor}
    if isinstance(data, list | tuple) and any(isinstance(item, Image) for item in data):
        return [item for item in data if not isinstance(item, Image)] or None
    return None if isinstance(data, Image) else data
