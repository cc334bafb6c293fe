"""A PDF's pages as lines of text, and as pictures. Only `worker.py` imports it, because PDFium can crash."""

import io
import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from webhand.errors import UsageError
from webhand.files.layout import TextRun

_PICTURE_SIDE = 1568  # pixels; providers scale a larger picture down
_COLUMN_GAP = 0.8  # of the text's height; a wider gap is never a space between words
_WORD_GAP = 0.15
_KERNING = 0.08  # a narrower gap is never a space


@dataclass
class PagePicture:
    """A page as a PNG, with the text of each run and its left, top, right and bottom in pixels."""

    png: bytes
    texts: list[tuple[str, tuple[float, float, float, float]]]


def open_pdf(path: Path) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UsageError(f"{path} is encrypted, and cannot be read without its password.") from None
        raise UsageError(f"{path} is a damaged PDF, and cannot be read.") from None
    document.init_forms()
    return document


def load_page(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """The page, with the values of its form fields made part of its text."""
    page = document[index]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        return document[index]
    return page


def text_runs(page: pdfium.PdfPage) -> list[TextRun]:
    """The page's text, in runs that each lie on one line and in one column."""
    return [run for run, _ in _runs_and_boxes(page)]


def picture(page: pdfium.PdfPage) -> PagePicture:
    bitmap = page.render(scale=_PICTURE_SIDE / max(page.get_size()))
    to_pixels, texts = bitmap.get_posconv(page).to_bitmap, []
    for run, corners in _runs_and_boxes(page):
        xs, ys = zip(*(to_pixels(x, y) for x, y in _extremes(corners)), strict=True)
        texts.append((run.text, (min(xs), min(ys), max(xs), max(ys))))
    png = io.BytesIO()
    bitmap.to_pil().save(png, "PNG")
    return PagePicture(png.getvalue(), texts)


def _extremes(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    xs, ys = zip(*points, strict=True)
    return [(min(xs), min(ys)), (max(xs), max(ys))]


def _runs_and_boxes(page: pdfium.PdfPage) -> list[tuple[TextRun, list[tuple[float, float]]]]:
    """Each run, turned so that the page's text is upright, with its characters' corners in the page's coordinates."""
    text = page.get_textpage()
    chars = [chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF)) for index in range(text.count_chars())]
    # PDFium adds a space wherever it sees a gap. If the file has spaces of its own, such a gap is between two cells.
    added = {index for index, char in enumerate(chars) if char == " " and raw.FPDFText_IsGenerated(text, index)}
    has_own_spaces = chars.count(" ") - len(added) > len(added) / 20
    printed = [index for index, char in enumerate(chars) if not char.isspace() and char != "\0"]
    angles = Counter(round(raw.FPDFText_GetCharAngle(text, index) / (math.pi / 2)) % 4 for index in printed[::5])
    quarter_turns = max(angles, key=angles.__getitem__, default=0)

    runs: list[tuple[TextRun, list[tuple[float, float]]]] = []
    previous = -1
    for index in printed:
        x0, y0, x1, y1 = text.get_charbox(index, loose=True)
        left, top, right, bottom = x0, -y1, x1, -y0
        for _ in range(quarter_turns):
            left, top, right, bottom = top, -right, bottom, -left
        char = TextRun(
            "-" if chars[index] == "\x02" else chars[index], left, top, right, bottom
        )  # 2 is a line's hyphen
        between, previous = range(previous + 1, index), index
        has_space = any(chars[at] == " " and at not in added for at in between)
        widest = _WORD_GAP if has_own_spaces and between and not has_space else _COLUMN_GAP
        if runs and (run := runs[-1][0]).is_level_with(char) and run.gap_to(char) <= widest * char.height:
            # PDFium also adds a space after some kerned pairs, as in "50.1 1".
            run.extend(char, " " if has_space or (between and run.gap_to(char) > _KERNING * char.height) else "")
            runs[-1][1].extend([(x0, y0), (x1, y1)])
        else:
            runs.append((char, [(x0, y0), (x1, y1)]))
    for run, _ in runs:  # PDFium may give a character outside the basic plane as two surrogates
        run.text = run.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return runs
