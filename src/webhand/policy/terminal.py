"""Making untrusted text safe to print in a terminal."""

import re


def printable(text: str) -> str:
    """Spell out each control character, so that no escape sequence takes effect."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda code: ascii(code[0])[1:-1], text)
