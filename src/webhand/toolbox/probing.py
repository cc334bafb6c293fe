"""Selectors that could spell out a secret by trial: `input[value^=h]`, `//p[contains(., "hu")]`."""

import re
from collections.abc import Mapping
from typing import Any

from webhand.browser.page import Page
from webhand.errors import RefusedError
from webhand.policy.secrets import Vault

TARGETS = ("target", "source", "destination")
_TESTS_A_PART = re.compile(
    r"[\^$*~|]=|(contains|starts-with|substring[\w-]*|translate|string-length)\s*\(|\A\s*(xpath=|[(./]*/)[^<>]*[<>]"
)


async def refuse_probing(args: Mapping[str, Any], page: Page, vault: Vault) -> None:
    """The answer depends on the kind of selector and on the page, never on whether the guess was right."""
    partial = vault.names and any(_TESTS_A_PART.search(str(args.get(name))) for name in TARGETS)
    if partial and any(map(vault.spans, await page.selectable_text())):
        raise RefusedError("This page holds a secret, so a selector may not test part of a text. Use a ref, or find.")
