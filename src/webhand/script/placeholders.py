"""Only a `%name%` in a script's own source stands for a secret or a variable.

A variable's value is put into the source before it runs. A secret's placeholder gets a private character in place of
each percent sign. That character is removed from all that enters the sandbox, so no page or tool can spell one.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from webhand.policy.secrets import Vault

MARK = "\U000f0025"

_IN_ADDRESS = re.compile(r"https?://[^\s'\"]*$")
_IN_TARGET_NAME = re.compile(r"""(?:['"][a-z]+|beside) \\?"[^"]*$""")


def fill_source(source: str, vault: Vault) -> str:
    """The source with its placeholders replaced, and with every line where it was."""

    def fill(found: re.Match[str]) -> str:
        if found[1] in vault.names:
            return f"{MARK}{found[1]}{MARK}"
        value, before = variables_for_script(vault)[found[1]], source[: found.start()].rpartition("\n")[2]
        if _IN_ADDRESS.search(before):
            value = quote(value, safe=MARK)
        elif _IN_TARGET_NAME.search(before):
            value = re.sub(r'["\\]', r"\\\g<0>", value)
        # These escapes mean the same in every kind of string literal, and in the regular expression of a raw one.
        return "".join(char if char.isalnum() or char == " " else f"\\U{ord(char):08x}" for char in value)

    names = "|".join(map(re.escape, [*vault.names, *vault.variables]))
    return re.sub(f"%({names})%", fill, source) if names else source


def variables_for_script(vault: Vault) -> dict[str, str]:
    """The run's variables. Where one holds a secret's value, it has that secret's placeholder."""

    def hide(value: str) -> str:
        for start, end, name in reversed(vault.spans(value)):
            value = f"{value[:start]}{MARK}{name}{MARK}{value[end:]}"
        return value

    return {name: hide(as_data(value)) for name, value in vault.variables.items()}


def as_data(text: str) -> str:
    """Text on its way into the sandbox."""
    return text.replace(MARK, "\ufffd")


def unmarked(value: Any) -> Any:
    """JSON values from the sandbox, with percent signs again."""
    return map_texts(value, lambda text: text.replace(MARK, "%"))


def for_call(args: Mapping[str, Any], vault: Vault) -> tuple[dict[str, Any], Vault]:
    """A call's arguments with percent signs again, and a vault that fills in only the marked placeholders."""
    texts: list[tuple[str, list[int]]] = []

    def restore(text: str) -> str:
        texts.append((unmarked(text), [found.start() for found in re.finditer(f"{MARK}[^{MARK}]+{MARK}", text)]))
        return texts[-1][0]

    return map_texts(args, restore), vault.for_written(texts)


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {map_texts(key, change): map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
