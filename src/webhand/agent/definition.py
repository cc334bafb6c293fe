"""An agent as data: what a TOML file or the command line says of it. It holds no secret, only where each is."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from webhand.browser.browser import Browser
from webhand.browser.options import ColorScheme, StrPath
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


class Source(_Strict):
    """An environment variable or a file, which holds a value that should not be written in the definition."""

    env: str | None = None
    file: File | None = None

    def text(self, what: str) -> str:
        """Read the value. `what` names it at the start of an error."""
        if (self.env is None) == (self.file is None):
            raise UsageError(f"{what} needs either env or file.")
        value = re.sub(r"[\r\n]\s*\Z", "", _read_text(self.file)) if self.file else os.environ.get(self.env or "")
        if not value:
            where = f"{self.file} is empty" if self.file else f"the environment variable {self.env} is not set"
            raise UsageError(f"{what} has no value: {where}.")
        return value


class SecretSource(Source):
    """Where a secret is. With `totp` it is a two-factor seed. `domains` and `anywhere` are as for `Secret`."""

    domains: Names | None = None
    totp: bool = False
    anywhere: bool = False

    def read(self, name: str) -> Secret:
        return (Totp if self.totp else Secret)(self.text(f"The secret {name!r}"), self.domains, anywhere=self.anywhere)


class LoginSource(Source):
    """Where `user:password` is, for HTTP authentication at `domains`."""

    domains: Names | None = None

    def read(self) -> tuple[str, str]:
        user, colon, password = self.text("The login for HTTP authentication").partition(":")
        if not colon:
            raise UsageError(f"{self.file or self.env} must hold user:password, for HTTP authentication.")
        return user, password


Headers = dict[str, str | Source]
Logins = Annotated[list[LoginSource], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)]


class BrowserDefinition(_Strict):
    """The options of `Browser`. The viewport "window" stands for None, which TOML cannot say."""

    headless: bool | None = None
    executable: str | None = None
    args: Names | None = None
    profile: File | None = None
    state: File | None = None
    cdp_url: str | None = None
    cdp_headers: Headers | None = None
    debug_port: bool | None = None
    proxy: str | Source | None = None
    allowed_domains: Names | None = None
    allowed_resources: Names | None = None
    insecure_hosts: Names | None = None
    extensions: Files | None = None
    downloads: File | None = None
    viewport: tuple[int, int] | Literal["window"] | None = None
    device_scale: float | None = None
    user_agent: str | None = None
    locale: str | None = None
    timezone: str | None = None
    mobile: bool | None = None
    geolocation: tuple[float, float] | None = None
    permissions: Names | None = None
    color_scheme: ColorScheme | None = None
    headers: Annotated[Headers | dict[str, Headers] | None, Field(union_mode="left_to_right")] = None
    http_credentials: Logins | None = None

    def arguments(self) -> dict[str, Any]:
        """For `Browser`, with the value of each `Source` read."""
        given = {name: _read_sources(name, value) for name, value in self if value is not None}
        if self.viewport == "window":
            given["viewport"] = None
        return given | {"http_credentials": self._credentials()}

    def _credentials(self) -> tuple[str, str] | dict[str, tuple[str, str]]:
        logins = self.http_credentials or []
        if len(logins) == 1 and not logins[0].domains:
            return logins[0].read()
        if not all(login.domains for login in logins):
            raise UsageError("With several logins for HTTP authentication, each must name its site.")
        return {site: login.read() for login in logins for site in login.domains or ()}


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
    inspect: bool | None = None
    search_url: str | None = None
    variables: dict[str, str] = {}
    secrets: dict[str, SecretSource] = {}
    browser: BrowserDefinition = BrowserDefinition()
    output: File | None = None
    check: File | None = None

    def arguments(self, **overrides: Any) -> dict[str, Any]:
        """For `Agent`. Tools among the overrides are added to the files' own."""
        given = self.model_dump(exclude_none=True, exclude={"output", "check", "mcp", "browser"})
        given["secrets"] = {name: source.read(name) for name, source in self.secrets.items()}
        given["browser"] = Browser(**self.browser.arguments())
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
        if problem["loc"][:2] == ("browser", "http_credentials"):
            table, key = ["browser"], "http_credentials"
            cause = 'say where user:password is: { env = "NAME" } or { file = "PATH" }, with domains if need be.'
        elif table[:1] == ["browser"] and table[1:]:  # the rest of the location names the types of a union
            table, key, cause = ["browser"], table[1], problem["msg"]
        elif problem["type"] == "extra_forbidden":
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
    if isinstance(data.get("browser"), dict):
        data["browser"] |= {key: value for key, value in as_typed["browser"].items() if key.endswith("headers")}
    return data


def _read_sources(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _read_sources(key, item) for key, item in value.items()}
    return value.text(f"The browser's {name}") if isinstance(value, Source) else value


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
