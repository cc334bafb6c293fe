"""What the embedded model is told."""

import tomllib
from importlib.resources import files
from typing import Any

WORDS: dict[str, Any] = tomllib.loads(files(__name__).joinpath("words.toml").read_text(encoding="utf-8"))
EXAMPLES: dict[str, Any] = tomllib.loads(files(__name__).joinpath("examples.toml").read_text(encoding="utf-8"))
