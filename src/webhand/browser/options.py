"""How a browser is set up."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict, TypeVar, cast
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from webhand.errors import UsageError
from webhand.policy.domains import Domains

T = TypeVar("T")
Bound = list[tuple[Domains | None, T]]  # each value with its sites; None for the first site that is opened
StrPath = str | PathLike[str]


class BrowserOptions(TypedDict, total=False):
    """The arguments of `Browser`. All are optional.

    Attributes:
        headless: False shows a window.
        executable: The Chromium to run. By default `WEBHAND_BROWSER`, or else one that is installed.
        args: More command-line flags for it.
        profile: A folder in which cookies and storage last from run to run.
        state: A login saved by `save_state`, `webhand login` or Playwright: its file, or its contents.
        cdp_url: Attach to a browser that is running, at an `http(s)://` or `ws(s)://` address.
        cdp_headers: Sent when attaching.
        debug_port: Open `browser.cdp_url` for Playwright or Selenium. Any local program can then use it.
        proxy: Such as `http://user:password@host:3128` or `socks5://host:1080`.
        allowed_domains: The only sites that get any request.
        allowed_resources: More hosts that may serve a page's files and frames, but not be visited.
        downloads: The folder for downloads. By default `webhand` in the user's own.
        viewport: Width and height in CSS pixels; None leaves them to the window.
        device_scale: Device pixels to a CSS pixel.
        user_agent: In place of Chromium's own.
        locale: Such as `de-DE`.
        timezone: Such as `Europe/Berlin`.
        headers: Added to requests for `allowed_domains`, or else for the first site opened and the hosts below it.
            To choose the sites, give a domain pattern to each set: `{"*": {"DNT": "1"}}`.
        http_credentials: `(user, password)` for HTTP authentication at `allowed_domains`, or else at the first
            host opened; or a domain pattern to each such pair.
    """

    headless: bool
    executable: StrPath | None
    args: Sequence[str]
    profile: StrPath | None
    state: StrPath | Mapping[str, Any] | None
    cdp_url: str | None
    cdp_headers: Mapping[str, str]
    debug_port: bool
    proxy: str | None
    allowed_domains: Iterable[str] | None
    allowed_resources: Iterable[str]
    downloads: StrPath | None
    viewport: tuple[int, int] | None
    device_scale: float
    user_agent: str | None
    locale: str | None
    timezone: str | None
    headers: Mapping[str, str] | Mapping[str, Mapping[str, str]]
    http_credentials: tuple[str, str] | Mapping[str, tuple[str, str]]


class Settings:
    """The options, checked, with what follows from them. No message or `repr` here shows an option's value.

    Attributes:
        options: As the user gave them.
        given: The same, but its `headers` are only those for every host.
        allowed_pages: Where a tab may go; None for anywhere.
        allowed_requests: Where any request may go; None for anywhere.
        headers: Those that are for some sites only.
        private_headless: No person has its window, or shares its clipboard.
        persistent: Whether the cookies are ones that outlive webhand.
    """

    def __init__(self, options: BrowserOptions) -> None:
        given = _checked(options)
        self.options = cast(BrowserOptions, given)
        self.headless: bool = given.get("headless", True)
        self.attached = "cdp_url" in given
        self.private_headless = self.headless and not self.attached
        self.persistent = self.attached or "profile" in given
        self.proxy = _proxy(given["proxy"]) if "proxy" in given else None

        self.allowed_pages = Domains(given["allowed_domains"]) if "allowed_domains" in given else None
        resources = Domains(given.get("allowed_resources", ()))
        patterns = (*self.allowed_pages.patterns, *resources.patterns) if self.allowed_pages else ("*",)
        self.allowed_requests = None if "*" in patterns else Domains(patterns)
        if (self.allowed_requests or self.proxy) and any(
            re.match("--(no-)?proxy-", arg) for arg in given.get("args", ())
        ):
            raise UsageError("A proxy flag in args would undo allowed_domains or proxy. Use the proxy option alone.")

        self.credentials: Bound[tuple[str, str]] = self._bind(given.get("http_credentials"), _is_pair)
        headers = given.get("headers", {})
        everywhere = headers.get("*", {}) if not _is_headers(headers) else {}
        some = {name: value for name, value in headers.items() if value is not everywhere}
        self.headers: Bound[Mapping[str, str]] = self._bind(some, _is_headers)
        self.given = cast(BrowserOptions, {**given, "headers": everywhere})

    def _bind(self, value: Any, is_plain: Callable[[Any], bool]) -> Bound[Any]:
        if not value:
            return []
        if is_plain(value):
            return [
                (self.allowed_pages if self.allowed_pages and "*" not in self.allowed_pages.patterns else None, value)
            ]
        return [(Domains(pattern), one) for pattern, one in value.items()]


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    for name in options.keys() - BrowserOptions.__optional_keys__:
        raise UsageError(f"Browser has no option {name!r}. It has {', '.join(BrowserOptions.__annotations__)}.")
    given = {name: value for name, value in options.items() if value is not None or name == "viewport"}
    for name, value in given.items():
        fits, wanted = _RULES[name]
        try:
            fitting = fits(value)
        except (TypeError, ValueError, LookupError, OSError):
            fitting = False
        if not fitting:
            raise UsageError(f"{name} must be {wanted}.")
    for name in given.keys() & {"allowed_domains", "allowed_resources"}:
        given[name] = Domains(given[name]).patterns  # a generator can be read only once
    if "cdp_url" in given:
        for name in ("allowed_domains", "proxy", "profile", "executable", "args", "debug_port"):
            if given.get(name) or (name == "allowed_domains" and name in given):
                raise UsageError(f"{name} cannot be applied to a browser that is already running (cdp_url).")
    return given


def _proxy(address: str) -> SplitResult:
    return urlsplit((address if "://" in address else f"http://{address}").replace("socks5h:", "socks5:", 1))


def _is_server(address: SplitResult, schemes: str) -> bool:
    return address.scheme in schemes.split() and bool(address.hostname) and address.port != 0


def _is_proxy(value: Any) -> bool:
    if not _is_line(value):
        return False
    address = _proxy(value)
    # Anything after the host is likely the rest of a password that holds `/`, `?` or `#`.
    rest = address.path.strip("/") + address.query + address.fragment
    return _is_server(address, "http https socks4 socks5") and not rest


def _is_line(value: Any) -> bool:
    return isinstance(value, str) and not re.search(r"[\0\r\n]", value)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike) and value != ""


def _is_pair(value: Any, kind: type = str) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and all(isinstance(one, kind) for one in value)


def _is_headers(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        re.fullmatch(r"(?a)[\w!#$%&'+.^`|~-]+", name) and _is_line(text) for name, text in value.items()
    )


def _or_by_site(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: fits(value) or (isinstance(value, Mapping) and all(map(fits, value.values())))


_Rule = tuple[Callable[[Any], object], str]
_SWITCH: _Rule = (lambda value: isinstance(value, bool), "True or False")
_PATTERNS: _Rule = (lambda value: isinstance(value, Iterable), "a list of patterns, such as ['*.example.com']")
_RULES: dict[str, _Rule] = {
    "headless": _SWITCH,
    "executable": (_is_path, "a program's path or name"),
    "args": (lambda value: isinstance(value, list | tuple) and all(map(_is_line, value)), "a list of flags"),
    "profile": (_is_path, "a folder's path"),
    "state": (lambda value: _is_path(value) or isinstance(value, Mapping), "a saved login's path, or its contents"),
    "cdp_url": (
        lambda value: _is_line(value) and _is_server(urlsplit(value), "http https ws wss"),
        "an http(s):// or ws(s):// address, such as 'http://127.0.0.1:9222'",
    ),
    "cdp_headers": (_is_headers, "a dict of header names to one line of text each"),
    "debug_port": (_SWITCH[0], "True or False; the port is then in browser.cdp_url"),
    "proxy": (
        _is_proxy,
        "an address such as 'http://user:password@host:3128' or 'socks5://host:1080', its password percent-encoded",
    ),
    "allowed_domains": _PATTERNS,
    "allowed_resources": _PATTERNS,
    "downloads": (_is_path, "a folder's path"),
    "viewport": (
        lambda value: value is None or (_is_pair(value, int) and all(0 < side <= 16384 for side in value)),
        "(width, height), whole numbers from 1 to 16384 such as (1280, 800), or None",
    ),
    "device_scale": (lambda value: 0 < value <= 10, "a number above 0 and at most 10"),
    "user_agent": (_is_line, "one line of text"),
    "locale": (lambda value: re.fullmatch(r"(?ai)[a-z]{2,3}(-[a-z\d]{2,8})*", value), "a tag such as 'de-DE'"),
    "timezone": (ZoneInfo, "an IANA name, such as 'Europe/Berlin'"),
    "headers": (
        _or_by_site(_is_headers),
        "a dict of header names to one line of text each, or of domain patterns to such dicts",
    ),
    "http_credentials": (_or_by_site(_is_pair), "(user, password), or {'example.com': (user, password)}"),
}
