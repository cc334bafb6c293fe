"""What `import webhand` offers is a promise to its users."""

import ast
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import webhand

PUBLIC = [
    "Agent", "Browser", "Call", "Context", "Deny", "Element", "Image", "Outcome", "Page", "Reason",
    "Row", "RunResult", "Secret", "Tool", "ToolResult", "Toolbox", "Totp", "View", "WebhandError",
    "ask_on_console", "tool",
]  # fmt: skip


def test_the_public_names_are_these():
    assert webhand.__all__ == dir(webhand) == PUBLIC


def test_type_checkers_see_what_the_lazy_table_gives():
    tree = ast.parse(Path(webhand.__file__).read_text())
    [block] = [node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"]
    checked = sorted((alias.name, line.module) for line in block.body for alias in line.names)
    lazy = sorted((name, f"webhand.{home}") for home, names in webhand._HOMES.items() for name in names)
    assert checked == lazy == [(name, getattr(webhand, name).__module__) for name in PUBLIC]


def test_any_other_name_is_missing():
    with pytest.raises(AttributeError, match="no attribute 'Agnet'"):
        webhand.Agnet  # noqa: B018


def test_no_public_name_loads_a_model_sdk():
    program = "import sys; from webhand import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "webhand.agent.agent" in loaded
    assert not {"anthropic", "openai", "google.genai", "pydantic_ai", "mistralrs"} & set(loaded)


def test_the_package_and_the_changelog_have_the_same_version():
    assert webhand.__version__ == version("webhand")
    assert f"\n## {webhand.__version__}\n" in (Path(__file__).parents[1] / "CHANGELOG.md").read_text()
