import asyncio
import json
import os
import pty
import re
import signal
import stat
import subprocess
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

import psutil
import pytest

from tests.support.commands import ECHOING, SECRET, TOOLS, WEBHAND, ended, until
from webhand.builtins import BUILTINS
from webhand.cli.common import COMMANDS


class Shell:
    """Each command's output is read to its end, which a server that held on to the pipes would prevent."""

    def __init__(self, base):
        self.folder = base / ("a-path-too-long-for-a-socket-" * 4) / "webhand"
        self.env = {**os.environ, "XDG_RUNTIME_DIR": str(self.folder.parent), "PW": SECRET}

    def __call__(self, *words, status=0, input="", cwd=None, env=None):
        done = subprocess.run(
            [WEBHAND, *words], input=input, capture_output=True, text=True, cwd=cwd, env=self.env | (env or {})
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done
        return done.stdout + done.stderr

    async def start(self, *words, stdin=DEVNULL, stderr=PIPE):
        streams = {"stdin": stdin, "stdout": PIPE, "stderr": stderr}
        return await asyncio.create_subprocess_exec(WEBHAND, *words, env=self.env, **streams)

    def server(self, name="default"):
        return psutil.Process(json.loads((self.folder / f"{name}.json").read_text())["pid"])

    def close(self):
        for socket in self.folder.glob("*.sock"):
            self("close", "--name", socket.stem)


@pytest.fixture
def fresh(tmp_path):
    yield (shell := Shell(tmp_path))
    shell.close()


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("shell"))
    shell("tabs", "--tools", TOOLS, "--secret", "pw", "--allow", "127.0.0.1", "--files", str(shell.folder.parents[1]))
    yield shell
    shell.close()


def test_inspect_offers_the_debugging_tools(fresh, site):
    fresh("goto", site.page("<script>console.error('no cart')</script>"), "--inspect")
    assert "error: no cart" in fresh("console", "--level", "error")
    assert json.loads(fresh("requests", "--json"))["data"][0]["status"] == 200
    assert "<script>console.error" in fresh("request", "1")
    assert "390x700" in fresh("resize", "390", "700")


def test_tools_lists_those_of_the_browser_that_is_named(shell):
    assert "\nupload(target, files)" in shell("tools", "--name", "default")
    assert "No background browser 'shop'" in shell("tools", "--name", "shop", status=1)
    assert "Did you mean --help?" in shell("help", status=2)


def test_a_secret_with_no_site_is_met_with_the_flag_to_give(fresh):
    assert "its site with --allow" in fresh("tabs", "--secret", "pw", status=2)


def test_a_script_comes_from_a_file_or_standard_input_and_shows_its_progress(shell, site, tmp_path):
    shell("goto", site.page("<ul><li>Zoë<li>Bob<li>Cyd</ul>"))
    (tmp_path / "job.py").write_text(
        "names = [row.text for row in rows()]\r\nwait(2.1)\r\nassert 'Zoë' in names", "utf-8-sig"
    )
    assert "step 2, wait" in shell("script", "job.py", cwd=tmp_path)
    assert json.loads(shell("script", "-", "--json", input="done(names)"))["data"] == ["Zoë", "Bob", "Cyd"]
    assert "Line 1" in shell("script", "--code", "clik()", status=1)
    assert "cannot be read" in shell("script", "missing.py", status=2)


def test_short_forms_and_json_work_one_page(shell, site):
    form = "<form method=post action=/sent><input name=a><input name=b><input name=c>"
    form += "<select name=s multiple><option>A<option>B<option>C</select><button>Send</button></form>"
    assert 'button "Send"' in shell("goto", site.page(form))
    shell("fill", "[name=a]", "Zoë 007")
    shell("call", "fill", "-", input='{"target": "[name=b]", "value": "piped"}')
    shell("fill-form", '[{"target": "[name=c]", "value": 3}]')
    shell("select", "select", "A", "C")
    result = json.loads(shell("call", "click", '{"target": "button"}', "--json"))
    assert result["ok"] and result["data"]["navigated"] and result["data"]["url"] == f"{site.url}/sent"
    assert site.seen("/sent")[0].body == b"a=Zo%C3%AB+007&b=piped&c=3&s=A&s=C"


def test_the_exit_status_tells_a_failure_from_wrong_use(shell):
    assert json.loads(shell("click", "e99999", "--json", status=1))["error"]
    assert "target" in shell("click", status=2)
    assert "JSON" in shell("call", "click", "{", status=2)
    assert "Did you mean click" in json.loads(shell("call", "clik", "--json", status=2).splitlines()[0])["error"]
    assert "--allow-javascript" in shell("evaluate", "1", status=2)
    assert "--name" in shell("tabs", "--name", "../x", status=2)


def test_the_users_tools_have_short_forms_and_help(shell):
    assert shell("add", "1", "2") == '{"sum":3}\n'
    assert "webhand add 2 2" in shell("add", "--help")


def test_options_may_be_repeated_but_not_changed(shell):
    shell("tabs", "--allow", "127.0.0.1", "--tools", "../support/served_tools.py", cwd=Path(TOOLS).parent)
    assert "--allow, --headed" in shell("tabs", "--allow", "localhost", "--headed", status=2)
    assert "--idle" in shell("tabs", "--idle", "5", status=2)


def test_a_relative_path_is_the_callers(shell, site):
    folder = shell.folder.parents[1] / "papers"
    folder.mkdir()
    (folder / "note.txt").write_text("Dear Ada")
    shell("goto", site.page("<input type=file onchange=\"fetch('/up', {method: 'POST', body: files[0]})\">"))
    shell("upload", "input", "note.txt", cwd=folder)
    assert site.seen("/up")[0].body == b"Dear Ada"


def test_the_socket_and_screenshots_are_private(shell):
    picture = Path(shell("screenshot").splitlines()[-1])
    assert picture.read_bytes().startswith(b"\x89PNG")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (shell.folder, shell.folder / "default.sock", picture)]
    assert modes == [0o700, 0o600, 0o600]


def test_no_escape_sequence_reaches_the_terminal(shell, site):
    said = shell("goto", site.page("<p>Hi\x1b[2J<script>document.title = 'A\\x9b2J\\u202e'</script>")) + shell("echo")
    said += shell("add", "--\x1b[2J", status=2)
    assert "Hi" in said and said.replace("\n", "").isprintable()


def test_a_secret_that_the_page_echoes_is_in_no_output_or_log(shell, site):
    said = shell("goto", site.page(ECHOING)) + shell("fill", "#p", "%pw%", "--json") + shell("click", "#b", "--json")
    for command in ("snapshot", "read", "tabs", "echo", "browsers"):
        for form in ([], ["--json"]):
            said += (output := shell(command, *form))
            assert "%pw%" in output
    assert site.seen("/got")[0].body.decode() == SECRET
    kept = [path.read_text() for path in shell.folder.glob("default.*") if path.is_file()]
    assert len(kept) == 2 and "Tr0mbone" not in said + "".join(kept)


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1), (b"\x04", 1)])
async def test_approval_is_asked_at_the_terminal(shell, tmp_path, answer, status):
    ours, theirs = pty.openpty()
    command = await shell.start("pay", "5", f"{tmp_path}/paid", stdin=theirs, stderr=theirs)
    assert b"Allow pay(amount=5" in await asyncio.to_thread(os.read, ours, 4096)
    os.write(ours, answer)
    assert await command.wait() == status and (tmp_path / "paid").exists() == (status == 0)
    os.close(ours)
    os.close(theirs)


def test_without_a_terminal_nothing_is_approved_or_answered(shell, tmp_path):
    assert "no terminal" in shell("pay", "5", f"{tmp_path}/paid", input="y\n", status=1)
    assert "no terminal" in shell("ask-user", "Well?", status=1) and not (tmp_path / "paid").exists()


async def test_ctrl_c_cancels_the_call_and_keeps_the_browser(shell, tmp_path):
    note, server = tmp_path / "note", shell.server()
    command = await shell.start("linger", str(note))
    await until(note.exists)
    command.send_signal(signal.SIGINT)
    assert await command.wait() == 130
    assert shell("pid") == f"{server.pid}\n" and note.read_text() == "cancelled"


def test_a_command_on_an_open_browser_imports_only_small_modules(shell):
    def imports(report):
        return {line.rpartition("|")[2].strip() for line in report.splitlines() if line.startswith("import time:")}

    standard = [Path(WEBHAND).with_name("python"), "-X", "importtime", "-c", "import contextlib, fcntl, json, socket"]
    allowed = imports(subprocess.run(standard, capture_output=True, text=True).stderr)
    used = imports(shell("tabs", env={"PYTHONPROFILEIMPORTTIME": "1"}))
    own = {
        "",
        ".errors",
        ".policy",
        ".policy.terminal",
        ".cli",
        ".cli.common",
        ".shell",
        ".shell.client",
        ".shell.folder",
    }
    assert {name for name in used - allowed if not name.startswith(("importlib", "warnings", "encodings"))} == {
        f"webhand{name}" for name in own
    }


async def test_first_commands_at_once_share_one_server_and_names_keep_browsers_apart(fresh, site):
    commands = [await fresh.start("pid", "--tools", TOOLS, *more) for more in ([], [], [], ["--name", "other"])]
    pids = [int((await command.communicate())[0]) for command in commands]
    assert pids == [fresh.server().pid] * 3 + [fresh.server("other").pid]
    fresh("--name", "other", "goto", site.page("Hello"))
    assert fresh("browsers") == f"default\tno tab\nother\t{site.url}/\n"
    processes = [fresh.server("other"), *fresh.server("other").children(recursive=True)]
    fresh("close", "--name=other")
    await until(lambda: ended(*processes))
    assert fresh("browsers") == "default\tno tab\n"


async def test_a_browser_that_is_gone_is_not_silently_replaced_by_one_without_its_limits(fresh, site, tmp_path):
    command = await fresh.start("linger", f"{tmp_path}/note", "--tools", TOOLS, "--allow", "shop.example")
    await until((tmp_path / "note").exists)
    fresh.server().kill()
    assert b"is gone" in (await command.communicate())[1] and command.returncode == 1
    said = fresh("goto", site.page("Hello"), status=1)
    assert "is gone" in said and "--allow" in said and not site.requests


async def test_the_idle_time_ends_it_but_not_during_a_call(fresh, tmp_path):
    command = await fresh.start("wait", "1", "--idle", "0.2")
    await until((fresh.folder / "default.json").exists)
    server = fresh.server()
    assert await command.wait() == 0
    await until(lambda: ended(server))
    assert "closed after 0.2 s" in fresh("snapshot", status=1)


async def test_close_does_not_wait_for_a_call(fresh, tmp_path):
    command = await fresh.start("linger", f"{tmp_path}/note", "--tools", TOOLS)
    await until((tmp_path / "note").exists)
    fresh("close")
    assert await command.wait() == 1 and (tmp_path / "note").read_text() == "cancelled"


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [("import missing", 2, "line 1.*missing"), ("import os; print('Bye'); os._exit(3)", 1, "Bye")],
)
def test_a_start_that_fails_shows_its_cause(fresh, tmp_path, code, status, message):
    (tmp_path / "broken.py").write_text(code)
    assert re.search(message, fresh("tabs", "--tools", "broken.py", cwd=tmp_path, status=status))


def test_a_runtime_folder_that_others_can_enter_is_refused(fresh):
    fresh.folder.mkdir(parents=True)
    fresh.folder.chmod(0o755)
    assert "yours alone" in fresh("tabs", status=2)


def test_help_and_the_skill_start_nothing(fresh):
    listing = fresh("--help", env={"COLUMNS": "200"})
    for name in [*COMMANDS, "call", "close", *BUILTINS]:
        assert re.search(rf"^\W+{name} +[A-Z]\w+", listing, re.MULTILINE), name
    assert "webhand click e12" in fresh("click", "--help")
    guide = fresh("skill")
    named = {word.replace("-", "_") for word in re.findall(r"(?:^|`)webhand (\w[\w-]*)", guide, re.MULTILINE)}
    named -= set(re.findall(r"def (\w+)", guide))  # the tools that its own examples define
    assert guide.startswith("---\nname: webhand") and "goto" in named and named <= {"call", "close", *BUILTINS}
    assert not list(fresh.folder.glob("default.*"))


def test_an_option_that_could_be_the_tools_own_argument_is_not_taken_silently(fresh, tmp_path):
    tools = tmp_path / "greeting.py"
    tools.write_text(
        "from webhand import tool\n\n@tool\ndef greet(word: str, name: str = 'nobody') -> str:\n"
        "    'Greet.'\n    return f'{word} {name}'\n"
    )
    assert "webhand call greet" in fresh("greet", "Hi", "--name", "Ada", "--tools", tools, status=2)
    assert fresh("call", "greet", '{"word": "Hi", "name": "Bo"}', "--name", "Ada", "--tools", tools) == "Hi Bo\n"
