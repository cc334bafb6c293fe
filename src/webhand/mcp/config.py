"""Where an MCP server is, and the `mcpServers` file that says so."""

import json
import os
import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from webhand.browser.options import StrPath
from webhand.errors import UsageError

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Place(BaseModel):
    """A command to start, or an address. Settings that only other clients know are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: Path | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    type: str | None = None

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a command or a url")
        return self

    @property
    def label(self) -> str:
        """For messages, so without the arguments or the path, which may hold a key."""
        return self.command or urlsplit(self.url or "").netloc.rpartition("@")[2]


def read_config(path: StrPath) -> dict[str, Place]:
    """The servers that are not disabled, by name, with `${VARIABLE}` filled in."""
    file = Path(path).expanduser()
    try:
        content = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    servers = content.get("mcpServers", content.get("servers")) if isinstance(content, dict) else None
    if not (isinstance(servers, dict) and all(isinstance(entry, dict) for entry in servers.values())):
        raise UsageError(f'{path} should look like {{"mcpServers": {{"NAME": {{"command": "...", "args": []}}}}}}.')
    places = {}
    for name, entry in servers.items():
        if entry.get("disabled") is True:
            continue
        try:
            places[name] = place = Place.model_validate(_expanded(entry))
        except KeyError as error:
            raise UsageError(f"{path}: {name} needs the environment variable {error}, which is not set.") from None
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, [name, *problem["loc"]]))
            raise UsageError(f"{path}: {where}: {problem['msg'].removeprefix('Value error, ')}.") from None
        place.cwd = place.cwd and file.parent / place.cwd.expanduser()
    return places


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    return _VARIABLE.sub(_value_of, value) if isinstance(value, str) else value


def _value_of(variable: re.Match[str]) -> str:
    name, default = variable.groups()
    return os.environ[name] if default is None else os.environ.get(name) or default
