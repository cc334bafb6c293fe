"""Making a page's text safe to show: masked first, then cut, and unable to pass for anything of ours."""

import re

from webhand.view.redaction import current_redactor

# Control codes, direction overrides, and the invisible "tag" letters in which orders to a model can hide.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e0060]")
_GAP = "[\\s\u00ad\u0300-\u036f\u180e\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f]*"
_OPENERS = re.compile("[［【⟦〚＜﹤]")
_REF = re.compile(rf"[\[［【⟦〚]({_GAP}(?:ref=)?@?[eｅеEЕ]{_GAP}(?:\d{_GAP})+)[\]］】⟧〛]")
_FENCE = re.compile(rf"[<＜﹤](?={_GAP}(?:[/／∕⁄]{_GAP})?{_GAP.join(['[pр]', '[aа]', 'g', '[eе]'])}\b)", re.I)


def mask(text: str, before: str = "", after: str = "") -> str:
    """Mask `text`, also where a secret reaches into what stood before or after it."""
    redactor = current_redactor.get()
    if redactor is None:
        return text
    hide = redactor.mask
    whole = hide(before + text + after)
    if whole == before + text + after:
        return text
    head = _shared_start(whole, hide(before)) if before else 0
    tail = _shared_start(whole[head:][::-1], hide(after)[::-1]) if after else 0
    return whole[head : len(whole) - tail]


def _shared_start(one: str, other: str) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def escape_markers(text: str) -> str:
    """Rewrite what could pass for a ref or for the edge of the page, and drop what a terminal would obey."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub("", text)
    if "[" in text or "<" in text or (not text.isascii() and _OPENERS.search(text)):
        text = _FENCE.sub("‹", _REF.sub(r"(\1)", text))
    return text


def safe(text: str) -> str:
    """A page's text, masked and disarmed."""
    redactor = current_redactor.get()
    return escape_markers(redactor.mask(text) if redactor else text)


def collapse_whitespace(text: str) -> str:
    """On one line, with single spaces."""
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def excerpt(text: str, limit: int) -> str:
    """The start of a page's text, safe to show."""
    if len(text) <= limit:
        return safe(text)
    return escape_markers(mask(text[:limit], after=text[limit : limit + 4000])) + "…"


def in_quotes(text: str) -> str:
    if "\\" in text:  # a backslash must not undo the escape of a quotation mark
        text = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", text)
    return '"' + text.replace('"', '\\"').replace("\n", "\\n") + '"'


def quote(text: str, limit: int = 200) -> str:
    return in_quotes(excerpt(text, limit))


def fence(body: str, header: str = "") -> str:
    """Mark text as the page's. `escape_markers` has made sure that it cannot close the mark itself."""
    return "\n".join(filter(None, [f"<page> {header}".rstrip(), body, "</page>"]))
