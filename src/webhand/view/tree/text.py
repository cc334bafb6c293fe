"""The text of a part of the tree."""

import re
from collections.abc import Callable

from webhand.view.model import CELL
from webhand.view.text import collapse_whitespace, escape_markers
from webhand.view.tree.node import CHECKABLE, Node

Skip = Callable[[Node], bool]

# A page's text has no control characters, so these can mark columns and the white space that must be kept.
_COLUMN = "\x01"
_PROTECT = str.maketrans(" \n\t\xa0", "\x02\x03\x04\x02")
_RESTORE = str.maketrans("\x02\x03\x04", " \n\t")
_ICON_GLYPHS = re.compile("[\ue000-\uf8ff\u200b]")
_EDITED = re.compile(r"(~~|\+\+)(\S.*?)\1")
_MOST_CELL_LINES = 8  # a cell with more lays out the page, and keeps its lines
_EMPHASIS = frozenset({"b", "strong", "i", "em", "u", "mark", "sup", "sub"})


def text_of(node: Node) -> str:
    """What a person reads there, a line to each block or table row. What fields hold is left out."""
    parts: list[str] = []
    _write(node, parts, False, True, None)
    return escape_markers("\n".join(_lines(parts)))


def lines_of(node: Node, skip: Skip | None = None) -> list[str]:
    """A line for each block and each cell, with what fields hold."""
    parts: list[str] = []
    _write(node, parts, True, False, skip)
    return _lines(parts)


def words_of(node: Node, skip: Skip | None = None) -> str:
    """All its text on one line, with what fields hold."""
    if len(node.children) == 1 and isinstance(only := node.children[0], str) and only.isascii() and not node.control:
        return collapse_whitespace(only)
    return collapse_whitespace(" ".join(lines_of(node, skip)))


def value_of(cell: Node) -> str:
    """A cell's text. With no text, it is its checkbox's state, or its picture's description."""
    if cell.preformatted or (cell.end - cell.start > 1 and any(node.preformatted for node in cell.walk())):
        return "\n".join(lines_of(cell))
    if text := words_of(cell):
        return text
    controls = [node.control for node in cell.walk() if node.control]
    if box := next((control for control in controls if control.role in CHECKABLE), None):
        return "true" if "checked" in box.states else "false"
    return " ".join(control.value or control.name for control in controls if not control.ref)


def _write(node: Node, parts: list[str], values: bool, columns: bool, skip: Skip | None) -> None:
    if node.control and node.is_field:
        parts.append(f" {node.control.value} " if values else " ")
        return
    if node.control and node.tag == "input" and node.control.role == "button":
        parts.append(node.control.name)
    for child in node.children:
        if isinstance(child, str):
            parts.append(child.translate(_PROTECT) if node.preformatted else child)
        elif skip and skip(child):
            parts.append(" ")
        elif child.layout == "cell" and columns:
            inner: list[str] = []
            _write(child, inner, values, columns, skip)
            text = "".join(inner)
            flat = _COLUMN not in text and ("\n" not in text or len(_lines(inner)) <= _MOST_CELL_LINES)
            parts.append(_COLUMN + text.replace("\n", " ") if flat else f"\n{text}\n")
        else:
            edge = "" if child.layout == "inline" else " " if child.layout == "spaced" else "\n"
            parts.append(edge)
            _write(child, parts, values, columns, skip)
            parts.append(edge)


def _lines(parts: list[str]) -> list[str]:
    lines = []
    for line in _ICON_GLYPHS.sub("", "".join(parts)).split("\n"):
        if _COLUMN in line:
            line = _COLUMN.join(map(collapse_whitespace, line.split(_COLUMN))).strip(_COLUMN).replace(_COLUMN, CELL)
        line = collapse_whitespace(line)
        if not line.isprintable():
            line = line.translate(_RESTORE).strip("\n").rstrip()
        if line:
            lines += line.split("\n")
    return lines


def phrases_of(node: Node, skip: Skip | None = None) -> list[tuple[str, Node]]:
    """The separate texts in a node, such as a name and a price on one line, each with the node that shows it.

    Words that are only emphasised or highlighted stay in their sentence. A field's value and a picture's
    description count as texts.
    """
    phrases: list[tuple[str, Node]] = []
    is_open = False  # the last phrase can be continued

    def visit(node: Node) -> None:
        nonlocal is_open
        if (control := node.control) and (node.is_field or control.role == "image"):
            phrases.append((control.value if node.is_field else control.name, node))
            is_open = False
            return
        for at, child in enumerate(node.children):
            if isinstance(child, str):
                if is_open:
                    phrases[-1] = (phrases[-1][0] + child, phrases[-1][1])
                elif child.strip():
                    phrases.append((child, node))
                    is_open = True
            elif skip and skip(child):
                is_open = False
            else:
                inline = child.layout == "inline" and not child.control
                before = node.children[at - 1] if at else None
                after = node.children[at + 1] if at + 1 < len(node.children) else None
                in_sentence = isinstance(before, str) and (before[-1:].isalpha() or child.tag in _EMPHASIS)
                is_open = is_open and inline and (in_sentence or before is None)
                visit(child)
                goes_on = isinstance(after, str) and (after.lstrip()[:1].isalpha() or child.tag == "mark")
                is_open = is_open and inline and goes_on

    visit(node)
    return [(text, holder) for raw, holder in phrases if (text := collapse_whitespace(_ICON_GLYPHS.sub("", raw)))]


def loosely(text: str) -> str:
    """A name without its case, its spacing, the marks of an edit, an icon's glyph, or a trailing `*` or colon."""
    words = _ICON_GLYPHS.sub("", _EDITED.sub(r"\2", text))
    return "".join(words.casefold().split()).rstrip("*:：") or text
