"""The wheel, installed outside the checkout, is whole and does the main job."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shopping import ORDER

ROOT = Path(__file__).parents[1]
ORDERING = """
import json, runpy, sys
from webhand import Agent
from webhand.demo import Shop
from webhand.testing import ScriptedModel

shopping = runpy.run_path(sys.argv[1])
with Shop() as shop:
    agent = Agent(ScriptedModel(*shopping["SCRIPT"]), tools=shop.tools)
    result = agent.run_sync(shopping["TASK"], url=shop.url)
files = [module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "webhand"]
print(json.dumps([result.reason, [order.items for order in shop.orders], files]))
"""


def run(*command, site):
    # PYTHONPATH comes before the checkout's own editable install, and the dependencies are still found.
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(command, cwd=site.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    site, uv = folder / "site", [sys.executable, "-m", "uv"]
    run(*uv, "build", "--python", sys.executable, "--out-dir", folder, ROOT, site=site)  # by way of the sdist
    [wheel] = folder.glob("*.whl")
    run(*uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", site, wheel, site=site)
    return site


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in files}


def test_it_holds_every_script_prompt_and_template(installed):
    files = files_in(installed / "webhand")
    assert files == files_in(ROOT / "src/webhand")
    assert {
        "py.typed",
        "browser/injected/snapshot/walk.js",
        "agent/prompts/system.md",
        "records/templates/report.html",
    } <= files


def test_it_has_the_command(installed):
    assert "click(target" in run(installed / "bin/webhand", "tools", site=installed)


def test_it_orders_from_the_demo_shop(installed):
    printed = run(sys.executable, "-c", ORDERING, ROOT / "tests/support/shopping.py", site=installed)
    reason, orders, modules = json.loads(printed)
    assert (reason, orders) == ("done", [ORDER])
    assert modules and all(Path(module).is_relative_to(installed) for module in modules)
