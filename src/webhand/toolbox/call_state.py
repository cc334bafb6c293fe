"""One call on its way through the toolbox."""

import itertools
from dataclasses import dataclass, field
from typing import Any

from webhand.browser.page import Page
from webhand.policy.secrets import Vault
from webhand.toolbox.approval import Deny
from webhand.toolbox.timeout import PausableTimeout
from webhand.tools.tool import Tool


@dataclass
class CallState:
    """What is known of a call so far.

    Attributes:
        tab: The tab that the caller named, if any.
        vault: Knows which placeholders in its arguments the model wrote, and which a variable only spells.
        outer: The call that this one is a step of.
        warning: A reason, from outside the toolbox, why a person must approve it.
        stale: It, or a step of it, met a stale ref, so its reader needs the whole view again.
        halt: A refusal that ends the run.
        in_script: It is a call that a script made.
        events_from: In a script, how many events the browser had logged when the script's last action began.
    """

    id: str
    tab: int | None
    vault: Vault
    outer: "CallState | None" = None
    warning: str | None = None
    tool: Tool | None = None
    args: dict[str, Any] = field(default_factory=dict)
    page: Page | None = None
    approved: bool = False
    stale: bool = False
    halt: Deny | None = None
    in_script: bool = False
    events_from: int | None = None

    def __post_init__(self) -> None:
        self.clock: PausableTimeout = PausableTimeout(self.outer.clock if self.outer else None)
        self._steps = itertools.count(1)

    def step(self) -> "CallState":
        """The state for the next step of this call."""
        return CallState(f"{self.id}.{next(self._steps)}", self.tab, self.vault, self)

    def report_outwards(self) -> None:
        """Pass `stale` and `halt` on to the call that this one is a step of."""
        if self.outer:
            self.outer.stale |= self.stale
            self.outer.halt = self.outer.halt if self.halt is None else self.halt
