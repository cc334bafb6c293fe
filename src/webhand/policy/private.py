"""Private addresses: those of this machine and its network, and which of them an agent's model may open.

An address is judged by how it is written. No name is looked up.
"""

import re
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Address, IPv6Address, IPv6Network

from ada_url import URL

from webhand.errors import RefusedError
from webhand.policy.domains import Domains, complete_address, ip_of

_PRIVATE_SUFFIXES = (
    ".localhost",
    ".localdomain",
    ".local",
    ".internal",
    ".intranet",
    ".lan",
    ".home",
    ".corp",
    ".home.arpa",
)
# The last 32 bits of these are an IPv4 address: the IPv4-compatible form, and NAT64.
_IPV4_INSIDE = (IPv6Network("::/96"), IPv6Network("64:ff9b::/96"))

# Chinese and Japanese put no space around an address, so a label is limited to Latin, Greek and Cyrillic letters.
_LABEL = r"[a-z0-9_\u00c0-\u052f-]++"
_ADDRESS_IN_TEXT = re.compile(
    rf"""
    (?P<bare_ipv6> (?=:*+[0-9a-f]) (?=[0-9a-f:]{{0,38}}::|(?:[0-9a-f]{{1,4}}:){{7}}) [0-9a-f:]{{3,39}}+ (?![a-z0-9]) )
    | (?P<scheme> [a-z]++:// (?:[^\s/@]*+@)? )?
      (?P<host> \[[0-9a-f:.]++\] | @?{_LABEL} (?:\.{_LABEL})*+ )
      (?: :(?P<port>[0-9]++) )?
      (?P<path> /[a-z0-9_~%/.?#=&+:@-]*+ )?
    """,
    re.IGNORECASE | re.VERBOSE,
)

_Host = str | IPv4Address | IPv6Address


class PrivateAccess:
    """The private addresses that one run's model may open. At first there are none.

    A host is allowed on every port, except that each port of this machine is a different program: where one was
    written, only that port is allowed.
    """

    def __init__(self, earlier: "PrivateAccess | None" = None) -> None:
        """`earlier` is the access of the run that this one continues."""
        self._all: bool = earlier._all if earlier else False
        self._named: set[tuple[_Host, int | None]] = set(earlier._named) if earlier else set()

    def start_at(self, url: str) -> None:
        """A run that starts on a private address may open every private address."""
        self._all |= is_private(url)

    def allow_sites(self, urls: Iterable[str]) -> None:
        """Allow the site of each of these addresses."""
        for address in filter(None, map(_web_address, urls)):
            self._allow(address, _port(address))

    def allow_named_in(self, text: str) -> None:
        """Allow each host that a person's text, such as the task, names."""
        for address, port in _addresses_in(text):
            self._allow(address, port)

    def check(self, url: str, allowed: Domains | None) -> None:
        """Raise `RefusedError` for a private address that nothing has named."""
        address = _web_address(url)
        if address is None or self._all or not is_private(url) or (allowed and allowed.names(address.href)):
            return
        host = _host(address)
        if not self._named & {(host, None), (host, _port(address))}:
            raise RefusedError(
                f"{address.origin[:200]} is a private address, on this machine or its network. "
                "It is refused unless allowed_domains, the task or the instructions name it.",
                options=["allowed_domains"],
            )

    def _allow(self, address: URL, port: int | None) -> None:
        host = _host(address)
        self._named.add((host, port if _is_this_machine(host) else None))


def is_private(url: str) -> bool:
    """Whether this is a web address that the public internet does not serve."""
    address = _web_address(url)
    if address is None:
        return False
    host = _host(address)
    if isinstance(host, str):
        return "." not in host or f".{host}".endswith(_PRIVATE_SUFFIXES)
    if isinstance(host, IPv6Address):
        if host.is_site_local:
            return True
        inside = any(host in network for network in _IPV4_INSIDE)
        host = IPv4Address(host.packed[-4:]) if inside else host.sixtofour or host
    return host.is_multicast or not host.is_global


def _addresses_in(text: str) -> Iterator[tuple[URL, int | None]]:
    """Each address in prose, with its port if one is written.

    The URL standard reads "0" as 0.0.0.0 and "printer" as a host. So a number counts only in four parts or after a
    scheme, and a single word only as `http://wiki`, `wiki:8080` or `wiki/`. A mail address names no host.
    """
    for match in _ADDRESS_IN_TEXT.finditer(text):
        written = f"[{match['bare_ipv6']}]" if match["bare_ipv6"] else match["host"].lower()
        address = _web_address(f"http://{written}:{match['port'] or ''}")
        if address is None or written.startswith("@"):
            continue
        if ip_of(address.hostname):
            is_address = written.startswith("[") or written == address.hostname
        else:
            is_address = "." in written or written == "localhost" or bool(match["port"] or match["path"])
        if is_address or match["scheme"]:
            yield address, _port(address) if match["port"] else None


def _web_address(url: str) -> URL | None:
    address = complete_address(url)
    return address if address and address.protocol in ("http:", "https:") else None


def _host(address: URL) -> _Host:
    return ip_of(address.hostname) or address.hostname.rstrip(".")


def _port(address: URL) -> int:
    return int(address.port or (443 if address.protocol == "https:" else 80))


def _is_this_machine(host: _Host) -> bool:
    return host.rpartition(".")[2] == "localhost" if isinstance(host, str) else host.is_loopback or host.is_unspecified
