"""Every exception that webhand raises on purpose.

WebhandError
├── UsageError          the program or the command line asked for something that cannot work
│   ├── UnboundSecretError
│   ├── MissingFlowInputError
│   └── UnsupportedVersionError
├── ModelError          the provider refused, or could not be reached
│   ├── SetupError
│   ├── TooLongError
│   └── UnconfirmedError
├── ArgumentError       a call's arguments do not fit its tool
├── RefusedError        a rule or a person forbade it
├── CheckError          the programmer's `check` raised an exception
└── BrowserError        Chromium is missing, gone, or not answering
    ├── SandboxError
    ├── ProtocolError   Chromium rejected a DevTools command
    ├── NavigationError an address did not load
    │   └── HttpAuthenticationError
    ├── DialogOpenError a dialog blocks the tab until it is answered
    └── ActionError     the target is missing, covered, disabled or ambiguous
        ├── TargetNotFoundError
        ├── IncompleteRowsError
        ├── LivePageNeededError
        └── StaleRefError
"""

# Every shell command loads this module, so it imports nothing.


class WebhandError(Exception):
    """The base of webhand's exceptions. `str(error)` says what was wrong and what to do next.

    Attributes:
        options: The Python options that the message names. The command line shows their flags instead.
        advice: For some classes, the fix in Python, which ends the message. The command line has its own.
    """

    advice = ""

    def __init__(self, *args: object, options: list[str] | None = None) -> None:
        super().__init__(*args)
        self.options = options or []

    @property
    def problem(self) -> str:
        """The message without `advice`."""
        return super().__str__()

    def with_problem(self, problem: str) -> "WebhandError":
        """A copy with other text and no traceback, for keeping an error whose own text may hold a secret."""
        twin = type(self).__new__(type(self), problem)
        vars(twin).update(vars(self))
        return twin

    def __str__(self) -> str:
        return f"{self.problem} {self.advice}" if self.advice else self.problem


class UsageError(WebhandError):
    """The program or the command line asked for something that cannot work."""


class UnboundSecretError(UsageError):
    """Nothing says which sites a secret may be sent to."""

    advice = "Write Secret(value, domains=['example.com']), set allowed_domains on the Browser, or give the run a url."


class MissingFlowInputError(UsageError):
    """A flow uses variables, secrets or tools that the run was not given.

    Attributes:
        kind: "variable", "secret" or "tool".
        names: Their names.
    """

    def __init__(self, kind: str, names: list[str]) -> None:
        super().__init__(kind, names)
        self.kind, self.names = kind, names

    @property
    def problem(self) -> str:
        return f"The flow needs the {self.kind}{'s' * (len(self.names) > 1)} {', '.join(self.names)}."


class UnsupportedVersionError(UsageError):
    """The installed version of a package lacks a private name that webhand relies on.

    Attributes:
        package: The name under which it is installed.
        purpose: What webhand needs that name for, as the end of "webhand cannot ...".
    """

    def __init__(self, package: str, purpose: str) -> None:
        super().__init__(package, purpose)
        self.package, self.purpose = package, purpose

    @property
    def problem(self) -> str:
        return (
            f"With this version of {self.package}, webhand cannot {self.purpose}. "
            f"Upgrade webhand, or install the version of {self.package} that its requirements/run.txt names."
        )


class ModelError(WebhandError):
    """The model's provider refused a request, or could not be reached."""


class SetupError(ModelError):
    """No request can succeed: the key or the model's name is wrong, or the model cannot be loaded."""


class TooLongError(ModelError):
    """The request does not fit the model's context window."""


class UnconfirmedError(ModelError):
    """OpenAI refused to continue after a computer call whose safety check was not acknowledged."""


class ArgumentError(WebhandError):
    """A call's arguments do not fit its tool."""


class RefusedError(WebhandError):
    """A rule, such as `allowed_domains`, or a person forbade the action."""


class CheckError(WebhandError):
    """The programmer's `check` raised an exception. It is not raised again, but becomes `RunResult.cause`."""


class BrowserError(WebhandError):
    """Chromium is missing, has gone, or is not answering."""


class SandboxError(BrowserError):
    """Chromium cannot start its sandbox on this machine."""

    advice = "To run without that protection, pass args=['--no-sandbox']."


class ProtocolError(BrowserError):
    """Chromium rejected a DevTools command."""


class NavigationError(BrowserError):
    """An address did not load."""


class HttpAuthenticationError(NavigationError):
    """A site answered 401, and there are no valid credentials for it."""

    advice = "set http_credentials."


class DialogOpenError(BrowserError):
    """A confirm, prompt or beforeunload dialog blocks the tab until it is answered."""


class ActionError(BrowserError):
    """An action's target is missing, covered, disabled or ambiguous."""


class TargetNotFoundError(ActionError):
    """Nothing on the page matches a name or a selector."""


class IncompleteRowsError(ActionError):
    """Only some of a list's rows could be read."""


class LivePageNeededError(ActionError):
    """A `PageTree` was given a selector or a point, which only the live page can answer."""


class StaleRefError(ActionError):
    """A ref names an element that has left the page, or that now shows something else."""
