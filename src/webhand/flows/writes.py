"""Which of a run's steps sent the site something that must not be sent twice."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from webhand.flows.recording import RecordedStep

_NEW_ACCOUNT = re.compile(r"(?i)sign ?up|regist|create|join|change|save|update|delete|confirm|pay")
_SIGN_UP_PATH = re.compile(r"(?i)sign[-_]?up|regist(er|ration)|\bjoin\b")
_LOGIN_PATH = re.compile(
    r"(?i)((log[-_]?[io]n|sign[-_]?[io]n)(/[a-z]+)?|sessions?|auth(enticat\w+|ori[sz]\w+|n|\d)?|tokens?)(\.\w+)?/?$"
)


def writes_besides_login(steps: Sequence[RecordedStep]) -> list[RecordedStep]:
    """The steps that sent a write to the page's own site, but for those that logged in."""
    forms: list[tuple[RecordedStep, list[RecordedStep]]] = []  # each write, with the typing since the one before
    typed: dict[str, RecordedStep] = {}
    for step in steps:
        if step.tool.traits.builtin and step.name in ("fill", "type") and step.element:
            typed |= {} if step.entered in ("true", "false") else {step.element.name or step.element.ref: step}
        if step.writes:
            forms.append((step, list(typed.values())))
            typed = {}
    logins: set[RecordedStep] = set()
    for number, (step, fields) in enumerate(forms):
        if _is_login(step, fields):
            logins.add(step)
            earlier, asked = forms[number - 1] if number else (step, [])
            if len(fields) == len(asked) == 1 and _looks_like_login(earlier):  # the name, on a page of its own
                logins.add(earlier)
    return [step for step, _ in forms if step not in logins]


def may_have_been_applied(steps: Sequence[RecordedStep]) -> bool:
    """Whether a write got no answer or a server's error, so that not even the page can say what came of it."""
    return any(not 0 < (one.status or 0) < 500 for step in writes_besides_login(steps) for one in step.writes)


def _is_login(step: RecordedStep, fields: list[RecordedStep]) -> bool:
    """A name and a password, or a two-factor code. Without typing, as in the user's own tool, the address decides."""
    if any(_SIGN_UP_PATH.search(urlsplit(one.url).path) for one in step.writes):
        return False
    if not fields:
        return step.tool.is_custom and _looks_like_login(step)
    passwords = sum("password" in one.element.states for one in fields if one.element)
    is_code = len(fields) == 1 and re.fullmatch(r"%[\w.-]+%", fields[0].entered or "")
    if is_code and not passwords:
        return _looks_like_login(step) or bool(re.search(r"(?i)otp|2fa|code", fields[0].entered or ""))
    button = step.element.name if step.element and step.name == "click" else ""
    return len(fields) <= 2 and passwords == 1 and not _NEW_ACCOUNT.search(button)


def _looks_like_login(step: RecordedStep) -> bool:
    paths = [urlsplit(one.url).path for one in step.writes]
    return all(_LOGIN_PATH.search(path) and not _SIGN_UP_PATH.search(path) for path in paths)
