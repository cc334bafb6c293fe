"""Selectors that could spell out a secret by trial: `input[value^=h]`, `//p[contains(., "hu")]`."""

import re
from collections.abc import Iterable

from webhand.browser.page import Page
from webhand.errors import RefusedError
from webhand.policy.secrets import Vault

_TESTS_A_PART = re.compile(
    r"[\^$*~|]=|(contains|starts-with|substring[\w-]*|translate|string-length)\s*\(|\A\s*(xpath=|[(./]*/)[^<>]*[<>]"
)


async def refuse_probing(targets: Iterable[object], page: Page, vault: Vault) -> None:
    """Refuse such a selector on a page that holds a secret. The refusal does not reveal whether a guess was right."""
    partial = vault.names and any(_TESTS_A_PART.search(str(target)) for target in targets)
    if partial and any(map(vault.spans, await page.selectable_text())):
        raise RefusedError("This page holds a secret, so a selector may not test part of a text. Use a ref, or find.")
