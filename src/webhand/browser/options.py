"""How a browser is set up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any, TypedDict

from webhand.errors import UsageError
from webhand.policy.domains import Domains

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
        headers: Added to every request, to every host.
        http_credentials: A domain pattern to the user name and password for its HTTP authentication.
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
    headers: Mapping[str, str]
    http_credentials: Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Settings:
    """The options, checked, with what follows from them."""

    given: BrowserOptions = field(repr=False)

    def __post_init__(self) -> None:
        given = self.given
        for name in given.keys() - BrowserOptions.__optional_keys__:
            raise UsageError(f"Browser has no option {name!r}. It has {', '.join(BrowserOptions.__annotations__)}.")
        if given.get("cdp_url"):
            for name in ("allowed_domains", "proxy", "profile", "executable", "args", "debug_port"):
                if given.get(name) or (name == "allowed_domains" and self.visits):
                    raise UsageError(f"{name} cannot be applied to a browser that is already running (cdp_url).")
        if isinstance(given.get("args"), str):
            raise UsageError("args is a list of flags, not one string.")
        _ = self.requests, self.credentials  # so that a bad pattern raises now

    @cached_property
    def visits(self) -> Domains | None:
        """Where a tab may go; None for anywhere."""
        patterns = self.given.get("allowed_domains")
        return None if patterns is None else Domains(patterns)

    @cached_property
    def requests(self) -> Domains | None:
        """Where any request may go; None for anywhere."""
        resources = Domains(self.given.get("allowed_resources") or ())
        patterns = (*self.visits.patterns, *resources.patterns) if self.visits else ("*",)
        return None if "*" in patterns else Domains(patterns)

    @cached_property
    def credentials(self) -> list[tuple[Domains, tuple[str, str]]]:
        given = self.given.get("http_credentials") or {}
        if not isinstance(given, Mapping) or any(isinstance(pair, str) or len(pair) != 2 for pair in given.values()):
            raise UsageError("http_credentials names the site that may have them: {'example.com': (user, password)}.")
        return [(Domains(pattern), pair) for pattern, pair in given.items()]

    @property
    def headless(self) -> bool:
        return self.given.get("headless", True)

    @property
    def attached(self) -> bool:
        return bool(self.given.get("cdp_url"))

    @property
    def lasting(self) -> bool:
        """Whether the cookies are ones that outlive webhand."""
        return self.attached or bool(self.given.get("profile"))
