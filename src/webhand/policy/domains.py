"""Domain patterns and the addresses that they allow. Addresses are parsed by the URL standard, as in Chromium."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import product
from urllib.parse import quote, unquote

from ada_url import URL, idna

from webhand.errors import RefusedError, UsageError

_PORTS = {"http": 80, "https": 443}
_SOCKETS = {"http": "ws", "https": "wss"}
_WEB = {"http:": "http", "https:": "https", "ws:": "http", "wss:": "https"}
_SCHEMES = {"http": ("http",), "https": ("https",), "http*": ("https", "http"), "*": ("https", "http")}
# Schemes that need no `//`. They are listed because nothing else distinguishes `data:1` from `localhost:1`.
_BARE_SCHEME = r"(?:about|blob|chrome|data|file|filesystem|javascript|mailto|tel|view-source):"
_OTHER_PATTERN = re.compile(rf"{_BARE_SCHEME}|(?!(?:http|ws)s?:)[a-z][a-z\d+.-]*://", re.I)
_HAS_SCHEME = re.compile(rf"{_BARE_SCHEME}|[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_SITE_PATTERN = re.compile(
    r"(?:(?P<scheme>[^:/]+)://)?(?:\*|(?P<below>\*\.)?(?P<host>\[[^\]]+\]|[^\s*:/\\@?#]+))"
    r"(?::(?:\*|(?P<port>[0-9]{1,5})))?(?:/\*?)?"
)
_BRACKETED_HOST = re.compile(
    r"(?i)((?:http|ws)s?:[/\\]*+(?:[^/\\?#@]*+@)*+)([^/\\?#:\[]*+\[[^/\\?#\]]*+\][^/\\?#:]*+)(.*)"
)
_SECOND_LEVELS = ("ac", "co", "com", "edu", "gov", "ne", "net", "or", "org")  # as in example.co.uk
_BLANKS = "".join(map(chr, range(0x21)))


class Domains:
    """A set of sites.

    `example.com` is that host over https, on any port. `*.example.com` adds its subdomains, and
    `http*://example.com` adds http, which a loopback host has anyway. `*` is anywhere. Other schemes are
    named in full or with a closing `*`: `chrome-extension://*`, `data:*`, `file:///srv/reports/`.
    """

    def __init__(self, patterns: Iterable[str] | str) -> None:
        self.patterns = (patterns,) if isinstance(patterns, str) else tuple(patterns)
        self._anywhere = "*" in self.patterns
        self._rules = [_rule(pattern) for pattern in self.patterns if pattern != "*"]
        self._sites = [rule for rule in self._rules if isinstance(rule, _Site)]
        self._prefixes = [rule for rule in self._rules if isinstance(rule, _Prefix)]

    def allows(self, url: str) -> bool:
        """Whether an address or an origin is in the set. One that cannot be parsed is not."""
        if self._anywhere:
            return True
        address = _parse(url)
        if address and address.protocol in ("blob:", "filesystem:"):
            address = _parse(address.pathname)
        return address is not None and any(rule.covers(address) for rule in self._rules)

    def names(self, url: str) -> bool:
        """Whether a pattern that names a host covers the address. Unlike in `allows`, `*` does not count."""
        address = _parse(url)
        return address is not None and any(site.host and site.covers(address) for site in self._sites)

    def bypass_rules(self) -> list[str]:
        """The same set as rules for Chromium's `--proxy-bypass-list`."""
        if self._anywhere:
            return ["*"]
        return list(dict.fromkeys(rule for site in self._sites for rule in site.bypass_rules()))

    def __str__(self) -> str:
        return ", ".join(self.patterns) or "no site"

    def __repr__(self) -> str:
        return f"Domains({list(self.patterns)})"


def check_address(url: str, allowed: Domains | None) -> str:
    """Complete and normalise an address that a model asked for. Raises `RefusedError` if it is not allowed."""
    address = complete_address(url)
    if address is None:
        raise RefusedError("That is not a web address. Give a full one, such as https://example.com/page.")
    if address.protocol == "about:" and address.pathname == "blank":
        return address.href
    if address.protocol not in ("http:", "https:"):
        if not (allowed and any(prefix.covers(address) for prefix in allowed._prefixes)):
            raise RefusedError(
                f"{address.protocol[:40]} addresses are refused unless allowed_domains names them. "
                "Use an http or https address.",
                options=["allowed_domains"],
            )
    elif (ip := ip_of(address.hostname)) and ip.is_link_local:
        if not (allowed and allowed.names(address.href)):
            raise RefusedError(
                f"{address.origin} is link-local: refused unless allowed_domains names it.", options=["allowed_domains"]
            )
    elif allowed and not allowed.allows(address.href):
        raise RefusedError(
            f"{address.origin[:200]} is outside allowed_domains ({allowed}).", options=["allowed_domains"]
        )
    return address.href


def fill_address(url: str, variables: Mapping[str, object]) -> str:
    """Replace each `%name%` in an address with that variable's value.

    Values are percent-encoded, so that one cannot change the host or add a parameter. A placeholder at the very
    start is the exception: it stands for the address itself, or for its beginning.
    """

    def fill(placeholder: re.Match[str]) -> str:
        value = str(variables[placeholder[1]])
        return quote(value, safe="") if placeholder.start() else value

    return re.sub(f"%({'|'.join(map(re.escape, variables))})%", fill, url) if variables else url


def host_pattern(url: str) -> str:
    """The pattern for this address's host alone. It also allows https for an http address, but never the reverse."""
    address = complete_address(url)
    if address is None:
        raise UsageError("url is not a web address. Give a full one, such as https://example.com/page.")
    if address.protocol not in _WEB:
        return address.href.replace("*", "%2A")
    host = _host(address)
    secure = _WEB[address.protocol] == "https"
    if _is_loopback(host):  # on loopback, each port is a different program
        return f"{'https' if secure else 'http'}://{host}:{_port(address)}"
    return host if secure else f"http*://{host}"


def family_pattern(url: str) -> str:
    """Like `host_pattern`, but with subdomains. `www.example.com` stands for `example.com`."""
    pattern, address = host_pattern(url), complete_address(url)
    host = _host(address) if address and address.protocol in _WEB else ""
    if "." not in host or ip_of(host) or _is_loopback(host):
        return pattern
    return pattern.removesuffix(host) + "*." + (host.removeprefix("www.") if host.count(".") > 1 else host)


def is_same_site(one: str, other: str) -> bool:
    """Whether two addresses have one owner, as app.example.com and api.example.com do, judged by their last labels."""

    def owner(url: str) -> str:
        host = _host(address) if (address := _parse(url)) else url
        labels = host.split(".")
        under_country = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
        return host if ip_of(host) else ".".join(labels[-3 if under_country else -2 :])

    return owner(one) == owner(other)


def site_of(url: str) -> str:
    """An address's origin, for use in messages. It leaves out the credentials, path and query."""
    address = _parse(url)
    if address is None:
        return "a page with no address"
    return f"a page at {address.protocol}" if address.origin == "null" else address.origin


@dataclass(frozen=True)
class _Site:
    """A pattern for web addresses. `below` includes subdomains, and a port of None matches any."""

    schemes: tuple[str, ...]
    host: str | None  # None for any
    below: bool
    port: int | None

    def covers(self, address: URL) -> bool:
        if _WEB.get(address.protocol) not in self.schemes or self.port not in (None, _port(address)):
            return False
        host = _host(address)
        return self.host in (None, host) or (self.below and host.endswith(f".{self.host}"))

    def bypass_rules(self) -> Iterator[str]:
        hosts = [self.host or "*", *([f"*.{self.host}"] if self.below else [])]
        if self.host and not ip_of(self.host):
            hosts += [f"{host}." for host in hosts]
        port = "" if self.port is None else f":{self.port}"
        for scheme, host in product(self.schemes, hosts):
            yield f"{scheme}://{host}{port}"
            yield f"{_SOCKETS[scheme]}://{host}{port}"


@dataclass(frozen=True)
class _Prefix:
    """A pattern for another scheme, such as `file:`. Unless `open_ended`, it matches whole path segments only."""

    start: str
    open_ended: bool

    def covers(self, address: URL) -> bool:
        href = address.href
        # An encoded separator would hide a `..` from the parser.
        if not href.startswith(self.start) or (href.startswith("file:") and re.search("(?i)%2f|%5c", href)):
            return False
        return self.open_ended or href[len(self.start) :][:1] in ("", "/", "?", "#")


def _rule(pattern: str) -> _Site | _Prefix:
    if not isinstance(pattern, str):
        raise UsageError(f"A domain pattern is text, such as 'example.com', not {type(pattern).__name__}.")
    rule = _prefix(pattern) if _OTHER_PATTERN.match(pattern) else _site(pattern)
    if rule is None:
        raise UsageError(
            f"{pattern!r} is not a domain pattern. Write one host, with no path and no other wildcard: "
            "'example.com', '*.example.com' (with the hosts below it), 'http*://example.com:8080' (with "
            "http, on one port), or '*' for anywhere."
        )
    return rule


def _site(pattern: str) -> _Site | None:
    match = _SITE_PATTERN.fullmatch(pattern.strip())
    if not match:
        return None
    host, port = match["host"], int(match["port"]) if match["port"] else None
    if host:
        address = _parse(f"https://{host}")
        host = _host(address) if address else ""
        # The standard lets a host hold `,` and `;`, which would start another rule in a bypass list.
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*|\[.+\]", host) or (match["below"] and ip_of(host)):
            return None
    scheme = match["scheme"] or ("http*" if host and _is_loopback(host) else "https")
    schemes = _SCHEMES.get(scheme.lower())
    if schemes is None or (port or 0) > 65535:
        return None
    return _Site(schemes, host, bool(match["below"]), port)


def _prefix(pattern: str) -> _Prefix | None:
    start = pattern.removesuffix("*")
    scheme, _, rest = start.partition(":")
    if rest in ("", "//"):
        return _Prefix(f"{scheme.lower()}:", open_ended=True)
    address = _parse(start)
    if address is None or "*" in start:
        return None
    return _Prefix(address.href, open_ended=start != pattern or address.href.endswith("/"))


def _parse(url: str) -> URL | None:
    try:
        # The standard applies IDNA's mapping to names alone. Chromium applies it to an IPv6 address too, and so
        # drops a soft hyphen there.
        if "[" in url and (parts := _BRACKETED_HOST.fullmatch(re.sub(r"[\t\n\r]", "", url.strip(_BLANKS)))):
            url = parts[1] + _mapped(parts[2]) + parts[3]
        return URL(url)
    except ValueError:
        return None


def _mapped(host: str) -> str:
    mapped = idna.encode(unquote(host)).decode()
    return mapped if re.fullmatch(r"\[[\da-f:.]+\]", mapped) else host


def complete_address(url: str) -> URL | None:
    """Parse an address that may lack its scheme. Returns None if it is not valid."""
    url = re.sub(r"[\t\n\r]", "", url.strip(_BLANKS))  # as the parser will, before we look for a scheme
    if _HAS_SCHEME.match(url):
        return _parse(url)
    url = url.removeprefix("//")
    address = None if url.startswith(("/", "\\", ".")) else _parse(f"https://{url}")
    return _parse(f"http://{url}") if address and _is_loopback(_host(address)) else address


def _host(address: URL) -> str:
    return address.hostname.removesuffix(".")


def _port(address: URL) -> int:
    return int(address.port or _PORTS[_WEB[address.protocol]])


def ip_of(host: str) -> IPv4Address | IPv6Address | None:
    """The IP address that a parsed host is, or None for a name. An IPv4-mapped address gives its IPv4 form."""
    try:
        ip = ip_address(host.strip("[]"))
    except ValueError:
        return None
    return (ip.ipv4_mapped or ip) if isinstance(ip, IPv6Address) else ip


def _is_loopback(host: str) -> bool:
    ip = ip_of(host)
    return ip.is_loopback if ip else host.rpartition(".")[2] == "localhost"
