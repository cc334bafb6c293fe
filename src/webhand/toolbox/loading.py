"""Tools from a Python file."""

import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.tools.tool import Tool
from webhand.view.text import collapse_whitespace


def load_module(file: StrPath) -> ModuleType:
    """Import a file, once. Its own folder is importable, as for a script."""
    path = Path(file).expanduser().resolve()
    name = f"webhand_tools_{path.stem}"
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    if not (path.is_file() and spec and spec.loader):
        raise UsageError(f"There is no Python file {file}.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        cause = collapse_whitespace(f"{type(error).__name__}: {error}")
        raise UsageError(f"{file}{where} does not import. {cause}") from error
    return module


def load_tools(file: StrPath) -> list[Tool]:
    """The `@tool` functions that a file defines or imports."""
    module = load_module(file)
    tools = list({id(value): value for value in vars(module).values() if isinstance(value, Tool)}.values())
    if not tools:
        raise UsageError(f"{file} has no tools. Put @tool (from webhand import tool) above each function.")
    return tools
