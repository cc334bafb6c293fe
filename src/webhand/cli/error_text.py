"""An error's message for the command line, which names flags where the library names Python options."""

from webhand.errors import (
    HttpAuthenticationError,
    MissingFlowInputError,
    SandboxError,
    UnboundSecretError,
    WebhandError,
)

_FLAGS = {
    "allowed_domains": "--allow",
    "cdp_url": "--cdp-url",
    "max_steps": "--max-steps",
    "insecure_hosts": "--insecure-hosts",
    "debug_port": "--debug-port",
}


def error_text(error: Exception) -> str:
    """The message, with a flag for each of `error.options` that has one, and advice that can be followed here."""
    if not isinstance(error, WebhandError):
        return str(error)
    problem = error.problem
    for option in error.options:
        problem = problem.replace(option, _FLAGS.get(option, option))
    return f"{problem} {_advice(error)}".rstrip()


def _advice(error: WebhandError) -> str:
    match error:
        case UnboundSecretError():
            return "Name its site with --allow SITE, or give it domains in the file of --agent."
        case MissingFlowInputError(kind="variable"):
            return "Give it with --var."
        case MissingFlowInputError(kind="secret"):
            return "Give it with --secret."
        case MissingFlowInputError(kind="tool"):
            return "Give its file with --tools."
        case SandboxError():
            return (
                'To run without that protection, write args = ["--no-sandbox"] under [browser] in the file of --agent.'
            )
        case HttpAuthenticationError():
            return "put user:password in an environment variable, and pass --http-credentials env:VARIABLE."
    return error.advice
