"""Every built-in tool and feature of webhand, through Python, MCP and the shell: `python -m benchmarks.speed.wide`."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from contextlib import asynccontextmanager, chdir
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters

from benchmarks.speed import report
from benchmarks.speed.pages import DOCS, FORM, table
from benchmarks.speed.systems import WEBHAND
from tests.support.fetch import npm
from tests.support.site import Reply, Site
from webhand import Agent, Toolbox
from webhand.cli.options import SharedOptions
from webhand.testing import ScriptedModel

REPEATS = 7
KIT = """<title>Kit</title><h1>Kit</h1><input id=text aria-label=Text><input id=more aria-label=More>
<select id=list aria-label=List><option>A<option>B</select><input id=file type=file aria-label=File>
<button id=count onclick="this.textContent = ++this.value" value=0>0</button>
<button id=ask onclick="confirm('Sure?')">Ask</button><p id=from draggable=true>From</p>
<p id=to ondragover=event.preventDefault() ondrop="this.append('!')">To</p><div style=height:99999px></div>"""
SHADOWS = """<title>Shadows</title><script>for (let n = 0; n < 2000; n++) document.documentElement
.appendChild(document.createElement('div')).attachShadow({ mode: n % 2 ? 'open' : 'closed' })
.innerHTML = `<p>Part ${n} <button>Use</button>`</script>"""
REACT = """<title>React</title><div id=root></div><script src=/react.js></script><script>
const { Table, TableBody, TableRow, TableCell, Checkbox, Chip, Button } = MaterialUI, h = React.createElement;
const cell = (part) => h(TableCell, null, part);
function Row({ n }) {
  const [count, set] = React.useState(0);
  return h(TableRow, null, cell(h(Checkbox)), cell(`Order ${n}`), cell(h(Chip, { label: `${count} sent` })),
    cell(h(Button, { id: `send${n}`, onClick: () => set(count + 1) }, 'Send')));
}
const rows = Array.from({ length: 1000 }, (_, n) => h(Row, { n, key: n }));
ReactDOM.flushSync(() => ReactDOM.createRoot(root).render(h(Table, null, h(TableBody, null, rows))));
</script>"""
MANY_TOOLS = """from webhand import tool
for n in range(500):
    globals()[f"tool_{n}"] = tool(lambda text="", count=1: text * count, name=f"tool_{n}", description="Repeat.")
"""


def change(top=0):
    """Scroll to a share of the page, and alter it, so that no cache could answer."""
    script = f"scrollTo(0, {top} * document.documentElement.scrollHeight), document.documentElement.append(1)"
    return "evaluate", {"script": f"{script}, document.documentElement.offsetHeight"}


def cases(site):
    """A label, a page, the call to time, what its result must say, and an untimed call before each."""
    view, away = ("snapshot", {}), ("goto", {"url": f"{site.url}/form"})
    fields = [{"target": "#text", "value": "Ada"}, {"target": "#more", "value": "Lovelace"}]
    for name, args, says, *before in [
        (*away, "Register"),
        ("reload", {}, "Kit"),
        ("back", {}, "Kit", away),
        ("forward", {}, "Register", away, ("back", {})),
        ("search", {"query": "lamp"}, "Register"),
        ("new_tab", {"url": f"{site.url}/form"}, "Register", ("close_tab", {})),
        ("close_tab", {}, "Closed", ("new_tab", {})),
        ("tabs", {}, "Kit"),
        ("screenshot", {}, ""),
        ("click", {"target": "#count"}, "~"),
        ("hover", {"target": "#count"}, "Hover"),
        ("hold", {"target": "#count", "seconds": 0}, "Held"),
        ("drag", {"source": "#from", "destination": "#to"}, "!"),
        ("scroll", {"dy": 300}, "300 px"),
        ("fill", fields[0], "Ada", ("fill", {"target": "#text", "value": ""})),
        ("fill_form", {"fields": fields}, "2 fields"),
        ("type", {"text": "twenty letters typed", "target": "#text"}, "typed"),
        ("press", {"keys": "Tab"}, "Tab"),
        ("select", {"target": "#list", "option": "B"}, "B"),
        ("upload", {"target": "#file", "files": ["tools.py"]}, "tools.py"),
        ("dialog", {"accept": True}, "Accepted", ("click", {"target": "#ask"})),
        ("wait", {"text": "Kit"}, "Kit"),
        ("think", {"thought": "Hm."}, "Noted"),
        ("evaluate", {"script": "6 * 7"}, "42"),
    ]:
        yield f"`{name}`", "/kit", (name, args), says, before
    for rows in (1_000, 10_000, 100_000):
        for place, top in {"top": 0, "middle": 0.5, "end": 1}.items():
            says = f"Order {min(int(rows * top) + 5, rows - 1)}"
            yield f"View: {rows:,} rows, {place}", f"/table/{rows}", view, says, [change(top)]
    for place, top in {"top": 0, "middle": 0.5, "end": 1}.items():
        yield f"View: index of 35,000 elements, {place}", "/index", view, "link", [change(top)]
    yield "`find` in that index", "/index", ("find", {"query": "zipfile extractall"}), "extractall", [change()]
    yield "`read` of it", "/index", ("read", {}), "Index", [change()]
    yield "`find` in 10,000 rows", "/table/10000", ("find", {"query": "Order 9876"}), "9876", [change()]
    yield "View: 20 frames, half from another site", "/frames", view, "Submit", [change()]
    yield "View: 2,000 shadow roots", "/shadows", view, "Part 1", [change()]
    yield "View: React and MUI, 1,000 rows", "/react", view, "Order 1", [change()]
    yield "Click there", "/react", ("click", {"target": "#send500"}), "sent", []


def settings(site):
    """A label, the options that it needs, and its case."""
    secrets = {"secret": [f"s{n}" for n in range(100)], "allow": ["127.0.0.1"]}
    yield "View of 1,000 rows, with 100 secrets", secrets, ("/table/1000", ("snapshot", {}), "Order 1", [change()])
    yield "`screenshot` with 100 secrets", secrets, ("/table/1000", ("screenshot", {}), "", [])
    visit = "/kit", ("goto", {"url": f"{site.url}/form"}), "Register", []
    yield "`goto` under `allowed_domains`", {"allow": ["127.0.0.1"]}, visit
    yield "A call among 500 tools", {"tools": ["tools.py"]}, ("/kit", ("tool_499", {"text": "hi"}), "hi", [])


def flags(options):
    return [part for name, values in options.items() for value in values for part in (f"--{name}", value)]


@asynccontextmanager
async def in_python(options):
    async with Toolbox(**SharedOptions(agent=Path("agent.toml"), **options).definition().toolbox_arguments()) as box:

        async def call(name, args):
            result = await box.call(name, args)
            return result.ok, result.text

        yield call


@asynccontextmanager
async def over_mcp(options):
    arguments = ["mcp", "--agent", "agent.toml", *flags(options)]
    async with Client(StdioServerParameters(command=WEBHAND, args=arguments, env=dict(os.environ))) as client:

        async def call(name, args):
            result = await client.call_tool(name, args)
            return not result.is_error, result.content[0].text

        yield call


@asynccontextmanager
async def in_shell(options):
    async def run(*arguments):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            WEBHAND, *arguments, stdout=pipe, stderr=asyncio.subprocess.STDOUT
        )
        text = (await process.communicate())[0].decode()
        return process.returncode == 0, text

    await run("tabs", "--agent", "agent.toml", *flags(options))
    try:
        yield lambda name, args: run("call", name, json.dumps(args))
    finally:
        await run("close")


async def time_case(call, site, path, timed, says, before):
    await call("goto", {"url": site.url + path, "timeout": 120, "wait_until": "load"})
    samples = []
    for _ in range(REPEATS):
        for step in before:
            await call(*step)
        started = time.perf_counter()
        ok, text = await call(*timed)
        samples.append(1000 * (time.perf_counter() - started))
        assert ok and says in text, (timed, says, text[:1000])
    return median(samples)


async def agent_step(site, steps, **options):
    """Milliseconds for each of the last 20 steps of a run, in which a scripted model clicks."""
    times = []

    def turn(seen):
        times.append(1000 * time.perf_counter())
        return "click", {"target": "#count"}

    await Agent(ScriptedModel(*[turn] * steps), max_steps=steps).run("Click.", url=f"{site.url}/kit", **options)
    return median(later - earlier for earlier, later in pairwise(times[-20:]))


def serve(site):
    modules = npm("react@18.3.1", "react-dom@18.3.1", "@mui/material@5.18.0")
    bundles = ["react/umd/react", "react-dom/umd/react-dom", "@mui/material/umd/material-ui"]
    code = "\n".join((modules / f"{bundle}.production.min.js").read_text() for bundle in bundles)
    site["/react.js"] = Reply(code, headers={"Content-Type": "text/javascript"})
    site["/frames"] = "".join(f"<iframe src={origin}/form></iframe>" for origin in [site.url, site.other] * 10)
    site["/index"] = Reply(Path(DOCS, "genindex-all.html").read_bytes())
    site.routes |= {"/kit": KIT, "/form": FORM, "/shadows": SHADOWS, "/react": REACT}
    site.routes |= {f"/table/{rows}": partial(lambda rows, _: table(rows), rows) for rows in (1_000, 10_000, 100_000)}
    Path("tools.py").write_text(MANY_TOOLS)
    Path("agent.toml").write_text(f'allow_javascript = "unmasked"\nfiles = ["."]\nsearch_url = "{site.url}/form?q="')
    os.environ.update({f"S{n}": f"secret-{n}-{n * 7919:x}" for n in range(100)}, XDG_RUNTIME_DIR=str(Path.cwd()))


async def measure(site, interfaces, only):
    rows = {}
    for name, interface in interfaces.items():
        async with interface({}) as call:
            # Loading the largest table takes long, and no interface changes what its view costs.
            for label, *case in cases(site):
                if only in label and (name == "Python" or "100,000" not in label):
                    rows.setdefault(label, {})[name] = await time_case(call, site, *case)
                    print(name, label, f"{rows[label][name]:.1f}", file=sys.stderr)
        for label, options, case in settings(site):
            if only in label:
                async with interface(options) as call:
                    rows.setdefault(label, {})[name] = await time_case(call, site, *case)
    runs = {"An agent's 20th step": (20, None), "Its 200th step": (200, None), "A step with a trace": (20, "trace")}
    for label, (steps, trace) in runs.items():
        if only in label:
            rows[label] = {"Python": await agent_step(site, steps, trace=trace)}
    cells = [
        [label, *(f"{row[name]:,.0f}" if name in row else "" for name in interfaces)] for label, row in rows.items()
    ]
    return report.table(["Median, ms", *interfaces], cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="only the rows whose label holds this")
    parser.add_argument("--python", action="store_true", help="only through Python")
    parser.add_argument("--write", action="store_true", help="put the table into the docs")
    options = parser.parse_args()
    interfaces = {"Python": in_python} | ({} if options.python else {"MCP": over_mcp, "Shell": in_shell})
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Site() as site:
        serve(site)
        text = asyncio.run(measure(site, interfaces, options.only))
    print(text)
    if options.write:
        report.replace("wide figures", text)


main()
