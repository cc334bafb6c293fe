"""Keeping cookies and credential headers out of what the inspector shows."""

import re
from collections.abc import Iterable, Mapping

from webhand.policy.masking import Masker

_CREDENTIAL_HEADER = re.compile(
    r"cookie|auth(?!ority)|token|secret|key\b|session|[cx]srf|nonce|signature|passw|credential|jwt|bearer|\botp\b", re.I
)
_HARMLESS_HEADER = re.compile(r"access-control-.*|(www|proxy)-authenticate", re.I)
# A short value, a plain word or an address is a preference. Hiding it wherever it occurs would hide ordinary text.
_NO_CREDENTIAL = re.compile(r".{0,7}|[a-z]{8,15}|(https?(:|%3A)|/|%2F).*")
_MOST_VALUES = 500
_LONGEST_VALUE = 4000
_PLACEHOLDER = "credential"


class Credentials:
    """Remembers the values of cookies and credential headers, because a body or a log may repeat one.

    Args:
        own_headers: The names of the headers that the user has the browser send. Each counts as a credential.
    """

    def __init__(self, own_headers: Iterable[str]) -> None:
        self._own_headers = {name.lower() for name in own_headers}
        self._values: dict[str, None] = {}  # the most recently seen is last

    def remove_from(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Return the headers that hold no credential, and remember the values of the others."""
        kept = {}
        for name, value in headers.items():
            lower = name.lower()
            if lower == "cookie":
                self.remember(pair.partition("=")[2] for pair in value.split(";"))
            elif lower == "set-cookie":
                self.remember(line.partition(";")[0].partition("=")[2] for line in value.splitlines())
            elif lower in self._own_headers or (_CREDENTIAL_HEADER.search(name) and not _HARMLESS_HEADER.match(name)):
                self.remember([value.rpartition(" ")[2]])  # without a scheme such as "Bearer"
            else:
                kept[name] = value
        return kept

    def remember(self, values: Iterable[str]) -> None:
        for value in (one.strip('" ')[:_LONGEST_VALUE] for one in values):
            if not _NO_CREDENTIAL.fullmatch(value):
                self._values.pop(value, None)
                self._values[value] = None
        while len(self._values) > _MOST_VALUES:
            del self._values[next(iter(self._values))]

    def masker(self) -> Masker:
        """A masker that turns each value seen so far into `%credential%`."""
        masker = Masker([_PLACEHOLDER])
        for value in self._values:
            masker.add(_PLACEHOLDER, value)
        return masker
