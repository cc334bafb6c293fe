"""The imports between modules follow the orders that docs/architecture.md gives, and have no cycle."""

import ast
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src/webhand"
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
ORDERS = {
    "webhand": re.findall(r"(?m)^\| `(\w+)` \|", ARCHITECTURE),
    "webhand.browser": re.findall(r"(?m)^\| `browser\.(\w+)` \|", ARCHITECTURE),
}
FILES = {
    ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in SOURCE.rglob("*.py")
}
TREES = {module: ast.parse(file.read_text()) for module, file in FILES.items()}


def imports(tree, package):
    """The modules of webhand that a module imports anywhere, including in functions and under TYPE_CHECKING."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            # `webhand.__version__` is a constant, and reading it loads no other module.
            names = [f"{source}.{alias.name}" for alias in node.names if alias.name != "__version__"]
            found.update(name if name in FILES else source for name in names)
    return found & FILES.keys()


IMPORTS = {
    module: imports(TREES[module], ".".join(file.relative_to(SOURCE.parent).parts[:-1]))
    for module, file in FILES.items()
}


def part_of(package, module):
    """The direct child of `package` that holds `module`, or None if the module is not inside the package."""
    return module.removeprefix(f"{package}.").partition(".")[0] if module.startswith(f"{package}.") else None


def test_every_kind_of_import_is_counted():
    source = """
import json, webhand.errors
if TYPE_CHECKING:
    from webhand.view.model import View
def later():
    from .core import tab
"""
    found = imports(ast.parse(source), "webhand.browser")
    assert found == {"webhand.errors", "webhand.view.model", "webhand.browser.core.tab"}


@pytest.mark.parametrize("package", ORDERS)
def test_the_table_names_every_part(package):
    assert sorted(ORDERS[package]) == sorted({part_of(package, module) for module in FILES} - {None, "__main__"})


@pytest.mark.parametrize(("package", "part"), [(package, part) for package in ORDERS for part in ORDERS[package]])
def test_a_part_imports_only_from_earlier_ones(package, part):
    order = ORDERS[package]
    later = order[order.index(part) + 1 :]
    assert not [
        f"{module} imports {imported}"
        for module in FILES
        if part_of(package, module) == part
        for imported in IMPORTS[module]
        if imported == package or part_of(package, imported) in later
    ]


def test_there_is_no_cycle_between_modules():
    try:
        TopologicalSorter(IMPORTS).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_class_name_is_used_twice():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}


def test_the_files_that_the_page_names_exist():
    named = re.findall(r"`((?:\w+/)+\w+\.py)`", ARCHITECTURE)
    assert named and not [
        name for name in named if not any((at / name).exists() for at in (SOURCE, SOURCE.parent, ROOT))
    ]


def test_only_the_navigation_state_writes_its_attributes():
    assert not [
        f"{module}:{node.lineno}"
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value).rpartition(".")[2] == "navigation"
    ]
