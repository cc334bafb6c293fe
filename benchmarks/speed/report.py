"""The figures as tables and as a chart."""

import math
import re
from pathlib import Path
from statistics import median

from benchmarks.speed.measure import PEERS, SYSTEMS

DOCS = Path(__file__).parents[2] / "docs"
ROWS = {
    "start": "Process start to first view, ms",
    "view: form": "View: 12-field form, ms",
    "view: article": "View: article of 3,300 elements, ms",
    "view: long page": "View: page of 17,000 elements, ms",
    "view: table": "View: table of 10,000 rows, ms",
    "whole: article": "Whole-page view: article, ms",
    "whole: long page": "Whole-page view: long page, ms",
    "whole: table": "Whole-page view: table, ms",
    "click": "Click and the view after it, ms",
    "fill": "Fill 20 characters and the view after it, ms",
    "memory": "Driver's memory after the table, MiB",
    "tools": "MCP `tools/list`, tokens",
}
RUN_ROWS = {
    "run": "10-step form run, ms",
    "step": "One step of it, ms",
    "tokens": "Input tokens",
    "uncached tokens": "Of those, not held by a cache",
    "fixed tokens": "Fixed part of a request",
    "step tokens": "New tokens in a step",
    "replay": "The run replayed, ms",
    "batch": "Batch of 100, rows a minute",
    "concurrency": "At a concurrency of",
    "replayed batch": "The batch replayed, rows a minute",
}
WHOLE_PAGE = [peer for peer in PEERS if peer != "browser-use"]  # their default view is the whole page
# A label, our system and row, the peers of which the best counts, their row, and the ratio to reach.
RATIOS = [
    ("View, article", "webhand", "view: article", PEERS, None, 5),
    ("View, long page", "webhand", "view: long page", PEERS, None, 20),
    ("View, table", "webhand", "view: table", PEERS, None, 100),
    ("Whole page, article", "webhand", "whole: article", WHOLE_PAGE, "view: article", 3),
    ("Whole page, long page", "webhand", "whole: long page", WHOLE_PAGE, "view: long page", 3),
    ("Whole page, table", "webhand", "whole: table", WHOLE_PAGE, "view: table", 3),
    ("Click", "webhand", "click", ["browser-use"], None, 15),
    ("Fill", "webhand", "fill", ["browser-use"], None, 15),
    ("Click over MCP", "webhand mcp", "click", ["chrome-devtools-mcp"], None, 5),
    ("Fill over MCP", "webhand mcp", "fill", ["chrome-devtools-mcp"], None, 5),
    ("Form run", "webhand", "run", ["browser-use"], None, 5),
    ("Form run, one step", "webhand", "step", ["browser-use"], None, 10),
    ("Form run, tokens", "webhand", "tokens", ["browser-use"], None, 2.5),
    ("Form run, tokens", "webhand", "tokens", ["browser-use flash"], None, 1),
    ("Form run, uncached tokens", "webhand", "uncached tokens", ["browser-use"], None, 3),
    ("Replay", "webhand", "replay", ["browser-use"], "run", 10),
    ("Batch, rows a minute", "webhand", "batch", ["browser-use"], None, 5),
    ("`tools/list` tokens", "webhand mcp", "tools", ["playwright-mcp"], None, 2),
    ("Start", "webhand", "start", ["playwright"], None, 1),
    ("Start", "webhand", "start", ["browser-use"], None, 2.5),
    ("Memory", "webhand", "memory", PEERS, None, 2),
]
# A label, our system and row, the system that is subtracted, and the most that may remain.
LIMITS = [
    ("Click, ms over Playwright's, which does not settle", "webhand", "click", "playwright", 16.7),
    ("Fill, ms over Playwright's", "webhand", "fill", "playwright", 16.7),
    ("Click from the shell, ms over the same in Python", "webhand shell", "click", "webhand", 100),
    ("Fixed part of a request, tokens", "webhand", "fixed tokens", None, 3000),
    ("New tokens in a step", "webhand", "step tokens", None, 200),
]


def middle(results, system, row):
    samples = results.get(system, {}).get(row)
    return median(samples) if samples else None


def ratios(results):
    for label, system, row, peers, their_row, target in RATIOS:
        ours, theirs = middle(results, system, row), {peer: middle(results, peer, their_row or row) for peer in peers}
        if ours and all(theirs.values()):
            peer = min(theirs, key=theirs.get)
            yield label, peer, ours / theirs[peer] if row == "batch" else theirs[peer] / ours, target


def _figure(value):
    return f"{value:.1f}" if abs(value) < 10 and value != int(value) else f"{value:,.0f}"


def _cell(samples):
    if not samples:
        return ""
    return _figure(median(samples)) + (f" ({_figure(min(samples))}–{_figure(max(samples))})" if samples[1:] else "")


def table(header, rows):
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *rows])


def _measured(results, rows, systems):
    systems = [system for system in systems if system in results]
    cells = [[label, *(_cell(results[system].get(row)) for system in systems)] for row, label in rows.items()]
    return table(["", *systems], [row for row in cells if any(row[1:])])


def markdown(results, provenance):
    def verdict(met):
        return "met" if met else "**missed**"

    targets = [
        [label, peer, f"{_figure(ratio)}×", f"{target:g}×", verdict(ratio >= target)]
        for label, peer, ratio, target in ratios(results)
    ]
    for label, system, row, other, most in LIMITS:
        ours, theirs = middle(results, system, row), middle(results, other, row) if other else 0
        if ours is not None and theirs is not None:
            targets.append([label, "", _figure(ours - theirs), f"at most {most:,}", verdict(ours - theirs <= most)])
    tables = [
        table(["Work", "Against", "Measured", "Target", ""], targets),
        "Medians, with the least and the most in brackets:",
        _measured(results, ROWS, SYSTEMS),
        _measured(results, RUN_ROWS, ["webhand", "browser-use", "browser-use flash"]),
    ]
    return "\n\n".join([provenance, *tables])


def chart(results):
    """A bar for each ratio on a logarithmic axis, with a tick at its target."""
    found = list(ratios(results))
    height = 22 * len(found) + 50

    def x(ratio):
        return round(400 + 130 * math.log10(ratio), 1)

    parts = [f'<rect width="860" height="{height}" fill="white"/>']
    for mark in (1, 10, 100, 1000):
        parts.append(f'<path d="M{x(mark)} 10V{height - 30}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(mark)}" y="{height - 14}" text-anchor="middle" fill="#666">{mark}×</text>')
    for index, (label, peer, ratio, target) in enumerate(found):
        y, colour = 14 + 22 * index, "#2b7a78" if ratio >= target else "#d9822b"
        left, right = sorted([x(1), x(ratio)])
        parts += [
            f'<text x="370" y="{y + 12}" text-anchor="end">{label.replace("`", "")}',
            f'<tspan fill="#777">vs {peer}</tspan></text>',
            f'<rect x="{left}" y="{y}" width="{right - left:.1f}" height="15" fill="{colour}"/>',
            f'<path d="M{x(target)} {y - 2}v19" stroke="black" stroke-width="2"/>',
            f'<text x="{max(right, x(target)) + 6}" y="{y + 12}">{_figure(ratio)}×</text>',
        ]
    frame = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 {height}" font-family="sans-serif" font-size="13">'
    )
    return "\n".join([frame, *parts, "</svg>\n"])


def write(results, text):
    (DOCS / "speed.svg").write_text(chart(results))
    replace("figures", text)


def replace(mark, text):
    page = DOCS / "speed.md"
    between = rf"(?s)(?<=<!-- {mark} -->\n).*(?=<!-- end of {mark} -->)"
    page.write_text(re.sub(between, lambda _: f"{text}\n", page.read_text()))
