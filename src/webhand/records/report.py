"""A trace as one web page, which runs no script and loads nothing."""

import base64
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.records.trace_reader import TraceCall, TraceReader
from webhand.storage import write_private

_STEPS_IN_FULL = 20
_OPENING = '<!doctype html>\n<html lang="en" data-webhand-report>'


def write_report(trace: StrPath, out: StrPath | None = None) -> Path:
    """Write the report, by default beside the trace, for its owner alone to read. Returns its path."""
    source = Path(trace).expanduser()
    page = render(TraceReader(source))
    target = Path(out).expanduser() if out else source.with_suffix(".html")
    try:
        if target.exists() and target.samefile(source):
            raise UsageError(f"The report would take the place of its trace, {source}. Name another file with --out.")
        if target.exists() and not (target.is_file() and (out or _is_report(target))):
            raise UsageError(f"{target} exists and is not a report, so it was left alone. Name a file with --out.")
        write_private(target, page.encode(errors="replace"))  # a page's text can hold lone surrogates
    except OSError as error:
        raise UsageError(f"The report cannot be written to {target}: {error.strerror}.") from None
    return target


def render(story: TraceReader) -> str:
    templates = Environment(
        loader=PackageLoader("webhand.records"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"duration": _duration, "dollars": _dollars, "plain": _plain, "gist": _gist}
    templates.filters["grouped"] = _grouped
    style = templates.get_template("report.css").render()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return templates.get_template("report.html").render(story=story, style=style, digest=digest)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING.encode()


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s"


def _dollars(cost: float) -> str:
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def _plain(value: Any) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) < 60 else json.dumps(value, ensure_ascii=False, indent=2)


def _grouped(parts: list[TraceCall]) -> list[list[TraceCall]]:
    """A long script's steps, with those between its first, its last and its pictured ones folded into groups."""
    groups: list[list[TraceCall]] = []
    folding = False
    for index, part in enumerate(parts):
        folds = _STEPS_IN_FULL <= index < len(parts) - 3 and not (part.picture or part.problems)
        if not (folds and folding):
            groups.append([])
        groups[-1].append(part)
        folding = folds
    return groups


def _gist(call: TraceCall) -> str:
    """What a call was about, in a few words: its element's name, or else its first text."""
    if call.element:
        return re.sub(r'^\[e\d+\] (?:\w+ )?"(.*)"$', r"\1", call.element)
    values = call.args.values() if isinstance(call.args, dict) else [call.args]
    return next((value for value in values if isinstance(value, str)), ", ".join(map(_gist, call.parts[:10])))
