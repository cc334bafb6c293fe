"""Each package imports only from those before it in the table of docs/architecture.md."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src/webhand"
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
ORDER = re.findall(r"(?m)^\| `(\w+)` \|", ARCHITECTURE)


def imports(file):
    """Each line that imports from webhand, and the name below `webhand`. Those in functions and for types count."""
    package = ".".join(file.relative_to(SOURCE.parent).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = isinstance(node, ast.ImportFrom) and resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                top, *below = (f"{module}.{alias.name}" if module else alias.name).split(".")
                if top == "webhand":
                    yield node.lineno, below[0] if below else "webhand"


def test_the_table_names_every_package():
    found = [path.stem for path in SOURCE.glob("[!_]*") if path.suffix == ".py" or any(path.glob("*.py"))]
    assert sorted(ORDER) == sorted(found)


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_only_from_earlier_ones(package):
    allowed = {*ORDER[: ORDER.index(package) + 1], "__version__"}
    files = [*SOURCE.glob(f"{package}.py"), *SOURCE.glob(f"{package}/**/*.py")]
    assert files
    assert not [
        f"{file.relative_to(SOURCE)}:{line} imports {name}"
        for file in files
        for line, name in imports(file)
        if name not in allowed
    ]


def test_the_files_that_the_page_names_exist():
    named = re.findall(r"`(\w+/\w+\.py)`", ARCHITECTURE)
    assert named and not [name for name in named if not ((SOURCE / name).exists() or (SOURCE.parent / name).exists())]
