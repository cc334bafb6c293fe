"""How to reach an MCP server, and reading that from an `mcpServers` file."""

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


class ServerConfig(BaseModel):
    """One MCP server: a command to start, or an address. Settings that only other clients use are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: Path | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    type: str | None = None

    @model_validator(mode="after")
    def _has_command_or_url(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a command or a url")
        return self

    @property
    def label(self) -> str:
        """What messages call the server. It leaves out the arguments and the URL's path, which may hold a key."""
        return self.command or urlsplit(self.url or "").netloc.rpartition("@")[2]


def read_config(path: StrPath) -> dict[str, ServerConfig]:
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
    configs = {}
    for name, entry in servers.items():
        if entry.get("disabled") is True:
            continue
        try:
            configs[name] = server_config = ServerConfig.model_validate(_expanded(entry))
        except KeyError as error:
            raise UsageError(f"{path}: {name} needs the environment variable {error}, which is not set.") from None
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, [name, *problem["loc"]]))
            raise UsageError(f"{path}: {where}: {problem['msg'].removeprefix('Value error, ')}.") from None
        server_config.cwd = server_config.cwd and file.parent / server_config.cwd.expanduser()
    return configs


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    return _VARIABLE.sub(_value_of, value) if isinstance(value, str) else value


def _value_of(variable: re.Match[str]) -> str:
    name, default = variable.groups()
    return os.environ[name] if default is None else os.environ.get(name) or default
