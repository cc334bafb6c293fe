"""The cells of an Excel workbook, as the text that was typed into them."""

import io
import re
import warnings
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zipfile import BadZipFile

import openpyxl

from webhand.errors import UsageError

_DECORATION = re.compile(r"\[[^\]]*\]|[_*].")  # colours, locales and padding
_LITERAL = re.compile(r'"([^"]*)"|\\(.)')
_DATE_PART = re.compile(r'"[^"]*"|\\.|am/pm|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_LOCAL_DATES = {"mm-dd-yy", "m/d/yy h:mm"}  # Excel shows these in the computer's own date format
_STRFTIME = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d", "ddd": "%a", "dddd": "%A"}


class Uncalculated(str):
    """A formula that has no value, because a program wrote it and no spreadsheet has opened the file since."""


def read_sheets(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, by its title. `name` is what errors call the file."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not matter here
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), True, data_only=only) for only in (True, False)
            )
            sheets = {}
            for sheet, source in zip(values.worksheets, formulas.worksheets, strict=True):
                if sheet.sheet_state == "visible":
                    pairs = zip(_rows(sheet), _rows(source), strict=True)
                    sheets[sheet.title] = [list(map(_text, *pair)) for pair in pairs]
            return sheets
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise UsageError(f"{name} is not an xlsx workbook, or is damaged. Save it again as xlsx or CSV.") from None


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off
    return sheet.iter_rows()


def _text(cell: Any, source: Any) -> str:
    match value := cell.value:
        case None:
            return Uncalculated() if source.data_type == "f" and cell.data_type != "str" else ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number_text(value, cell.number_format)
        case date() | time():
            return _date_text(value, cell.number_format)
        case timedelta():
            seconds = round(value.total_seconds())
            return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return str(value).replace("_x000D_", "")


def _number_text(value: float, style: str) -> str:
    """A number with the zeros, decimals and percent sign of its format.

    It is not rounded, and has no currency or grouping.
    """
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # a spreadsheet keeps 15 digits
    style = _DECORATION.sub("", style.split(";")[0])
    bare, mask = _LITERAL.sub("", style), _LITERAL.sub(lambda literal: literal[1] or literal[2] or "", style)
    if re.fullmatch(r"[^\d.,#?%]*0(?:[^\d.,#?%]*0)+", mask) and re.fullmatch(r"\d+", digits := f"{number:f}"):
        extra = max(0, len(digits) - mask.count("0"))  # a code, such as 000-00-0000
        filling = iter(digits.zfill(mask.count("0") + extra))
        return re.sub("0", lambda _: next(filling), mask.replace("0", "0" * (extra + 1), 1))
    percent = "%" * ("%" in bare)
    shown = re.search(r"(0*)(?:\.(0*))?[#?]*(?:[^#?0,.].*)?$", "" if "E" in bare.upper() else bare.strip())
    zeros, places = shown.groups("") if shown else ("", "")
    whole, _, fraction = f"{(abs(number) * (100 if percent else 1)).normalize():f}".partition(".")
    fraction = fraction.ljust(len(places), "0")
    return f"{'-' * (number < 0)}{whole.zfill(len(zeros))}{'.' * bool(fraction)}{fraction}{percent}"


def _date_text(value: date | time, style: str) -> str:
    """A date or time as its format shows it, or in ISO form (2027-01-31) if that depends on the computer."""
    full = value if isinstance(value, datetime) else None
    full = full or (datetime.combine(value, time()) if isinstance(value, date) else datetime.combine(date.min, value))
    if style in _LOCAL_DATES or re.match(r"\[\$-(F800|F400|x-sys)", style):
        return value.isoformat() if isinstance(value, time) else full.isoformat(" ").removesuffix(" 00:00:00")
    parts = _DATE_PART.findall(_DECORATION.sub("", style.split(";")[0]))
    codes = [part.lower() for part in parts]
    hour = (full.hour % 12 or 12) if "am/pm" in codes else full.hour
    pieces = []
    for place, (part, code) in enumerate(zip(parts, codes, strict=True)):
        before, after = "".join(codes[:place]), "".join(codes[place + 1 :])
        minutes = code[0] == "m" and (re.search(r"h\W*$", before) or re.match(r"\W*s", after))
        if minutes or code[0] in "hs":
            pieces.append(str(full.minute if minutes else hour if code[0] == "h" else full.second).zfill(len(code)))
        elif code in _STRFTIME or code == "am/pm":
            pieces.append(full.strftime(_STRFTIME.get(code, "%p")))
        else:
            pieces.append(str({"m": full.month, "d": full.day}.get(code, part.strip('"\\'))))
    return "".join(pieces)
