"""The options of a `Browser`, and their validation."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, cast
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from webhand.errors import UsageError
from webhand.policy.domains import Domains

T = TypeVar("T")
PerSite = list[tuple[Domains | None, T]]  # each value with its sites; None means the first site that is opened
StrPath = str | PathLike[str]
ColorScheme = Literal["light", "dark"]

# The names are those of the web's Permissions API.
PERMISSIONS = (
    "accelerometer",
    "background-sync",
    "camera",
    "clipboard-read",
    "clipboard-write",
    "geolocation",
    "gyroscope",
    "idle-detection",
    "local-fonts",
    "magnetometer",
    "microphone",
    "midi",
    "notifications",
    "persistent-storage",
    "screen-wake-lock",
    "storage-access",
)
_LOAD_EXTENSION = ("--load-extension=", "--disable-extensions-except=")  # each takes a list of folders to load
_NEEDS_OWN_BROWSER = (
    "allowed_domains",
    "proxy",
    "profile",
    "executable",
    "args",
    "debug_port",
    "insecure_hosts",
    "extensions",
)


class BrowserOptions(TypedDict, total=False):
    """The arguments of `Browser`. All are optional.

    Attributes:
        headless: False shows a window.
        executable: The browser to run. By default `WEBHAND_BROWSER`, or else one that is installed.
        args: Extra command-line flags for the browser.
        profile: A folder that keeps cookies and storage between runs.
        state: A login saved by `save_state`, `webhand login` or Playwright: its file, or its contents.
        cdp_url: Attach to a browser that is running, at an `http(s)://` or `ws(s)://` address.
        cdp_headers: HTTP headers to send when connecting to `cdp_url`.
        debug_port: Open `browser.cdp_url` for Playwright or Selenium. Any local program can then use it.
        proxy: Such as `http://user:password@host:3128` or `socks5://host:1080`.
        allowed_domains: The only sites that get any request.
        allowed_resources: More hosts that may serve a page's files and frames, but not be visited.
        insecure_hosts: Domain patterns from which a bad certificate is accepted.
        extensions: The folders of unpacked extensions. They need a full Chromium, not the headless shell.
        downloads: The folder for downloads. By default `webhand` inside the user's Downloads folder.
        viewport: Width and height in CSS pixels; None leaves them to the window.
        device_scale: Device pixels per CSS pixel.
        user_agent: Replaces Chromium's User-Agent string.
        locale: Such as `de-DE`.
        timezone: Such as `Europe/Berlin`.
        mobile: Be a phone, with its viewport, user agent and touch screen. `viewport`, `device_scale` and
            `user_agent` override the phone's.
        geolocation: `(latitude, longitude)` in degrees. Every site may read it.
        permissions: What every site is granted, such as `notifications` or `clipboard-read`.
        color_scheme: What `prefers-color-scheme` reports: `light` or `dark`.
        headers: Added to requests for `allowed_domains`, or else for the first site opened and its subdomains.
            To choose the sites, map domain patterns to headers: `{"*": {"DNT": "1"}}`.
        http_credentials: `(user, password)` for HTTP authentication at `allowed_domains`, or else at the first
            host opened; or a dict of domain patterns to such pairs.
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
    insecure_hosts: Iterable[str]
    extensions: Sequence[StrPath]
    downloads: StrPath | None
    viewport: tuple[int, int] | None
    device_scale: float
    user_agent: str | None
    locale: str | None
    timezone: str | None
    mobile: bool
    geolocation: tuple[float, float] | None
    permissions: Sequence[str]
    color_scheme: ColorScheme | None
    headers: Mapping[str, str] | Mapping[str, Mapping[str, str]]
    http_credentials: tuple[str, str] | Mapping[str, tuple[str, str]]


class Settings:
    """Validated options, and the values derived from them. No error or `repr` here shows a password or a header.

    Attributes:
        options: The options as the user gave them, without those that were None.
        attached: The browser was already running, and is reached through `cdp_url`.
        private_headless: The browser is webhand's own and has no window, so no person shares its screen or clipboard.
        persistent: The cookies outlive webhand, because they belong to a profile or an attached browser.
        allowed_pages: Where a tab may navigate. None means anywhere.
        allowed_requests: Where any request may go. None means anywhere.
        insecure_hosts: Where a bad certificate is accepted. None means nowhere.
        permissions: What every site is granted.
        extensions: The folders to load, from the option and from flags in `args`.
        args: The other flags in `args`.
        credentials: The HTTP logins, each with its sites.
        global_headers: Extra headers for every host.
        site_headers: Extra headers for some sites only.
    """

    def __init__(self, options: BrowserOptions) -> None:
        given = _validate(options)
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

        self.insecure_hosts = Domains(given["insecure_hosts"]) if given.get("insecure_hosts") else None
        self.permissions = {*given.get("permissions", ()), *(["geolocation"] if "geolocation" in given else [])}
        self.extensions = _extension_folders(given.get("extensions", ()), given.get("args", ()))
        self.args = [arg for arg in given.get("args", ()) if not arg.startswith(_LOAD_EXTENSION)]

        self.credentials: PerSite[tuple[str, str]] = self._per_site(given.get("http_credentials"), _is_pair)
        headers = given.get("headers", {})
        self.global_headers: Mapping[str, str] = {} if _is_headers(headers) else headers.get("*", {})
        rest = {name: value for name, value in headers.items() if value is not self.global_headers}
        self.site_headers: PerSite[Mapping[str, str]] = self._per_site(rest, _is_headers)

    def _per_site(self, value: Any, is_plain: Callable[[Any], bool]) -> PerSite[Any]:
        """Pair values with their sites. `value` is either one plain value, or a dict of domain patterns to values."""
        if not value:
            return []
        if is_plain(value):
            return [
                (self.allowed_pages if self.allowed_pages and "*" not in self.allowed_pages.patterns else None, value)
            ]
        return [(Domains(pattern), one) for pattern, one in value.items()]


def _validate(options: Mapping[str, Any]) -> dict[str, Any]:
    for name in options.keys() - BrowserOptions.__optional_keys__:
        raise UsageError(f"Browser has no option {name!r}. It has {', '.join(BrowserOptions.__annotations__)}.")
    given = {name: value for name, value in options.items() if value is not None or name == "viewport"}
    for name, value in given.items():
        is_valid, expected = _RULES[name]
        try:
            valid = is_valid(value)
        except (TypeError, ValueError, LookupError, OSError):
            valid = False
        if not valid:
            raise UsageError(f"{name} must be {expected}.")
    for name in given.keys() & {"allowed_domains", "allowed_resources", "insecure_hosts"}:
        given[name] = Domains(given[name]).patterns  # a generator can be read only once
    if "cdp_url" in given:
        for name in _NEEDS_OWN_BROWSER:
            if given.get(name) or (name == "allowed_domains" and name in given):
                raise UsageError(
                    f"{name} cannot be applied to a browser that is already running (cdp_url).",
                    options=[name, "cdp_url"],
                )
    return given


def _extension_folders(named: Sequence[StrPath], args: Sequence[str]) -> list[Path]:
    if "--load-extension" in args:
        raise UsageError("--load-extension in args names no folder. Write extensions=[folder] instead.")
    flagged = [
        one for arg in args if arg.startswith(_LOAD_EXTENSION) for one in arg.partition("=")[2].split(",") if one
    ]
    folders = list(dict.fromkeys(Path(folder).expanduser().resolve() for folder in (*named, *flagged)))
    for folder in folders:
        if not (folder / "manifest.json").is_file():
            raise UsageError(
                f"extensions takes the folders of unpacked extensions, and there is no manifest.json in {folder}.",
                options=["extensions"],
            )
    return folders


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


def _is_position(value: Any) -> bool:
    return _is_list(value, lambda one: not isinstance(one, bool)) and (
        len(value) == 2 and abs(value[0]) <= 90 and abs(value[1]) <= 180
    )


def _is_list(value: Any, fits: Callable[[Any], bool]) -> bool:
    return isinstance(value, list | tuple) and all(map(fits, value))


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
    "args": (lambda value: _is_list(value, _is_line), "a list of flags"),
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
    "insecure_hosts": _PATTERNS,
    "extensions": (lambda value: _is_list(value, _is_path), "a list of folders, each an unpacked extension"),
    "downloads": (_is_path, "a folder's path"),
    "viewport": (
        lambda value: value is None or (_is_pair(value, int) and all(0 < side <= 16384 for side in value)),
        "(width, height), whole numbers from 1 to 16384 such as (1280, 800), or None",
    ),
    "device_scale": (lambda value: 0 < value <= 10, "a number above 0 and at most 10"),
    "user_agent": (_is_line, "one line of text"),
    "locale": (lambda value: re.fullmatch(r"(?ai)[a-z]{2,3}(-[a-z\d]{2,8})*", value), "a tag such as 'de-DE'"),
    "timezone": (ZoneInfo, "an IANA name, such as 'Europe/Berlin'"),
    "mobile": _SWITCH,
    "geolocation": (_is_position, "(latitude, longitude), from -90 to 90 and from -180 to 180 degrees"),
    "permissions": (
        lambda value: _is_list(value, PERMISSIONS.__contains__),
        f"a list of any of these: {', '.join(PERMISSIONS)}",
    ),
    "color_scheme": (lambda value: value in ("light", "dark"), "'light' or 'dark'"),
    "headers": (
        _or_by_site(_is_headers),
        "a dict of header names to one line of text each, or of domain patterns to such dicts",
    ),
    "http_credentials": (_or_by_site(_is_pair), "(user, password), or {'example.com': (user, password)}"),
}
