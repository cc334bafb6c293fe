"""Joins the ES modules in `injected/` into scripts that CDP can evaluate, so that there is no build step.

The modules of one script share a scope. They may use only `import { a, b } from "./relative.js";`, and `export`
in front of a declaration.
"""

import posixpath
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files

_COMMENT_LINES = re.compile(r"^ *(?:/\*\*(?:(?!\*/).)*\*/|//[^\n]*)\n", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r'^import \{[\w\s,]*\} from "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=const |let |class |function|async )", re.MULTILINE)
_UNSUPPORTED = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)
_DECLARATION = re.compile(r"^(?:const|let|class|(?:async )?function\*?) ([\w$]+)", re.MULTILINE)


def bundle(entry: str, read: Callable[[str], str]) -> str:
    """Return the module `entry` after all that it imports, as one script. `read` gives the source for a path.

    Raises:
        ValueError: The modules import each other in a cycle, share a top-level name, or use unsupported syntax.
    """
    bodies: dict[str, str] = {}
    declared_in: dict[str, str] = {}

    def add(path: str, importers: tuple[str, ...]) -> None:
        if path in importers:
            raise ValueError(f"Import cycle: {' -> '.join((*importers, path))}")
        if path in bodies:
            return
        source = _COMMENT_LINES.sub("", read(path))  # every frame gets a copy, so keep it small
        for imported in _IMPORT.finditer(source):
            if " as " in imported[0]:
                raise ValueError(f"{path} renames an import, which is not supported: {imported[0].strip()}")
            add(posixpath.normpath(posixpath.join(posixpath.dirname(path), imported[1])), (*importers, path))
        body = _EXPORT.sub("", _IMPORT.sub("", source))
        if unsupported := _UNSUPPORTED.search(body):
            raise ValueError(f"{path} uses a form of import or export that is not supported: {unsupported[0]}")
        for name in _DECLARATION.findall(body):
            if declared_in.setdefault(name, path) != path:
                raise ValueError(f"{declared_in[name]} and {path} both declare `{name}`. Rename one of them.")
        bodies[path] = body

    add(entry, ())
    return "\n".join(bodies.values())


def read_module(path: str) -> str:
    return files("webhand.browser").joinpath(f"injected/{path}").read_text(encoding="utf-8")


@cache
def script(name: str) -> str:
    """The declarations of `injected/<name>.js` and of the modules that it imports."""
    return bundle(f"{name}.js", read_module)
