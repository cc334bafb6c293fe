"""The words that the agent says to the model, kept as data files beside this one."""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def prompt(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").strip()


NOTES: dict[str, str] = tomllib.loads(prompt("notes.toml"))
