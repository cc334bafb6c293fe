"""An agent as data: what a TOML file or the command line says of it. It holds no secret, only where each is."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo

from webhand.browser.browser import Browser
from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.policy.secrets import Secret, Totp
from webhand.toolbox.loading import load_module, load_tools
from webhand.toolbox.options import Mode, ToolboxOptions
from webhand.toolbox.registry import nearest

# In valid TOML: a value without quotes. Strings and comments are matched too, so that nothing inside them is.
_TOML_TOKEN = re.compile(
    r"""
      "{3} (?:\\.|[^\\])*? "{3,5} | '{3} .*? '{3,5} | " (?:\\.|[^"\\])* " | '[^']*' | \#[^\n]*
    | =[ \t]* (?P<bare> [\w+.:-]+ (?:[ ]\d[\w+.:-]*)? )
    """,
    re.VERBOSE | re.DOTALL,
)


def _anchored(path: str, info: ValidationInfo) -> str:
    return str(Path(info.context or ".", Path(path).expanduser()).absolute())


File = Annotated[str, AfterValidator(_anchored)]
"""In a TOML file, relative to that file."""

_AsList = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[str], _AsList]
Files = Annotated[list[File], _AsList]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True)


class SecretSource(_Strict):
    """An environment variable or a file. With `totp` it holds a two-factor seed. `anywhere` is as for `Secret`."""

    env: str | None = None
    file: File | None = None
    domains: Names | None = None
    totp: bool = False
    anywhere: bool = False

    def read(self, name: str) -> Secret:
        if (self.env is None) == (self.file is None):
            raise UsageError(f"The secret {name!r} needs either env or file.")
        value = re.sub(r"[\r\n]\s*\Z", "", _read_text(self.file)) if self.file else os.environ.get(self.env or "")
        if not value:
            where = f"{self.file} is empty" if self.file else f"the environment variable {self.env} is not set"
            raise UsageError(f"The secret {name!r} has no value: {where}.")
        return (Totp if self.totp else Secret)(value, self.domains, anywhere=self.anywhere)


class BrowserDefinition(_Strict):
    headless: bool | None = None
    executable: str | None = None
    args: Names | None = None
    profile: File | None = None
    state: File | None = None
    cdp_url: str | None = None
    proxy: str | None = None
    allowed_domains: Names | None = None
    allowed_resources: Names | None = None
    downloads: File | None = None
    viewport: tuple[int, int] | None = None
    device_scale: float | None = None
    user_agent: str | None = None
    locale: str | None = None
    timezone: str | None = None
    headers: dict[str, str] | None = None


class Definition(_Strict):
    """The arguments of `Agent`, with `tools` as Python files.

    `output` and `check` are defaults for its runs, each as `FILE.py:name`. `mcp` is an `mcpServers` file.
    """

    id: str | None = None
    name: str | None = None
    model: str | None = None
    execution_model: str | None = None
    model_settings: dict[str, Any] | None = None
    instructions: str | None = None
    max_steps: int | None = None
    timeout: float | None = None
    token_limit: int | None = None
    context_limit: int | None = None
    max_images: int | None = None
    tools: Files = []
    mcp: Files = []
    only: Names | None = None
    exclude: Names = []
    approval: Names = []
    mode: Mode | None = None
    labels: bool | None = None
    files: Files = []
    allow_javascript: bool | Literal["unmasked"] | None = None
    search_url: str | None = None
    variables: dict[str, str] = {}
    secrets: dict[str, SecretSource] = {}
    browser: BrowserDefinition = BrowserDefinition()
    output: File | None = None
    check: File | None = None

    def arguments(self, **overrides: Any) -> dict[str, Any]:
        """For `Agent`. Tools among the overrides are added to the files' own."""
        given = self.model_dump(exclude_none=True, exclude={"output", "check", "mcp"})
        given["secrets"] = {name: source.read(name) for name, source in self.secrets.items()}
        given["browser"] = Browser(**given["browser"])
        tools = [tool for file in dict.fromkeys(self.tools) for tool in load_tools(file)]
        return given | overrides | {"tools": [*tools, *overrides.get("tools", ())]}

    def toolbox_arguments(self, **overrides: Any) -> dict[str, Any]:
        """For `Toolbox`, which has a use for the model only in `act` and `extract`."""
        given = {"execution_model": self.model} | self.arguments(**overrides)
        return {name: value for name, value in given.items() if name in ToolboxOptions.__optional_keys__}

    def run_arguments(self) -> dict[str, Any]:
        """For `Agent.run`."""
        named = {"output": self.output, "check": self.check}
        return {option: _import(option, place) for option, place in named.items() if place}


def read_definition(path: StrPath) -> Definition:
    try:
        return Definition.model_validate(_parse_toml(_read_text(path)), context=Path(path).absolute().parent)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        *table, key = map(str, problem["loc"])
        if problem["type"] == "extra_forbidden":
            known = Definition if not table else BrowserDefinition if table[0] == "browser" else SecretSource
            cause = f"there is no such setting. {nearest(key.lower(), known.model_fields)}"
        elif table == ["secrets"]:
            cause = 'a secret is not written here. Say where it is: { env = "NAME" } or { file = "PATH" }.'
        else:
            cause = problem["msg"]
        raise UsageError(f"{path}: {'.'.join([*table, key])}: {cause}") from None


def _parse_toml(text: str) -> dict[str, Any]:
    """Variables and headers are text, so a number, date or boolean among them is kept as typed: 12.50, not 12.5."""
    data = tomllib.loads(text)
    as_typed = tomllib.loads(_TOML_TOKEN.sub(lambda token: f'="{token["bare"]}"' if token["bare"] else token[0], text))
    if "variables" in data:
        data["variables"] = as_typed["variables"]
    if isinstance(data.get("browser"), dict) and "headers" in data["browser"]:
        data["browser"]["headers"] = as_typed["browser"]["headers"]
    return data


def _read_text(path: StrPath) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def _import(option: str, place: str) -> Any:
    file, _, name = place.rpartition(":")
    if not (file.endswith(".py") and hasattr(module := load_module(file), name)):
        raise UsageError(f"{option} is FILE.py:name, and {place} names nothing.")
    return getattr(module, name)
