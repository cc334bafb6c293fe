"""Every exception that webhand raises on purpose.

WebhandError
├── UsageError          the program or the command line asked for something that cannot work
├── ModelError          the provider refused, or could not be reached
├── ArgumentError       a call's arguments do not fit its tool
├── RefusedError        a rule or a person forbade it
└── BrowserError        Chromium is missing, gone, or not answering
    ├── ProtocolError   Chromium rejected a DevTools command
    ├── NavigationError an address did not load
    ├── DialogOpenError a dialog blocks the tab until it is answered
    └── ActionError     the target is missing, covered, disabled or ambiguous
        ├── TargetNotFoundError  nothing matches a name or a selector
        └── StaleRefError        a ref's element has left the page
"""


class WebhandError(Exception):
    """The message says what was wrong and what to do next."""


class UsageError(WebhandError):
    pass


class ModelError(WebhandError):
    pass


class ArgumentError(WebhandError):
    pass


class RefusedError(WebhandError):
    pass


class BrowserError(WebhandError):
    pass


class ProtocolError(BrowserError):
    pass


class NavigationError(BrowserError):
    pass


class DialogOpenError(BrowserError):
    pass


class ActionError(BrowserError):
    pass


class TargetNotFoundError(ActionError):
    pass


class StaleRefError(ActionError):
    pass
