"""Tools that read and save files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypeAlias

from typing_extensions import TypedDict

from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.builtins.forms import offered_files
from webhand.errors import ArgumentError, RefusedError
from webhand.files.reading import file_text, page_picture, part_of
from webhand.tools.context import Context
from webhand.tools.result import Image, ToolResult
from webhand.tools.traits import Traits
from webhand.view.text import escape_markers, excerpt, fence

_BUDGET = 9_500  # characters, so that with its name and cursor a part is no longer than a view


class ReadFileInput(TypedDict):
    path: str
    cursor: NotRequired[str | None]
    page: NotRequired[int | None]


ReadFileOutput: TypeAlias = str | Image


@builtin(Traits(yields_name=True), read_only=True)
async def read_file(path: str, context: Context, cursor: str | None = None, page: int | None = None) -> ToolResult:
    """Read a downloaded PDF, CSV, xlsx or text file. In a script, read_file(click(a).attachments[0]) is all of it.

    Args:
        page: See this PDF page as a picture.
    """
    file = find_file(path, context.produced_files(), context.files)
    if page is not None:
        if not context.can_picture:
            raise RefusedError("mask cannot be applied to a picture, so a page can be read only as text.")
        return ToolResult(Image(await page_picture(file, page)))
    text = await file_text(file)
    start = (cursor or "c0").removeprefix("c")
    if not (start.isdecimal() and int(start) <= len(text)):
        raise ArgumentError(f"{str(cursor)[:40]!r} is not a cursor of this file. Start again without one.")
    part, end = part_of(text, int(start), _BUDGET)
    result = ToolResult()
    result.data = text
    result.view_text = fence(escape_markers(part) or "(The file is empty.)", excerpt(file.name, 200))
    if end < len(text):
        result.view_text += f'\nMore below ({len(text) - end:,} characters): read_file(path, cursor="c{end}")'
    return result


class SavePdfInput(TypedDict):
    target: NotRequired[str | None]


SavePdfOutput: TypeAlias = Outcome


@builtin(Traits(yields_name=True, replaced_by_computer=True))
async def save_pdf(page: Page, target: str | None = None) -> Outcome:
    """Download the page as a PDF, or the PDF embedded at target."""
    return await page.save_pdf(target or None)


def find_file(name: str, produced: Sequence[Path], offered: Sequence[Path]) -> Path:
    """The file that a path or a bare name means, among those that the run has `produced` or that `files` offers."""
    if "\0" not in name and len(name) < 4000:
        given = Path(name).resolve()
        own = [path for path in dict.fromkeys(produced) if path == given or path.name == name]
        found = {path for path in own if not path.is_symlink()} or offered_files(name, offered)
        if len(found) == 1:
            return next(iter(found))
        if found:
            raise RefusedError(f"Several files are called {name!r}: {', '.join(map(str, found))}. Give one.")
    latest = ", ".join(excerpt(path.name, 100) for path in produced[-10:]) or "none"
    raise RefusedError(
        f"{name[:200]!r} is not a file that this run downloaded or saved ({latest}), nor one that `files` offers."
    )
