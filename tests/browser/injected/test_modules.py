"""The loader that joins the in-page modules."""

import re
from pathlib import Path

import pytest

from webhand import browser
from webhand.browser.core.bundle import bundle, read_module

INJECTED = Path(browser.__file__).parent / "injected"


def test_each_module_comes_once_and_after_what_it_imports():
    modules = {
        "main.js": 'import { b } from "./in/b.js";\nimport {\n  a,\n} from "./a.js";\nexport const c = a + b;\n',
        "in/b.js": '// A comment.\nimport { a } from "../a.js";\nexport const b = a;\n',
        "a.js": "/** Another. */\nexport const a = 1;\n",
    }
    joined = bundle("main.js", modules.__getitem__)
    assert joined.split("\n\n") == ["const a = 1;", "const b = a;", "const c = a + b;\n"]


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        ('import { start } from "./main.js";\n', "Import cycle: main.js -> a.js -> main.js"),
        ("function start() {}\n", "a.js and main.js both declare `start`"),
        ("export default 1;\n", "not supported: export default 1;"),
        ('import * as b from "./b.js";\n', "not supported: import * as b"),
        ('import { b as c } from "./b.js";\n', "a.js renames an import"),
    ],
)
def test_modules_that_cannot_share_a_scope_are_refused(other, complaint):
    modules = {"main.js": 'import { a } from "./a.js";\nexport function start() {}\n', "a.js": other}
    with pytest.raises(ValueError, match=re.escape(complaint)):
        bundle("main.js", modules.__getitem__)


def test_there_is_no_import_cycle_even_through_types():
    def with_type_imports(path):
        return re.sub(r"/\*\* @(import .*) \*/", r"\1;", read_module(path))

    for path in INJECTED.rglob("*.js"):
        assert "import {" not in bundle(path.relative_to(INJECTED).as_posix(), with_type_imports)
