"""Saying in words why an address did not load."""

from webhand.policy.domains import site_of

_CERTIFICATE_FAULTS = {
    "ERR_CERT_AUTHORITY_INVALID": "is self-signed, or comes from an authority that is not trusted",
    "ERR_CERT_COMMON_NAME_INVALID": "was issued for another host",
    "ERR_CERT_DATE_INVALID": "has expired, or is not valid yet",
    "ERR_CERT_REVOKED": "has been revoked",
}
# In TLS 1.3 the server checks the client's certificate after the handshake, and some then close without saying why.
_CLOSED = ("ERR_SOCKET_NOT_CONNECTED", "ERR_CONNECTION_RESET", "ERR_CONNECTION_CLOSED", "ERR_EMPTY_RESPONSE")


def explain_load_error(error: str, url: str) -> str:
    """Chromium's code, followed by its meaning if it concerns a certificate. `url` is the address that failed."""
    code, site = error.removeprefix("net::"), site_of(url)
    if "CLIENT_AUTH" in code:
        return (
            f"{error}. {site} wants a client certificate, and the browser has none that it accepts. "
            "insecure_hosts does not help with that: attach to a browser that has the certificate, with cdp_url."
        )
    if code.startswith("ERR_CERT"):
        return (
            f"{error}. The certificate of {site} {_CERTIFICATE_FAULTS.get(code, 'is not valid')}. "
            "To accept it, the user can add that host to the browser's insecure_hosts."
        )
    if code in _CLOSED and url.startswith("https:"):
        return f"{error}. The server closed the connection without an answer. It may want a client certificate."
    return f"{error}."
