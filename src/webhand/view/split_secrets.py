"""Masking a secret that a page has split over links, cells or lines."""

from bisect import bisect_right
from itertools import accumulate, product

from webhand.view.model import CELL, Line, word_line
from webhand.view.redaction import current_redactor

_MIN_LENGTH = 8  # characters; a shorter match across elements is likely a coincidence


def mask_across(lines: list[Line], urls: bool) -> None:
    """Replace each part of a split secret with its `%name%`, changing the lines in place."""
    redactor = current_redactor.get()
    if not (redactor and (find := redactor.find_secrets)):
        return
    pieces = [
        (line, at) for line in lines for at, piece in enumerate(line.pieces) if piece is not CELL and _text(line, at)
    ]
    # Also try without the controls, because a control's name may repeat the text next to it.
    plain = [(line, at) for line, at in pieces if isinstance(line.pieces[at], str)]
    for slots, gap in product((pieces, plain), ("", " ")):
        texts = [_text(*slot) for slot in slots]
        starts = [0, *accumulate(len(text) + len(gap) for text in texts)]
        for start, end, name in reversed(find(gap.join(texts))):
            if end - start < _MIN_LENGTH:
                continue
            for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                text, offset = texts[index], starts[index]
                texts[index] = f"{text[: max(start - offset, 0)]}%{name}%{text[end - offset :]}"
                _rewrite(*slots[index], texts[index], urls)


def _text(line: Line, at: int) -> str:
    piece = line.pieces[at]
    return (piece if isinstance(piece, str) else piece.value or piece.name).strip()


def _rewrite(line: Line, at: int, text: str, urls: bool) -> None:
    piece = line.pieces[at]
    if isinstance(piece, str):
        line.pieces[at] = piece.replace(piece.strip(), text)
    elif piece.value:
        piece.value = text
    else:
        piece.name = text
    line.text, line.secret = word_line(line.kind, line.pieces, urls), True
