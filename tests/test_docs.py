"""The docs, run as they are written.

Chromium finds the demo shop at every `https://….example` and `https://example.com`, and no other host beyond loopback.
The providers' SDKs find stand-ins. A comment that starts with `→` must be a line of its block's output.
"""

import ast
import asyncio
import inspect
import io
import re
import shlex
import ssl
import sys
from contextlib import ExitStack, suppress
from dataclasses import fields
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, get_args
from urllib.parse import urlsplit

import pytest
import trustme
from cyclopts import App, Parameter

from tests.support.providers import serving
from tests.support.shopping import SCRIPT
from webhand import Agent, Browser, Reason
from webhand.agent.done_tool import done_tool
from webhand.agent.runner import RunOptions
from webhand.builtins import BUILTINS
from webhand.cdp.executable import find_browser
from webhand.cli import _without_name
from webhand.cli.common import COMMANDS
from webhand.cli.options import SharedOptions
from webhand.cli.shell_words import flag, read_arguments, read_command, shared
from webhand.demo import Shop
from webhand.models.default_model import DEFAULTS
from webhand.toolbox.loading import load_tools
from webhand.tools.tool import Options
from webhand.types import Format, ToolboxOptions

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```$")
SECRET = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"  # serves as a password, and as the seed of two-factor codes


class Block(NamedTuple):
    page: Path
    line: int
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(*languages, pages=PAGES):
    return [
        Block(page, text.count("\n", 0, fence.start(3)) + 1, re.sub(f"(?m)^{fence[1]}", "", fence[3]))
        for page in pages
        for text in [page.read_text()]
        for fence in FENCE.finditer(text)
        if fence[2] in languages
    ]


def sample(schema, root):
    """A value that fits a JSON Schema of the plain kind that examples have."""
    if "$ref" in schema:
        return sample(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return sample(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: sample(schema["properties"][name], root) for name in schema.get("required", ())}
    if schema.get("type") == "array":
        return [sample(schema.get("items", {}), root)]
    return {"integer": 1, "number": 1, "boolean": True}.get(schema.get("type"), "Desk lamp")


def stand_in(request):
    """Orders the lamps if it can get a coupon. Otherwise it calls each of the example's own tools once, and ends."""

    def call(name):
        listed = [one for tool in request.body["tools"] for one in tool.get("functionDeclarations", [tool])]
        [tool] = [one for tool in listed if (one := tool.get("function", tool)).get("name") == name]
        [schema] = [value for key, value in tool.items() if re.match("input_schema|parameters", key)]
        return name, sample(schema, schema)

    own = [name for name in request.tools if name not in [*BUILTINS, "done"] and not name.startswith("computer")]
    turns = SCRIPT[:-1] if "get_coupon" in own else [call(name) for name in own]
    if "done" not in request.tools:  # the example's own loop, which has opened no page
        turns = [("goto", {"url": "https://shop.example"}), *turns]
    turn = "".join("m" if part.kind in ("said", "call") else " " for part in request.parts).split()
    if len(turn) < len(turns):
        return turns[len(turn)](request) if callable(turns[len(turn)]) else turns[len(turn)]
    return call("done") if "done" in request.tools else "It costs €34.00."


@pytest.fixture(scope="module")
async def example_hosts():
    """The flags with which a Chromium finds the shop at the example hosts."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("shop.example").configure_cert(tls)

    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        from_shop, to_shop = await asyncio.open_connection("127.0.0.1", urlsplit(shop.url).port)
        await asyncio.gather(pipe(reader, to_shop), pipe(from_shop, writer))

    with Shop() as shop:
        server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=tls)
        port = server.sockets[0].getsockname()[1]
        rules = [f"MAP {host}:443 127.0.0.1:{port}" for host in ("*.example", "example.com", "*.example.com")]
        rules += ["MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1", "EXCLUDE localhost"]
        yield [f"--host-resolver-rules={', '.join(rules)}", "--ignore-certificate-errors"]
        server.close()


@pytest.fixture(scope="module")
async def executable(example_hosts, tmp_path_factory):
    path = tmp_path_factory.mktemp("docs") / "chromium"
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(str(find_browser()))} "$@" {shlex.join(example_hosts)}\n')
    path.chmod(0o700)
    return path


@pytest.fixture(scope="module")
async def running(executable):
    async with Browser(executable=executable) as browser:
        await browser.start()
        yield browser


@pytest.fixture
def folder(block, tmp_path, monkeypatch):
    """The reader's own: it has the files that the page shows, and the variables that the block reads are set."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path, str(tmp_path)])
    for other in blocks("python", "toml", "json", pages=[block.page]):
        if name := re.match(r"# (\w+\.(?:py|toml))\n", other.text):
            Path(name[1]).write_text(other.text)
    for name in re.findall(r'(?:environ\[|env = )"(\w+)"', block.text):
        monkeypatch.setenv(name, SECRET)
    return tmp_path


@pytest.fixture
def run_block(folder, executable, running, monkeypatch):
    """Gives the results of the agents' runs in the block."""
    results, loop, create, run = [], running._loop, Browser.__init__, Agent.run

    def share_chromium(browser, **options):
        create(browser, **options)
        with suppress(RuntimeError):  # a block with no `await` has a loop, and so a Chromium, of its own
            if not options and asyncio.get_running_loop() is loop:
                browser._process = running._process

    async def keep_result(*args, **options):
        results.append(result := await run(*args, **options))
        return result

    async def run_block(block):
        code = compile("\n" * (block.line - 1) + block.text, block.page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        monkeypatch.setitem(sys.modules, "example", module := ModuleType("example"))
        if code.co_flags & inspect.CO_COROUTINE:
            await eval(code, vars(module))
        else:
            await asyncio.to_thread(exec, code, vars(module))
        return results

    monkeypatch.setattr(Browser, "__init__", share_chromium)
    monkeypatch.setattr(Agent, "run", keep_result)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n" * 20))
    monkeypatch.setenv("WEBHAND_BROWSER", str(executable))
    with ExitStack() as stack:
        for kind in ("anthropic", "openai", "google"):
            stack.enter_context(serving(kind, stand_in))
        yield run_block


@pytest.mark.parametrize("block", blocks("python"), ids=str)
async def test_a_python_block_runs(block, run_block, capsys):
    results = await run_block(block)
    printed = capsys.readouterr().out.splitlines()
    assert not [line for line in re.findall(r"# → (.*)", block.text) if line not in printed], printed
    # A run does not raise when it fails, nor when one of the example's tools does.
    assert not [result for result in results if result.reason not in (Reason.DONE, Reason.DENIED, Reason.STOPPED)]
    errors = [call.result.error or "" for result in results for step in result.steps for call in step.calls]
    assert not [error for error in errors if re.match(r"\w+Error\b", error)]


@pytest.mark.parametrize("block", blocks("python", pages=[ROOT / "docs/flows.md"])[:1], ids=str)
async def test_the_flow_that_is_shown_is_the_one_that_is_recorded(block, run_block):
    await run_block(block)
    [shown] = blocks("text", pages=[block.page])
    assert Path("cart.py").read_text().strip() == shown.text.strip()


@pytest.mark.parametrize("block", [block for block in blocks("toml") if "mcp_servers" not in block.text], ids=str)
def test_an_agent_file_loads(block, folder, monkeypatch):
    monkeypatch.setenv("API_KEY", "key")
    monkeypatch.setenv("INTRANET_LOGIN", "ada:password")
    (path := folder / "agent.toml").write_text(block.text)
    assert "done" in Agent.from_file(path, model="none").tools


def commands(block):
    """The arguments of each `webhand` command in a shell block."""
    for line in block.text.replace("\\\n", " ").splitlines():
        if re.search(r"(^|[$|&;(] ?|-- |scripts/)webhand ", line):
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
            for start in (index for index, word in enumerate(words, 1) if word in ("webhand", "scripts/webhand")):
                end = next((i for i in range(start, len(words)) if re.fullmatch("[|&;<>()]+", words[i])), None)
                if words[start:end][:1] != ["--"]:  # as in `claude mcp add webhand -- webhand mcp`
                    yield words[start:end]


@pytest.mark.parametrize("block", [block for block in blocks("sh", "bash", "console") if any(commands(block))], ids=str)
def test_the_commands_and_their_options_exist(block, folder, monkeypatch):
    app = App(default_parameter=Parameter(negative=()))
    for name, place in COMMANDS.items():
        app.command(f"webhand.cli.{place}", name=name)
    tools = BUILTINS | {tool.name: tool for file in folder.glob("*.py") for tool in load_tools(file)}
    for name, value in re.findall(r"(?m)^export (\w+)=(\S+)", block.text):
        monkeypatch.setenv(name, value)
    for words in commands(block):
        if words[0] in COMMANDS or words[0] in ("--help", "--version"):
            app.parse_args(words, exit_on_error=False, print_error=False)
            continue
        command = read_command([word for word in _without_name(words)[1] if word != "--help"])
        shared(command.options)
        if command.name == "call":
            name, *args = command.words
            if name in tools:
                tools[name].parse("".join(args) or None)
            else:
                assert "--tools" in block.text  # one of the reader's own
        elif command.name == "close":
            assert not command.words
        elif "--help" in words:
            assert command.name in tools
        else:
            tool = tools[command.name.replace("-", "_")]
            tool.parse(read_arguments(tool, command.words))


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    def is_broken(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert not list(filter(is_broken, links))


def test_the_table_of_builtins_has_their_real_names_and_arguments():
    def signature(tool):
        names = (name + "?" * (name not in tool.schema.get("required", ())) for name in tool.schema["properties"])
        return f"{tool.name}({', '.join(names)})"

    listed = re.findall(r"(?m)^\| `(\w+\(.*?\))` \|", prose(ROOT / "docs/builtins.md"))
    assert listed == [signature(tool) for tool in [*BUILTINS.values(), done_tool(str)[0]]]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("tools.md", Options.__annotations__),
        ("toolbox.md", [*ToolboxOptions.__annotations__, *(f'"{name}"' for name in get_args(Format))]),
        ("agent.md", [*RunOptions.__annotations__, *Reason]),
        ("cli.md", [*COMMANDS, *(flag(field.name) for field in fields(SharedOptions))]),
        ("models.md", [*DEFAULTS, *DEFAULTS.values()]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_has_a_row_for_each_option(page, names):
    rows = "\n".join(line for line in prose(ROOT / "docs" / page).splitlines() if line.startswith("|"))
    assert not [name for name in names if not re.search(f"`{re.escape(name)}[` ]", rows)]
