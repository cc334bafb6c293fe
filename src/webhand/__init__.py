"""Let a language model work a real browser, and give it new abilities with plain functions."""

from importlib import import_module

TYPE_CHECKING = False  # `typing` is not imported: a command on an open browser starts in milliseconds

if TYPE_CHECKING:
    from webhand.agent.agent import Agent
    from webhand.browser.actions.outcome import Outcome
    from webhand.browser.browser import Browser
    from webhand.browser.page import Page
    from webhand.errors import WebhandError
    from webhand.policy.secrets import Secret, Totp
    from webhand.records.steps import Reason, RunResult
    from webhand.toolbox.approval import Call, Deny, ask_on_console
    from webhand.toolbox.toolbox import Toolbox
    from webhand.tools.context import Context
    from webhand.tools.result import Image, ToolResult
    from webhand.tools.tool import Tool, tool
    from webhand.view.model import Element, View
    from webhand.view.tree.row import Row

__version__ = "0.1.0"

_HOMES = {
    "agent.agent": ["Agent"],
    "browser.browser": ["Browser"],
    "browser.actions.outcome": ["Outcome"],
    "browser.page": ["Page"],
    "errors": ["WebhandError"],
    "policy.secrets": ["Secret", "Totp"],
    "records.steps": ["Reason", "RunResult"],
    "toolbox.approval": ["Call", "Deny", "ask_on_console"],
    "toolbox.toolbox": ["Toolbox"],
    "tools.context": ["Context"],
    "tools.result": ["Image", "ToolResult"],
    "tools.tool": ["Tool", "tool"],
    "view.model": ["Element", "View"],
    "view.tree.row": ["Row"],
}

__all__ = [
    "Agent", "Browser", "Call", "Context", "Deny", "Element", "Image", "Outcome", "Page", "Reason",
    "Row", "RunResult", "Secret", "Tool", "ToolResult", "Toolbox", "Totp", "View", "WebhandError",
    "ask_on_console", "tool",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each name's module is imported at first use."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"webhand.{home}"), name)
        raise AttributeError(f"module 'webhand' has no attribute {name!r}")
