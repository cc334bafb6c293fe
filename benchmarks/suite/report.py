"""The results files of several relays, summed into a Markdown table."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_SUMMED = ["judged", "claimed", "false_claims", "turns", "new_tokens", "input_tokens", "output_tokens"]
_SUMMED += ["new_characters", "input_characters", "pictures"]


def read_runs(folders: Iterable[Path]) -> list[dict[str, Any]]:
    runs = [json.loads(line) for folder in folders for line in (folder / "results.jsonl").read_text().splitlines()]
    return [{**run, "false_claims": run["claimed"] and not run["judged"]} for run in runs]


def table(runs: list[dict[str, Any]], each_task: bool = False) -> str:
    """A row for each system in all tasks, in each set and, if asked for, in each task."""
    groups = {"all": runs}
    for column in ["set", "task"] if each_task else ["set"]:
        for name in sorted({run[column] for run in runs}):
            groups[name] = [run for run in runs if run[column] == name]
    rows = [["tasks", "system", "runs", *(column.replace("_", " ") for column in _SUMMED)]]
    rows.append(["---"] * len(rows[0]))
    for name, group in groups.items():
        for system in sorted({run["system"] for run in group}, reverse=True):
            own = [run for run in group if run["system"] == system]
            rows.append([name, system, str(len(own)), *(f"{sum(run[key] for run in own):,}" for key in _SUMMED)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
