"""Accepting a bad certificate from `insecure_hosts`, and from no other host."""

from webhand.cdp.connection import Json, Session
from webhand.policy.domains import Domains, site_of

_REMEMBERED_SITES = 200


class CertificateErrors:
    """Answers each certificate error in the browser, whichever tab, frame or redirect met it.

    Chromium reports a request that was refused here as merely aborted, so the real error is kept for `error_of`.
    """

    def __init__(self) -> None:
        self._refused: dict[str, str] = {}

    async def accept_from(self, hosts: Domains, root: Session) -> None:
        """Start answering. `Security.setIgnoreCertificateErrors` is no use here, because it covers every host."""

        def answer(event: Json) -> None:
            url = event["requestURL"]
            accepted = hosts.allows(url)
            if not accepted:
                self._refused[site_of(url)] = f"net::{event['errorType']}"
                if len(self._refused) > _REMEMBERED_SITES:
                    del self._refused[next(iter(self._refused))]
            action = "continue" if accepted else "cancel"
            root.send("Security.handleCertificateError", {"eventId": event["eventId"], "action": action})

        root.on("Security.certificateError", answer)
        await root.send("Security.enable")
        await root.send("Security.setOverrideCertificateErrors", {"override": True})

    def error_of(self, url: str) -> str | None:
        """Chromium's code, such as "net::ERR_CERT_DATE_INVALID", if this site's certificate was refused."""
        return self._refused.get(site_of(url))
