"""Whether a call may run: its tool's domains, and a person's approval."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from webhand.browser.browser import Browser
from webhand.browser.page import Page
from webhand.errors import ActionError, RefusedError
from webhand.policy.domains import site_of
from webhand.threads import awaited, call_back
from webhand.toolbox.approval import Call, Deny
from webhand.toolbox.call_state import CallState
from webhand.toolbox.options import ToolboxOptions
from webhand.tools.tool import Tool


class Guards:
    """Applies the `approval` and `approve` options, and each tool's own `domains` and `approval`."""

    def __init__(self, options: ToolboxOptions, browser: Browser, mask: Callable[[str], str]) -> None:
        self._rule, self._approve = options.get("approval") or (), options.get("approve")
        self._browser, self._mask = browser, mask

    async def admit(self, tool: Tool, state: CallState, *, watched: bool) -> Call:
        """The call, if it may run; otherwise this raises `RefusedError`.

        Args:
            watched: Someone will see the call even if it needs no approval, so its element must be looked up.
        """
        _check_domains(tool, state.page)
        parent = state.outer.id if state.outer else None
        call = Call(tool.name, state.args, id=state.id, parent=parent, warning=state.warning, mask=self._mask)
        if watched or call.warning or tool.approval or callable(self._rule) or self._is_listed(tool):
            call = await self._with_location(call, tool, state.page)
            if await self._needs_approval(call, tool):
                await self._get_approval(call, tool, state)
        return call

    def _is_listed(self, tool: Tool) -> bool:
        return not callable(self._rule) and any(name in self._rule for name in _rule_names(tool))

    async def _needs_approval(self, call: Call, tool: Tool) -> bool:
        if call.warning or tool.approval is True or self._is_listed(tool):
            return True
        if callable(tool.approval) and await awaited(tool.approval(call)):
            return True
        if callable(self._rule):
            for name in _rule_names(tool):
                if await awaited(self._rule(replace(call, name=name))):
                    return True
        return False

    async def _get_approval(self, call: Call, tool: Tool, state: CallState) -> None:
        if self._approve is None:
            raise RefusedError(f"{tool.name} needs approval, and there is nobody to ask (no approve callback).")
        page = state.page
        place = page and page.page_identity
        with state.clock.paused():
            verdict = await call_back(self._approve, call)
        if verdict is not True:
            denial = verdict if isinstance(verdict, Deny) else Deny()
            state.halt = denial if denial.stop else None
            raise RefusedError(f"The user denied {tool.name}, so it was not run. {denial.reason}".strip())
        # A person takes their time, and what they approved must still be what would happen.
        _check_domains(tool, page)
        if page and Page in tool.injected.values():
            moved = page.page_identity != place
            if moved or str((await self._with_location(call, tool, page)).element) != str(call.element):
                raise RefusedError(f"The page changed while {tool.name} waited for approval, so it was not run.")
        state.approved = True

    async def _with_location(self, call: Call, tool: Tool, page: Page | None) -> Call:
        """Add where the call would act. A target that names no element fails here, before anyone is asked."""
        if page is None:
            return call
        target, element = tool.traits.target_in(call.args), None
        acts = tool.traits.builtin and not tool.read_only
        aimed = acts and Page in tool.injected.values() and isinstance(target, str | None)
        if aimed and (target or tool.traits.acts_on_focus):
            element = await page.element(target or None)
        elif isinstance(target, str) and self._browser.page_of(target):
            with suppress(ActionError):
                element = await page.element(target)
        return replace(call, url=self._mask(page.url), element=element)


def _rule_names(tool: Tool) -> tuple[str, ...]:
    """A rule for `click` holds also for a button that is pressed and released in two steps."""
    return tool.name, *tool.traits.stands_for


def _check_domains(tool: Tool, page: Page | None) -> None:
    if tool.domains and not (page and tool.domains.allows(page.url)):
        here = f"this is {site_of(page.url)}" if page else "no tab is open"
        raise RefusedError(f"{tool.name} works only on {tool.domains}, and {here}.")
