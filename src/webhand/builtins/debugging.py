"""Tools for debugging a site, which the `inspect` option offers."""

from typing import Annotated, NotRequired, TypeAlias

from pydantic import Field
from typing_extensions import TypedDict

from webhand.browser.actions.outcome import Outcome
from webhand.browser.browser import Browser
from webhand.browser.inspector.console_log import ConsoleMessage, Level
from webhand.browser.inspector.wording import (
    RequestDetails,
    RequestSummary,
    word_console,
    word_request,
    word_requests,
)
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.errors import ArgumentError
from webhand.tools.result import ToolResult
from webhand.tools.traits import Requirement, Traits

_INSPECTING = Traits(requires=Requirement("inspect", "--inspect"), yields_name=True)


class ConsoleInput(TypedDict):
    level: NotRequired[Level | None]


ConsoleOutput: TypeAlias = list[ConsoleMessage]


@builtin(_INSPECTING, read_only=True)
async def console(browser: Browser, level: Level | None = None) -> ToolResult:
    """Show console messages and uncaught exceptions, from all tabs, frames and workers.

    Args:
        level: Only this level and more severe ones.
    """
    async with browser.inspecting() as inspector:
        return _result(*word_console(inspector, level or "debug"))


class RequestsInput(TypedDict):
    filter: NotRequired[str | None]


RequestsOutput: TypeAlias = list[RequestSummary]


@builtin(_INSPECTING, read_only=True)
async def requests(browser: Browser, filter: str | None = None) -> ToolResult:
    """List network requests, each with its id, method, url and status.

    Args:
        filter: Words that a request's line must have, such as "failed" or "POST /api".
    """
    async with browser.inspecting() as inspector:
        return _result(*word_requests(inspector, filter or ""))


class RequestInput(TypedDict):
    id: int


RequestOutput: TypeAlias = RequestDetails


@builtin(_INSPECTING, read_only=True)
async def request(id: int, browser: Browser) -> ToolResult:
    """Show the headers and bodies of one request that `requests` listed."""
    network = browser.inspector.network
    if (logged := network.requests.get(id)) is None:
        raise ArgumentError(f"There is no request {id}. Use requests to list those that are kept.")
    body = await network.read_body(logged)
    async with browser.inspecting():
        return _result(*word_request(logged, body))


class ResizeInput(TypedDict):
    width: int
    height: int


ResizeOutput: TypeAlias = Outcome

_Side = Annotated[int, Field(ge=100, le=4096)]


@builtin(_INSPECTING)
async def resize(width: _Side, height: _Side, page: Page) -> Outcome:
    """Set this tab's viewport, in CSS pixels."""
    return await page.resize(width, height)


def _result(data: object, text: str) -> ToolResult:
    result = ToolResult()
    result.data, result.view_text = data, text
    return result
