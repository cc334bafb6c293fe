"""The results as a Markdown table with a line for each case, and their sums."""

from collections import Counter
from typing import Any

from benchmarks.recordings.case import RIGHT, VERDICTS


def _cell(run: dict[str, Any]) -> str:
    details = [run["error"]] if run["error"] else []
    if run["verdict"] != RIGHT:
        details += [*run["faults"][:2], *([f"output {run['output']!r}"] if run["reason"] == "done" else [])]
    return f"{run['verdict']}: {'; '.join(details)}" if details else run["verdict"]


def table(results: list[dict[str, Any]]) -> str:
    rows = [["relay", "case", "recording", "saved", "turns", "replay 1", "replay 2"], ["---"] * 7]
    for one in results:
        saved = f"try {one['saved_at_try']}" if one["saved_at_try"] else f"no. {one['flow_error'] or ''}"
        replays = [_cell(run) for run in one["replays"]] or ["not run"] * 2
        rows.append([one["relay"], one["case"], _cell(one["recording"]), saved, str(one["turns"]), *replays])
    lines = [" | ".join(" ".join(cell.split())[:300].replace("|", "\\|") for cell in row) for row in rows]
    tries = Counter(one["saved_at_try"] for one in results)
    verdicts = Counter(run["verdict"] for one in results for run in one["replays"])
    both_right = sum([run["verdict"] for run in one["replays"]] == [RIGHT, RIGHT] for one in results)
    sums = [
        f"Recordings: {len(results)}. Saved at the first try: {tries[1]}. "
        f"Saved later: {len(results) - tries[1] - tries[None]}. Not saved: {tries[None]}.",
        f"Flows right in both replays: {both_right}.",
        f"Replays: {', '.join(f'{verdicts[verdict]} {verdict}' for verdict in VERDICTS)}.",
    ]
    return "\n".join([*(f"| {line} |" for line in lines), "", *sums])
