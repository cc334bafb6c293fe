"""The command line, as a process, with a real SDK talking to a stand-in."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.providers import Hang, Provider
from tests.support.shopping import ORDER, SCRIPT, ref
from tests.support.site import Reply

TOOLS = '''
from webhand import tool

print("What a user's code prints is no part of the result.")

@tool
def shout(text: str) -> str:
    """Say it loudly."""
    return text.upper()
'''
ENTER = """
fill('textbox "Who"', shout(variables["who"]))
fill('textbox "PIN"', "%pin%")
click('button "Enter"')
expect("Hello")
done(text())
"""


def start(*arguments, env=None, **options):
    command = [sys.executable, "-m", "webhand", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | (env or {}), text=True, **pipes, **options)


def webhand(*arguments, **options):
    process = start(*arguments, **options)
    return *process.communicate(), process.returncode


def test_the_demo_shows_each_step_and_the_shops_own_word_with_the_provider_whose_key_is_set():
    with Provider("anthropic", SCRIPT) as provider:
        out, err, status = webhand("demo", "--json", env=provider.env)
    result = json.loads(out)
    assert status == 0 and result["verified"] and [order["items"] for order in result["orders"]] == [ORDER]
    assert "get_coupon" in err and "server confirms order 1001" in err and "tokens in" in err and "$0.0" in err


def test_run_loads_tools_keeps_secrets_and_records_a_flow_that_replays_with_no_key(site, tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    site["/in"] = lambda request: f"<h1>Hello</h1><p>{request.form['pin']} \x1b[2J</p>"
    url = site.page("<form method=post action=/in><input name=who aria-label=Who><input name=pin aria-label=PIN>")
    site.routes["/"] += "<button>Enter</button></form>"

    def fill(seen):
        page = seen.texts[0]
        fields = [{"target": ref(page, "Who"), "value": seen.last}, {"target": ref(page, "PIN"), "value": "%pin%"}]
        return [("fill_form", {"fields": fields}), ("click", {"target": ref(page, "Enter")})]

    script = [("shout", {"text": "%who%"}), fill, ("done", {"output": "In.\x1b[2J", "success": True})]
    script.append(("save_flow", {"code": ENTER}))
    shared = ["--tools", "tools.py", "--secret", "pin"]
    with Provider("openai-chat", script) as provider:
        own = ["--url", url, "--model", provider.model, "--flow", "flow.py", "--var", "who=ada"]
        out, err, status = webhand(
            "run", "Enter as %who%.", *own, *shared, env=provider.env | {"PIN": "pin-7391"}, cwd=tmp_path
        )
    assert (status, out) == (0, "In.\\x1b[2J\n") and "\x1b" not in err and "7391" not in err

    out, err, status = webhand("replay", "flow.py", "--var", "who=bob", *shared, env={"PIN": "pin-4410"}, cwd=tmp_path)
    assert status == 0 and "Hello" in out and "4410" not in out + err
    assert [one.form for one in site.seen("/in")] == [
        {"who": "ADA", "pin": "pin-7391"},
        {"who": "BOB", "pin": "pin-4410"},
    ]

    out, err, status = webhand("replay", "flow.py", *shared, env={"PIN": "pin-4410"}, cwd=tmp_path)
    assert status == 2 and "variable who. Give it with --var." in err

    (tmp_path / "judge.py").write_text("def refuse(page, output):\n    return 'Not today.'\n")
    judged = ["--var", "who=cy", "--check", "judge.py:refuse", *shared]
    out, err, status = webhand("replay", "flow.py", *judged, env={"PIN": "pin-4410"}, cwd=tmp_path)
    assert status == 1 and "Not today." in err


def test_ctrl_c_still_gives_the_result():
    asked = threading.Event()
    with Provider("openai-chat", lambda seen: asked.set() or Hang()) as provider:
        process = start("run", "Wait.", "--json", "--model", provider.model, env=provider.env)
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    assert (process.returncode, json.loads(out)["reason"]) == (1, "stopped")


@pytest.mark.parametrize(
    ("arguments", "env", "status", "words"),
    [
        (["--url", "{site}"], {"WEBHAND_BROWSER": "/no/such/browser"}, 1, "/no/such/browser"),
        (["--url", "{site}/loop"], {}, 1, "ERR_TOO_MANY_REDIRECTS"),
        (["--model", "anthropic:claude-sonnet-5-6"], {}, 2, "set ANTHROPIC_API_KEY"),
        ([], {"OPENAI_API_KEY": "wrong"}, 2, "The key was refused: set OPENAI_API_KEY"),
        (["--model", "openai:gpt-nothing"], {}, 2, "openai:gpt-nothing failed with HTTP 404"),
        (["--model", "sonnet"], {}, 2, "provider:name"),
        (["--tools", "broken.py"], {}, 2, "broken.py, line 2 does not import. ModuleNotFoundError"),
        (["--secret", "pin=hunter2"], {}, 2, "never an argument"),
        (["--url", "{site}"], {"OPENAI_API_KEY": ""}, 2, "--model local"),
        (["--secret", "pin"], {"PIN": "pin-7391"}, 2, "its site with --allow"),
        (["--url", "{site}", "--allow", "localhost"], {}, 1, "is outside --allow"),
        (["--agent", "typo.toml"], {}, 2, "Did you mean allowed_domains"),
        (["--name", "shop"], {}, 2, "--name picks a background browser"),
        (["--colour"], {}, 2, "--colour"),
    ],
)
def test_bad_input_gets_one_clear_line(site, tmp_path, arguments, env, status, words):
    (tmp_path / "broken.py").write_text("\nimport no_such_module\n")
    (tmp_path / "typo.toml").write_text("[browser]\nallowed_domain = []")
    site["/loop"] = Reply(status=302, headers={"Location": "/loop"})
    with Provider("openai", []) as provider:
        given = [argument.format(site=site.url) for argument in arguments]
        out, err, code = webhand("run", "Look.", *given, env=provider.env | env, cwd=tmp_path)
    assert (code, out) == (status, "")
    assert words in err.splitlines()[-1] and "Traceback" not in err and "hunter2" not in err


def test_tools_prints_definitions_as_a_model_gets_them(tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    out, _, status = webhand("tools", "--format", "anthropic", "--tools", tmp_path / "tools.py")
    assert status == 0 and json.loads(out)[-1]["input_schema"]["required"] == ["text"]


def test_a_reader_that_leaves_early_causes_no_complaint():
    with start("skill") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_a_sandbox_that_cannot_start_is_met_with_a_fix_that_can_be_typed(tmp_path):
    (browser := tmp_path / "chromium").write_text("#!/bin/sh\necho No usable sandbox >&2")
    browser.chmod(0o700)
    out, _, status = webhand("doctor", env={"WEBHAND_BROWSER": str(browser)})
    assert "chromium-sandbox package" in out or "apparmor_parser" in out  # the fix depends on the system
    assert status == 1 and "under [browser] in the file of --agent" in out


def test_doctor_starts_the_browser_and_says_what_is_wrong():
    out, _, status = webhand("doctor", env={"WEBHAND_MODEL": "anthropic:claude-sonnet-5-6"})
    assert status == 1 and "ok    browser" in out and "FAIL  model" in out and "ANTHROPIC_API_KEY" in out


def test_hosts_that_were_blocked_are_named_for_the_user(site):
    url = site.page(f"<script src={site.other}/widget.js></script>")
    with Provider("openai-chat", [("done", {"output": "Seen.", "success": True})]) as provider:
        options = ["--url", url, "--allow", "127.0.0.1", "--model", provider.model, "--json"]
        out, err, _ = webhand("run", "Look.", *options, env=provider.env)
    assert json.loads(out)["blocked"] == [site.other] and "--allow-resources" in err and not site.seen("/widget.js")
