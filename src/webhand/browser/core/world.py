"""The in-page scripts, put together for injection."""

import re
import secrets
from functools import cache
from importlib.resources import files

# Unguessable, so that a page can neither listen to the two worlds nor pose as one.
NAME = f"_{secrets.token_hex(8)}"
BINDING = f"{NAME}emit"  # the function through which `events.js` pushes events

_REFS = ("refs", "regions", "entered", "reuse")
_SEEING = ("dom", "names", *_REFS, "paths", "layers", "doubts", "uses", "lines", "flow", "present", "view")
_FIELDS = ("purposes", "editors", "following", "forms")
_ISOLATED = (*_SEEING, "events", "messages", "effects", "quiet", "aim", "scroll", *_FIELDS, "main")


@cache
def script(name: str) -> str:
    source = files("webhand.browser").joinpath(f"injected/{name}.js").read_text(encoding="utf-8")
    return re.sub(r"(?ms)^ *(?:/\*\*(?:(?!\*/).)*\*/|//[^\n]*)\n", "", source)  # every frame gets a copy


def isolated_source() -> str:
    body = "\n".join(map(script, _ISOLATED))
    return f'globalThis.{NAME} ??= (() => {{ "use strict";\n{body}\nreturn start("{NAME}"); }})();'


def shim_source() -> str:
    return f'(() => {{ "use strict";\n{script("shim")}\nshim("{NAME}"); }})();'
