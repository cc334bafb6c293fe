"""Reading a script's source, and its syntax tree, without running it."""

import ast
import re
import warnings
from contextlib import suppress
from os import PathLike
from pathlib import Path

from webhand.errors import UsageError

_F_STRING = re.compile(
    r"""\b[rR]?[fF][rR]?(["'])(?!\1\1)((?:\\.|\{\{|\{(?:[^{}\n]|\{[^{}\n]*\})*\}|(?!\1)[^\\{\n])*+)\1"""
)


def read_source(path: str | PathLike[str]) -> str:
    """A script's file, as UTF-8. A `coding:` comment is not obeyed, since a flow's task may read like one."""
    try:
        text = Path(path).expanduser().read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    return text


def parse(source: str) -> ast.Module | None:
    """None if this Python cannot read it. The sandbox may still, and has the last word on syntax."""

    def widen(found: re.Match[str]) -> str:
        """Before Python 3.12, an f-string's braces hold neither its own kind of quote nor a backslash."""
        quotes, body = found[1] * 3, re.sub(r"\\.", " ", found[2])
        return f"f{quotes}{body} {quotes}"

    for text in (source, _F_STRING.sub(widen, source)):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    return None


def syntax_error(source: str) -> SyntaxError | None:
    """Why `parse` cannot read it, if it cannot."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parse(source) or ast.parse(source)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("the code is nested too deeply", ("", 1, 0, ""))
    return None


def bound_names(tree: ast.AST) -> set[str]:
    """Every name that the script gives a value, in any scope."""
    names: set[str | None] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.alias():
                names.add((node.asname or node.name).partition(".")[0])
            case ast.MatchMapping():
                names.add(node.rest)
            case _:
                names.add(getattr(node, "name", None))  # a function, a class, a caught exception or a capture
    return {name for name in names if name}


def defined_names(tree: ast.Module) -> set[str]:
    """The functions and classes at its top level."""
    return {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def calls_in(tree: ast.AST) -> list[tuple[str, ast.Call]]:
    """Each call of a plain name, in the order of the lines."""
    calls = [
        (node.func.id, node)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    return sorted(calls, key=lambda call: (call[1].lineno, call[1].col_offset))


def variable_named_by(node: ast.AST) -> str | None:
    """The name in `variables["name"]`."""
    match node:
        case ast.Subscript(value=ast.Name(id="variables"), slice=ast.Constant(value=str(name))):
            return name
    return None
