"""The options that the commands share."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cyclopts import Group, Parameter

from webhand.agent.definition import Definition, SecretSource, read_definition
from webhand.cli.browser_options import BrowserFlags, given_options, parse_source
from webhand.errors import UsageError
from webhand.toolbox.approval import ask_on_console
from webhand.toolbox.options import Mode


@Parameter(name="*", group=Group("Agent", sort_key=1), show_default=False)
@dataclass(kw_only=True)
class SharedOptions(BrowserFlags):
    """Options that add to, or take the place of, those in `--agent`.

    Args:
        agent: An agent's definition, as a TOML file.
        tools: A Python file whose @tool functions are added.
        mcp: An mcpServers JSON file whose servers' tools are added.
        model: Such as anthropic:claude-sonnet-5-6, or local for the embedded one. By default WEBHAND_MODEL, or the
            provider whose key is set.
        mode: What the model sees: text, text and screenshots, or the provider's computer-use tool.
        var: NAME=VALUE, for %NAME% in the task and in arguments.
        secret: NAME, read from the environment variable of that name; or NAME=env:VARIABLE, or NAME=file:PATH.
        totp: As --secret, for the seed of two-factor codes.
        approval: A tool that you are asked about before each call.
        exclude: A built-in tool to leave out.
        files: A file or folder that upload may use.
        allow_javascript: Offer the evaluate tool.
        inspect: Offer console, requests, request and resize, for debugging a site.
    """

    agent: Path | None = None
    tools: list[str] = field(default_factory=list)
    mcp: list[str] = field(default_factory=list)
    model: str | None = None
    mode: Mode | None = None
    var: list[str] = field(default_factory=list)
    secret: list[str] = field(default_factory=list)
    totp: list[str] = field(default_factory=list)
    approval: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    allow_javascript: bool = False
    inspect: bool = False

    def definition(self, **more: Any) -> Definition:
        """The agent's definition: that of `--agent`, with these options and `more` applied on top."""
        base = read_definition(self.agent) if self.agent else Definition()
        secrets = dict(_secret(text, totp) for totp in (False, True) for text in (self.totp if totp else self.secret))
        lists = ("tools", "mcp", "approval", "exclude", "files")
        own = {"model": self.model, "mode": self.mode, "allow_javascript": self.allow_javascript, **more}
        own["inspect"] = self.inspect
        return Definition.model_validate(
            {
                **dict(base),
                **given_options(own),
                **{name: getattr(base, name) + getattr(self, name) for name in lists},
                "variables": base.variables | dict(map(_variable, self.var)),
                "secrets": base.secrets | secrets,
                "browser": self.browser_definition(base.browser),
            }
        )


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"--var takes NAME=VALUE, not {text!r}.")
    return name.strip(), value


def _secret(text: str, totp: bool) -> tuple[str, SecretSource]:
    name, equals, place = text.partition("=")
    if not equals:
        return name, SecretSource(env=name if name in os.environ else name.upper(), totp=totp)
    if not (source := parse_source(place)):  # the error does not repeat the text, which may be the secret
        raise UsageError(
            f"A secret's value is never an argument, which other users can see. Put it in the environment variable "
            f"{name.upper()} and write --secret {name}; or write {name}=env:VARIABLE or {name}=file:PATH."
        )
    return name, SecretSource.model_validate({**source, "totp": totp})


def console_callbacks() -> dict[str, Any]:
    """The `approve` and `ask_user` callbacks. Both read standard input; `ask_user` is offered only at a terminal."""
    return {"approve": ask_on_console, "ask_user": ask_on_console if sys.stdin and sys.stdin.isatty() else None}


@asynccontextmanager
async def served_tools(definition: Definition) -> AsyncIterator[list[Any]]:
    """The tools of the definition's MCP servers, which run for the length of the block."""
    async with AsyncExitStack() as stack:
        tools: list[Any] = []
        for file in definition.mcp:
            from webhand.mcp import mcp_tools

            tools += await stack.enter_async_context(mcp_tools(config=file))
        yield tools
