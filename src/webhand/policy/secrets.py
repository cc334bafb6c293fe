"""Values that the model writes as `%name%`: secrets, which it never sees, and variables, which it does."""

import json
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from typing import TYPE_CHECKING

from webhand.errors import RefusedError, UnboundSecretError, UsageError
from webhand.policy.domains import Domains, site_of
from webhand.policy.masking import Masker

if TYPE_CHECKING:
    from pyotp import TOTP

_NAME = re.compile(r"[^\W\d][\w.-]*")
_PASSWORD_NAME = re.compile(r"pass ?(word(?!less)|wd|phrase)|pwd|\bpsw\b|\bpw\b|\bpass$")
_SHORTEST_PART = 4  # letters and digits; a shorter part of a secret is not masked


class Secret:
    """A value that the model can have typed but never sees.

    Pass it by name, as in `secrets={"password": Secret(...)}`. The model writes `%password%`, and webhand fills in
    the value only on the given sites. Wherever a page shows the value, the model sees `%password%`.

    Args:
        value: The password, key or other text.
        domains: The sites on which it may be typed. By default `allowed_domains`, or else the host of the run's `url`.
        anywhere: Let it go into any field of those sites, and among other text. By default it must be the whole
            value of a one-line field that is not a search box, and a password goes only into a password field.
    """

    _kind = "secret"

    def __init__(
        self, value: str, domains: Domains | Iterable[str] | str | None = None, *, anywhere: bool = False
    ) -> None:
        if not isinstance(anywhere, bool):
            raise UsageError(f"anywhere must be True or False, not a {type(anywhere).__name__}.")
        self._value = value
        self.anywhere = anywhere
        self.domains = domains if domains is None or isinstance(domains, Domains) else Domains(domains)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(…, domains={self.domains and list(self.domains.patterns)})"

    def get_secret_value(self) -> str:
        """Return the value as it was given, unmasked. For a `Totp` that is the seed, not a code."""
        return self._value

    def _text_to_type(self) -> str:
        """The text to type now."""
        return self._value

    def _texts_to_mask(self) -> list[str]:
        """The texts to mask from the start."""
        return [self._value]


class Totp(Secret):
    """A secret that is a time-based two-factor code. The code is generated each time it is typed.

    Args:
        seed: The base32 key that the site showed, or the `otpauth://` address in its QR code.
        domains: As for `Secret`.
        anywhere: As for `Secret`.
    """

    _kind = "two-factor code"

    def __init__(
        self, seed: str, domains: Domains | Iterable[str] | str | None = None, *, anywhere: bool = False
    ) -> None:
        super().__init__(seed, domains, anywhere=anywhere)
        generator = _generator(seed) if isinstance(seed, str) else None
        if generator is None:
            raise UsageError(
                "Totp needs the site's base32 key (letters and the digits 2 to 7) or its otpauth://totp/ "
                "address, not a code."
            )
        self._generator = generator

    def _text_to_type(self) -> str:
        return self._generator.now()

    def _texts_to_mask(self) -> list[str]:
        return [self._value, self._generator.secret]


def _generator(seed: str) -> "TOTP | None":
    import pyotp

    # Drop pyotp's error, which may quote the seed, and its warning about short keys, which the user cannot change.
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        is_address = seed.strip().startswith("otpauth:")
        otp = pyotp.parse_uri(seed.strip()) if is_address else pyotp.TOTP(re.sub(r"[\s=-]", "", seed).upper())
        if isinstance(otp, pyotp.TOTP) and otp.byte_secret():
            return otp
    return None


class Vault:
    """One run's secrets and variables. It fills in their placeholders, and masks the secrets in text."""

    def __init__(
        self,
        secrets: Mapping[str, str | Secret | Totp],
        variables: Mapping[str, object],
        default_domains: Domains | None,
    ) -> None:
        for name in (*secrets, *variables):
            if not (isinstance(name, str) and _NAME.fullmatch(name)):
                raise UsageError(
                    f"{name!r} cannot name a secret or a variable. Start with a letter, and go on with "
                    "letters, digits, '_', '-' or '.'."
                )
            if name in secrets and name in variables:
                raise UsageError(f"{name!r} is both a secret and a variable. Rename one of them.")
        self.names = tuple(secrets)
        self.variables = {name: str(value) for name, value in variables.items()}
        self._secrets = {name: s if isinstance(s, Secret) else Secret(s) for name, s in secrets.items()}
        self._domains: dict[str, Domains] = {}
        self._passwords = {
            name for name, secret in self._secrets.items() if _says_password(name) and not isinstance(secret, Totp)
        }
        self._literals: dict[str, str] = {}
        self._masker = Masker(self.names)
        for name, secret in self._secrets.items():
            if not (isinstance(secret._value, str) and secret._value.strip()):
                raise UsageError(f"The secret {name!r} is empty or not text. Set it, or leave it out.")
            domains = secret.domains or default_domains
            if domains is None:
                raise UnboundSecretError(f"The secret {name!r} is bound to no site.")
            self._domains[name] = domains
            for value in secret._texts_to_mask():
                self._hide(name, value)
        self._placeholder = re.compile(f"%({_any_of([*secrets, *variables])})%")
        self._secret = re.compile(f"%({_any_of(self.names)})%")
        # Set by `for_call`: the real placeholders of each expanded argument, and the secrets that a variable named.
        self._written: dict[str, list[re.Match[str]]] = {}
        self._forged: set[str] = set()

    def inherit(self, earlier: "Vault") -> None:
        """Take over from an earlier run which secrets are passwords, and which values (such as codes) to mask."""
        self._passwords |= earlier._passwords
        for value, name in earlier._literals.items():
            self._hide(name, value)

    def describe(self) -> str:
        """List the placeholders for the model, one per line."""
        lines = [f"%{name}%: {secret._kind} for {self._domains[name]}" for name, secret in self._secrets.items()]
        for name in self.variables:
            lines.append(f"%{name}% = {json.dumps(self.mask(self.expand(f'%{name}%')), ensure_ascii=False)}")
        return "\n".join(lines)

    def expand(self, text: str) -> str:
        """Fill in the variables. If the result may reach `reveal`, use the vault that `for_call` gives."""
        return self._placeholder.sub(lambda match: self.variables.get(match[1], match[0]), text)

    def for_call(self, texts: Iterable[str]) -> "Vault":
        """Return a copy of this vault for one tool call, given the call's arguments before `expand`.

        A variable's value is data, and must not be able to name a secret. If `%note%` expands to "%password%",
        alone or together with the text around it, the copy's `reveal` leaves that text as it is. The same holds
        for any text that the tool builds from its arguments.
        """
        written = []
        for text in texts if self.names else ():
            expanded, filled = self.expand(text), self._filled(text)
            spelled = self._secret.finditer(expanded)
            own = [m for m in spelled if not any(m.start() < end and start < m.end() for start, end in filled)]
            written.append((expanded, [match.start() for match in own]))
        return self.for_written(written)

    def for_written(self, texts: Iterable[tuple[str, list[int]]]) -> "Vault":
        """Return a copy of this vault for a call in which only some placeholders are the model's own.

        Args:
            texts: Each of the call's texts, with the offsets at which the model's own placeholders start.
        """
        vault = copy(self)  # shallow, so that both share the masker and the set of passwords
        vault._written, vault._forged = {}, set()
        for text, starts in texts:
            written = [match for start in starts if (match := self._secret.match(text, start))]
            vault._forged.update(match[1] for match in self._secret.finditer(text) if match.start() not in starts)
            if [m.span() for m in vault._written.setdefault(text, written)] != [m.span() for m in written]:
                raise RefusedError("Other text spells a secret's name that this call also uses. Make separate calls.")
        return vault

    def secrets_in(self, text: str) -> list[str]:
        """The names of the secrets that `reveal` would fill in."""
        return list(dict.fromkeys(match[1] for match in self._placeholders_in(text)))

    def reveal(
        self,
        text: str,
        url: str,
        *,
        password_field: bool | None = None,
        search_box: bool = False,
        multiline: bool = False,
        appended: bool = False,
    ) -> str:
        """Fill in the secrets, for text that is about to go to `url`.

        Args:
            text: Text with placeholders.
            url: The address or origin of the frame that will get it.
            password_field: Whether it goes into a password field; None if it goes into no field.
            search_box: Whether the field is a search box.
            multiline: Whether the field takes several lines.
            appended: Whether the field holds text that will stay.
        """
        names = self.secrets_in(text)
        for name in names:
            if not self._domains[name].allows(url):
                raise RefusedError(
                    f"%{name}% is only for {self._domains[name]}, and this is {self.mask(site_of(url))}."
                )
            if password_field is None or self._secrets[name].anywhere:
                continue
            if name in self._passwords and not password_field:
                reason = "is a password, and goes only into password fields"
            elif search_box:
                reason = "is a secret, and this field is a search box"
            elif multiline:
                reason = "is a secret, and goes only into one-line fields"
            elif text.rstrip("\r\n") != f"%{name}%":  # a line break at the end presses Enter
                reason = "is a secret, and must be the field's whole value, with no other text"
            elif appended:
                reason = "is a secret, and must be the field's whole value, but the field already holds text. Use fill"
            else:
                continue
            raise RefusedError(f"%{name}% {reason}. The user can allow this with Secret(..., anywhere=True).")
        if password_field:
            self._passwords.update(names)
        values = {name: self._secrets[name]._text_to_type() for name in names}
        for name, value in values.items():
            self._hide(name, value)
        for placeholder in reversed(self._placeholders_in(text)):
            text = text[: placeholder.start()] + values[placeholder[1]] + text[placeholder.end() :]
        return text

    def hide_kept(self, held: str) -> None:
        """Also mask what a field holds after a secret was typed, if the field has truncated or reformatted it."""
        if len(letters := _alphanumeric(held)) >= _SHORTEST_PART and not self.spans(held):
            for value, name in list(self._literals.items()):
                if letters in _alphanumeric(value):
                    self._hide(name, held)

    def mask(self, text: str) -> str:
        """Replace each secret, in any usual encoding, with its `%name%`. Mask before cutting, not after."""
        return self._masker.mask(text)

    def spans(self, text: str) -> list[tuple[int, int, str]]:
        """The start, end and name of each secret in the text."""
        return self._masker.spans(text)

    def _placeholders_in(self, text: str) -> list[re.Match[str]]:
        if text in self._written:
            return self._written[text]
        return [match for match in self._secret.finditer(text) if match[1] not in self._forged]

    def _filled(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each variable's value in the expanded text."""
        spans, growth = [], 0
        for match in self._placeholder.finditer(text):
            if (value := self.variables.get(match[1])) is not None:
                spans.append((match.start() + growth, match.start() + growth + len(value)))
                growth += len(value) - len(match[0])
        return spans

    def _hide(self, name: str, value: str) -> None:
        if value not in self._literals:
            self._masker.add(name, value)
            self._literals[value] = name


def _says_password(name: str) -> bool:
    """True for `db_pass` and `adminPassword`, but not for `passport`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return bool(_PASSWORD_NAME.search(" ".join(words).lower()))


def _alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _any_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})"
