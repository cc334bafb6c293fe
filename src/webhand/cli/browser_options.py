"""The command line's flags for the options of `Browser`."""

import re
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

from cyclopts import Group, Parameter

from webhand.agent.definition import BrowserDefinition
from webhand.browser.options import ColorScheme
from webhand.errors import UsageError

_BROWSER = Parameter(group=Group("Browser", sort_key=2))
_HYPHEN = Parameter(allow_leading_hyphen=True)
_OPTION_NAMES = {"allow": "allowed_domains", "allow_resources": "allowed_resources", "browser_args": "args"}
_CREDENTIAL_HEADERS = ("authorization", "proxy-authorization", "cookie")
_NOT_AN_ARGUMENT = "is never an argument, which other users can see."


@dataclass(kw_only=True)
class BrowserFlags:
    """The options of `Browser`.

    Args:
        allow: A site that may be reached, such as *.example.com. Once one is given, no other is.
        allow_resources: A host that may serve a page's files, but not be visited.
        insecure_hosts: A host whose bad certificate is accepted.
        state: A login saved by `webhand login`.
        profile: A folder in which cookies and storage last.
        http_credentials: env:VARIABLE or file:PATH, which holds user:password. Put SITE= before it to name the site.
        headers: NAME=VALUE, NAME=env:VARIABLE or NAME=file:PATH, for requests to the allowed sites or the first one.
        proxy: A proxy's address. One with a password comes from env:VARIABLE or file:PATH.
        cdp_url: Attach to a browser that is running.
        cdp_headers: As --headers, for the connection to --cdp-url.
        debug_port: Let other local programs attach to the browser.
        downloads: The folder for downloads.
        headed: Show the browser's window.
        executable: The Chromium to run.
        browser_args: A flag for Chromium, written as --browser-args=--flag.
        extensions: The folder of an unpacked extension.
        mobile: Be a phone: its viewport, user agent and touch input.
        viewport: WIDTHxHEIGHT, such as 1280x800, or the word window.
        device_scale: Device pixels per CSS pixel.
        user_agent: Replaces Chromium's User-Agent string.
        locale: Such as de-DE.
        timezone: Such as Europe/Berlin.
        geolocation: LATITUDE,LONGITUDE, such as 52.52,13.4.
        permissions: A permission that every site is granted, such as notifications.
        color_scheme: The colour scheme that sites are asked for.
    """

    allow: Annotated[list[str], _BROWSER] = field(default_factory=list)
    allow_resources: Annotated[list[str], _BROWSER] = field(default_factory=list)
    insecure_hosts: Annotated[list[str], _BROWSER] = field(default_factory=list)
    state: Annotated[str | None, _BROWSER] = None
    profile: Annotated[str | None, _BROWSER] = None
    http_credentials: Annotated[list[str], _BROWSER] = field(default_factory=list)
    headers: Annotated[list[str], _BROWSER] = field(default_factory=list)
    proxy: Annotated[str | None, _BROWSER] = None
    cdp_url: Annotated[str | None, _BROWSER] = None
    cdp_headers: Annotated[list[str], _BROWSER] = field(default_factory=list)
    debug_port: Annotated[bool, _BROWSER] = False
    downloads: Annotated[str | None, _BROWSER] = None
    headed: Annotated[bool, _BROWSER] = False
    executable: Annotated[str | None, _BROWSER] = None
    browser_args: Annotated[list[str], _BROWSER, _HYPHEN] = field(default_factory=list)
    extensions: Annotated[list[str], _BROWSER] = field(default_factory=list)
    mobile: Annotated[bool, _BROWSER] = False
    viewport: Annotated[str | None, _BROWSER] = None
    device_scale: Annotated[float | None, _BROWSER] = None
    user_agent: Annotated[str | None, _BROWSER] = None
    locale: Annotated[str | None, _BROWSER] = None
    timezone: Annotated[str | None, _BROWSER] = None
    geolocation: Annotated[str | None, _BROWSER, _HYPHEN] = None
    permissions: Annotated[list[str], _BROWSER] = field(default_factory=list)
    color_scheme: Annotated[ColorScheme | None, _BROWSER] = None

    def browser_definition(self, base: BrowserDefinition) -> BrowserDefinition:
        """`base`, with each option that a flag gives replaced."""
        flags = given_options({one.name: getattr(self, one.name) for one in fields(BrowserFlags)})
        if flags.pop("headed", False):
            flags["headless"] = False
        for name in flags.keys() & _PARSERS:
            flags[name] = _PARSERS[name](flags[name])
        options = {_OPTION_NAMES.get(name, name): value for name, value in flags.items()}
        return BrowserDefinition.model_validate(dict(base) | options)


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave. An empty value or False counts as not given, but 0 counts as given."""
    return {name: value for name, value in options.items() if value or (value == 0 and value is not False)}


def parse_source(text: str) -> dict[str, str] | None:
    """The fields of a `Source` for env:VARIABLE or file:PATH, and None for any other text."""
    kind, _, place = text.partition(":")
    return {kind: place} if kind in ("env", "file") and place else None


# No error below repeats the flag's text, which may hold a password.


def _viewport(text: str) -> tuple[int, int] | str:
    if size := re.fullmatch(r"(\d{1,9})[x,](\d{1,9})", text):
        return int(size[1]), int(size[2])
    if text != "window":
        raise UsageError("--viewport takes WIDTHxHEIGHT, such as 1280x800, or the word window.")
    return text


def _position(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise UsageError("--geolocation takes LATITUDE,LONGITUDE, such as 52.52,13.4.") from None
    return latitude, longitude


def _proxy(text: str) -> dict[str, str] | str:
    source = parse_source(text)
    if not source and "@" in text:
        raise UsageError(f"A proxy's password {_NOT_AN_ARGUMENT} Write --proxy env:VARIABLE or --proxy file:PATH.")
    return source or text


def _headers(texts: list[str]) -> dict[str, dict[str, str] | str]:
    headers: dict[str, dict[str, str] | str] = {}
    for text in texts:
        if not (header := re.fullmatch(r"([^\s:=]+)(?:=|: *)(.*)", text)):
            raise UsageError("A header is written as NAME=VALUE, NAME=env:VARIABLE or NAME=file:PATH.")
        name, source = header[1], parse_source(header[2])
        if not source and name.lower() in _CREDENTIAL_HEADERS:
            raise UsageError(f"The value of {name} {_NOT_AN_ARGUMENT} Write {name}=env:VARIABLE or {name}=file:PATH.")
        headers[name] = source or header[2]
    return headers


def _http_credentials(texts: list[str]) -> list[dict[str, str]]:
    logins = []
    for text in texts:
        site, _, place = text.partition("=")
        if source := parse_source(text):
            logins.append(source)
        elif source := parse_source(place):
            logins.append({**source, "domains": site})
        else:
            raise UsageError(
                f"A password {_NOT_AN_ARGUMENT} Put user:password in an environment variable or a file, and write "
                "--http-credentials env:VARIABLE or --http-credentials file:PATH."
            )
    return logins


_PARSERS: dict[str, Any] = {
    "viewport": _viewport,
    "geolocation": _position,
    "proxy": _proxy,
    "headers": _headers,
    "cdp_headers": _headers,
    "http_credentials": _http_credentials,
}
