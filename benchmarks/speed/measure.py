"""The measurements. Each gives `{system: {row: samples}}`."""

import json
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path

from benchmarks.speed.pages import FIELDS, TURNS, text_of, value_of
from benchmarks.speed.systems import WEBHAND, drive, environment

PEERS = ["playwright", "browser-use", "playwright-mcp", "chrome-devtools-mcp", "agent-browser"]
SYSTEMS = ["webhand", "webhand mcp", "webhand shell", *PEERS]
STEPS = len(TURNS) + 2


@cache
def _tokenizer():
    from tokenizers import Tokenizer

    return Tokenizer.from_pretrained("openai-community/gpt2")


def tokens(text):
    return len(_tokenizer().encode(text).ids)


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def browse(server, systems):
    return {system: drive(system, "browse", server.url) for system in systems}


def start(server, systems):
    rounds = [{system: drive(system, "start", server.url)["start"][0] for system in systems} for _ in range(6)]
    return {system: {"start": [one[system] for one in rounds[1:]]} for system in systems}  # the first warms the disk


def tools(server, systems):
    listed = [system for system in systems if "mcp" in system or system == "agent-browser"]
    return {system: {"tools": [tokens(compact(drive(system, "tools", server.url)["tools"]))]} for system in listed}


def run(server, systems):
    rows = defaultdict(dict)
    jobs = [
        ("webhand", "webhand", "run", 7),
        ("browser-use", "browser-use", "run", 3),
        ("browser-use flash", "browser-use", "flash", 1),
    ]
    for name, system, job, count in (job for job in jobs if job[1] in systems):
        server.sent.clear()
        rows[name] = drive(system, job, server.url, count)
        _check(server, [1] * (count + 1))
        times, requests = zip(*server.requests[-STEPS:], strict=True)
        texts = list(map(_as_text, requests))
        fresh = [tokens(later[len(commonprefix([earlier, later])) :]) for earlier, later in pairwise(["", *texts])]
        fixed = {
            **requests[0],
            "messages": [m for m in requests[0]["messages"] if m["role"] in ("system", "developer")],
        }
        rows[name] |= {
            "step": [1000 * (later - earlier) for earlier, later in pairwise(times)],
            "tokens": [sum(map(tokens, texts))],
            "uncached tokens": [sum(fresh)],
            "fixed tokens": [tokens(_as_text(fixed))],
            "step tokens": [sum(fresh[1:]) / len(fresh[1:])],
        }
    if "webhand" in systems:
        server.sent.clear()
        rows["webhand"] |= drive("webhand", "replay", server.url, 7, *(value_of(name, "person-1") for name in FIELDS))
        _check(server, [1] * 8)
    return rows


def _as_text(request):
    """In the order in which a provider's cache reads it. Images are left out, which favours those that send them."""
    schemas = compact(request.get("tools") or request.get("response_format"))
    calls = [[call["function"] for call in message.get("tool_calls", ())] for message in request["messages"]]
    parts = (text_of(m) + (compact(made) if made else "") for m, made in zip(request["messages"], calls, strict=True))
    return "\n".join([schemas, *parts])


def _check(server, people):
    wanted = [{name: value_of(name, f"person-{person}") for name in FIELDS} for person in people]
    assert sorted(map(compact, server.sent)) == sorted(map(compact, wanted)), "The server did not get the right forms."


def batch(server, systems, rows=100):
    """Every row with the model, no flow, and each system at the best concurrency of a short trial."""
    rates = {"webhand": _webhand_batch, "browser-use": _browser_use_batch}
    found = {}
    for system, rate in ((system, rate) for system, rate in rates.items() if system in systems):
        trial = 24 if system == "webhand" else 16
        best = max((4, 8), key=lambda concurrency: rate(server, trial, concurrency))
        server.sent.clear()
        server.requests.clear()
        found[system] = {"batch": [rate(server, rows, best)], "concurrency": [best]}
        _check(server, range(rows))
        if system == "webhand":
            found[system]["replayed batch"] = [_webhand_batch(server, rows, best, "--flow", "flow.py")]
    return found


def _browser_use_batch(server, rows, concurrency):
    """In processes of their own, since runs in one process were no faster together than in turn."""
    started = time.perf_counter()
    with ThreadPoolExecutor(concurrency) as pool:
        shares = [range(first, rows, concurrency) for first in range(concurrency)]
        done = sum(pool.map(lambda share: drive("browser-use", "batch", server.url, *share)["done"], shares))
    return done * 60 / (time.perf_counter() - started)


def _webhand_batch(server, rows, concurrency, *more):
    """The whole command, with its start and its database."""
    header = ",".join(["person", *(f"field{n}" for n in range(len(FIELDS)))])
    lines = (",".join([f"person-{n}", *(value_of(name, f"person-{n}") for name in FIELDS)]) for n in range(rows))
    task = "Register %person%: fill in all twelve fields, and submit the form."
    task = task.replace("%person%:", "%field0%:") if more else task
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows.csv").write_text("\n".join([header, *lines]))
        command = [WEBHAND, "batch", "rows.csv", "--out", "out.csv", "--task", task, "--url", f"{server.url}/form"]
        command += ["--model", "openai-chat:gpt-5.4", "--concurrency", str(concurrency), *more]
        started = time.perf_counter()
        subprocess.run(command, env=environment(server.url, folder), cwd=folder, check=True, capture_output=True)
        return rows * 60 / (time.perf_counter() - started)
