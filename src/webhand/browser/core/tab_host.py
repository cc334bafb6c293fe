"""The interface through which a tab reaches its browser context."""

from typing import Protocol

from webhand.browser.core.frame import Frame
from webhand.browser.core.refs import RefRegistry
from webhand.browser.core.waiter import StateWaiter
from webhand.browser.events import EventLog
from webhand.browser.inspector.inspector import Inspector
from webhand.browser.options import Settings
from webhand.cdp.connection import Session


class TabHost(Protocol):
    """What a tab needs of its context. `BrowserContext` implements it, and describes the members."""

    settings: Settings
    events: EventLog
    inspector: Inspector
    waiter: StateWaiter
    refs: RefRegistry
    root: Session
    version: str

    def expect(self, what: str) -> None: ...

    def visited(self, origin: str) -> None: ...

    def block(self, site: str) -> None: ...

    def certificate_error(self, url: str) -> str | None: ...

    def save_printed(self, html: str, title: str, url: str) -> None: ...

    def save_shown_pdf(self, frame: Frame, method: str) -> None: ...

    def adopt_worker(self, session: Session) -> None: ...
