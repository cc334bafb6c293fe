"""What a tool can know and do beyond its arguments."""

import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webhand.browser.events import BrowserEvent
from webhand.models.usage_meter import UsageMeter
from webhand.policy.private import PrivateAccess
from webhand.policy.secrets import Vault
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool


@dataclass(kw_only=True)
class Context:
    """Given to any tool that has a parameter of this type.

    Attributes:
        call_id: The model's id for this call.
        history: The run's steps so far; empty outside an agent.
        agent: The agent that is running, or None.
        deps: The user's own object, as given to `run` or to the toolbox.
        cancelled: Set on a time-out or a stop. An async tool is also cancelled; a sync one has only this.
        ask: `await context.ask(question)` gets a person's answer. The tool's clock stops meanwhile.
        reveal: `context.reveal(text)` fills in the secrets that are bound to the active tab's address.
        call: `await context.call(name, args)` runs another tool as a step of this one, under the same rules.
        tools: Those that `call` can reach.
        secrets: For `page.fill` and `page.type`, which check the very frame that gets the keys.
        model: The execution model, if there is one.
        files: What `upload` and `read_file` may use.
        produced_files: Gives the files that the run has downloaded, and those that its tools have attached.
        can_picture: False beside the user's `mask`, which cannot be applied to a picture.
        search_url: Where `search` goes.
        start_url: The run's `url`, if it has one.
        run_script: What the `script` tool does with its code.
        recent_events: In a script, what has happened in the browser since its last action began.
        private_access: The private addresses that an agent's model may open. None outside an agent, where all are open.
    """

    call_id: str
    history: Sequence[Any] = field(repr=False)
    agent: Any = field(repr=False)
    deps: Any = field(repr=False)
    cancelled: threading.Event = field(default_factory=threading.Event)
    ask: Callable[[str], Awaitable[str]] = field(repr=False)
    reveal: Callable[[str], str] = field(repr=False)
    call: Callable[[str, Mapping[str, Any] | str | None], Awaitable[ToolResult]] = field(repr=False)
    tools: Mapping[str, Tool] = field(repr=False)
    secrets: Vault = field(repr=False)
    model: UsageMeter | None = field(repr=False)
    files: Sequence[Path] = field(repr=False)
    produced_files: Callable[[], list[Path]] = field(default=list, repr=False)
    can_picture: bool = field(default=True, repr=False)
    search_url: str = field(repr=False)
    run_script: Callable[[str], Awaitable[ToolResult]] = field(repr=False)
    recent_events: Callable[[], list[BrowserEvent]] = field(repr=False)
    start_url: str | None = field(default=None, repr=False)
    private_access: PrivateAccess | None = field(default=None, repr=False)
