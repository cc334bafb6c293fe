"""Making page text safe to show: it is masked before it is cut, and cannot imitate a ref or a `<page>` tag."""

import re

from webhand.view.redaction import current_redactor

# Control codes, direction overrides, and the invisible "tag" letters that can hide instructions to a model.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e0060]")
# The patterns below also match look-alike characters, and invisible ones in between.
_GAP = "[\\s\u00ad\u0300-\u036f\u180e\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f]*"
_OPENERS = re.compile("[［【⟦〚＜﹤]")
_REF = re.compile(rf"[\[［【⟦〚]({_GAP}(?:ref=)?@?[eｅеEЕ]{_GAP}(?:\d{_GAP})+)[\]］】⟧〛]")
_FENCE = re.compile(rf"[<＜﹤](?={_GAP}(?:[/／∕⁄]{_GAP})?{_GAP.join(['[pр]', '[aа]', 'g', '[eе]'])}\b)", re.I)


def mask(text: str, before: str = "", after: str = "") -> str:
    """Mask `text`. `before` and `after` are the text around it, so that a secret is found even if it was cut."""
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
    """Rewrite anything that looks like a ref or a `<page>` tag, and remove control characters."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub("", text)
    if "[" in text or "<" in text or (not text.isascii() and _OPENERS.search(text)):
        text = _FENCE.sub("‹", _REF.sub(r"(\1)", text))
    return text


def safe(text: str) -> str:
    """Mask page text and escape its markers."""
    redactor = current_redactor.get()
    return escape_markers(redactor.mask(text) if redactor else text)


def collapse_whitespace(text: str) -> str:
    """Replace each run of whitespace with one space, and trim the ends."""
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    """Cut text to `limit` characters and add an ellipsis. It does not mask: use `excerpt` for raw page text."""
    return text if len(text) <= limit else text[:limit] + "…"


def excerpt(text: str, limit: int) -> str:
    """Mask and escape page text, and cut it to about `limit` characters."""
    if len(text) <= limit:
        return safe(text)
    return escape_markers(mask(text[:limit], after=text[limit : limit + 4000])) + "…"


def in_quotes(text: str) -> str:
    """Put text in double quotes, escaping quotation marks and line breaks."""
    if "\\" in text:  # a backslash must not undo the escape of a quotation mark
        text = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", text)
    return '"' + text.replace('"', '\\"').replace("\n", "\\n") + '"'


def quote(text: str, limit: int = 200) -> str:
    """An `excerpt` of page text, in double quotes."""
    return in_quotes(excerpt(text, limit))


def fence(body: str, header: str = "") -> str:
    """Wrap page text in `<page>` tags. It must have been through `escape_markers`, or it could close the tag."""
    return "\n".join(filter(None, [f"<page> {header}".rstrip(), body, "</page>"]))
