"""A page's lines as Markdown, for reading rather than acting."""

from dataclasses import replace

from webhand.view.model import CELL, Element, Line, runs_of
from webhand.view.text import collapse_whitespace, escape_markers


def to_markdown(lines: list[Line]) -> list[Line]:
    """Return copies of the lines whose `text` is Markdown, including blank lines, code fences and table rules."""
    rendered: list[Line] = []
    for run in runs_of([line for line in lines if not _is_blank(line)]):
        kind = run[0].kind
        width = max(line.column + len(line.cells) for line in run) if kind == "row" else 0
        for line in run:
            text = _render(line, line is run[0], width)
            if kind == "code" and line is run[-1]:
                text += "\n```"
            if rendered and (line is run[0] or kind not in ("row", "item", "code")):
                text = "\n" + text
            rendered.append(replace(line, text=text))
    return rendered


def close_code(lines: list[Line]) -> list[Line]:
    """Add the closing fence to a block of code that the budget has cut short."""
    if lines and lines[-1].kind == "code" and not lines[-1].text.endswith("\n```"):
        return [*lines[:-1], replace(lines[-1], text=lines[-1].text + "\n```")]
    return lines


def _is_blank(line: Line) -> bool:
    """Whether the line has no text to read, as when it only opens a frame or a pane."""
    texts = (piece if isinstance(piece, str) else _element(piece) for piece in line.pieces)
    return line.kind not in ("gap", "code") and not any(map(str.strip, texts))


def _render(line: Line, first: bool, width: int) -> str:
    if line.kind == "code":
        text = escape_markers("".join(p if isinstance(p, str) else p.name for p in line.pieces)).replace(
            "```", "`\u200b``"
        )
        return f"```\n{text}" if first else text
    if line.unread:
        return f"A frame {line.pieces[-1]}"
    cells = [""]
    for piece in line.pieces:
        if piece is CELL:
            cells.append("")
        else:
            cells[-1] += piece if isinstance(piece, str) else _element(piece)
    cells = [escape_markers(collapse_whitespace(cell)) for cell in cells]
    if line.kind == "row":
        cells = [""] * line.column + cells + [""] * (width - line.column - len(cells))
        row = "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        return f"{row}\n|{' --- |' * len(cells)}" if first else row
    mark = "- " if line.kind == "item" else "#" * int(line.kind[1]) + " " if line.kind[1:].isdigit() else ""
    return mark + CELL.join(cells)


def _element(element: Element) -> str:
    if "on-hover" in element.states:
        return " "
    name = element.name.replace("[", "\\[").replace("]", "\\]")
    if element.role == "image":
        return f" ![{name}] "
    if element.url and not element.url.startswith("javascript:"):
        return f"[{name}]({element.url.replace(')', '%29').replace('(', '%28')})"
    if element.role in ("checkbox", "radio", "switch"):
        return f" [{'x' if 'checked' in element.states else ' '}] {element.name} "
    if element.role in ("pane", "frame", "dialog", "alert", "dropzone"):
        return " "
    return f" {element.name}: {element.value} " if element.value else f" {element.name} "
