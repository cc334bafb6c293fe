"""`Page`: everything that a program can do with one tab."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal
from urllib.parse import urlsplit

from webhand.browser.actions import evaluate, fill, keyboard, mouse, navigate, querying, reading, resize, saving, upload
from webhand.browser.actions.evaluate import Response
from webhand.browser.actions.navigate import WaitUntil
from webhand.browser.actions.outcome import Outcome
from webhand.browser.context.context import BrowserContext
from webhand.browser.core.refs import Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.dispatch import Button
from webhand.browser.input.locate import Target, focus_of, locate
from webhand.browser.options import StrPath
from webhand.browser.snapshot.paginate import BUDGET
from webhand.browser.snapshot.tree import collect_tree
from webhand.cdp.connection import Session
from webhand.policy.secrets import Vault
from webhand.view.model import Box, Element, View
from webhand.view.tree.page_tree import PageTree
from webhand.view.tree.row import Row


class Page:
    """One tab of a `Browser`. Get one from `browser.new_page()`, `browser.page` or `browser.pages`.

    An action sends real input, waits for the work that it started, and returns an `Outcome`.

    A target is a ref (`e12`), an element of a view, a role and name (`link "Next"`), a CSS selector, an XPath or a
    point (`"320,240"`). If it is missing, ambiguous, hidden, covered or disabled, the action raises `ActionError`.
    While a browser dialog is open, actions other than `dialog` raise `DialogOpenError`.
    """

    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    def __repr__(self) -> str:
        return f"<Page {self.id}>"

    # The tab

    @property
    def id(self) -> int:
        """The tab's number, as the tab tools take it."""
        return self._tab.id

    @property
    def url(self) -> str:
        """The address of the page that the tab shows."""
        return self._tab.main.url

    @property
    def closed(self) -> bool:
        """Whether the tab has been closed, by the program or by the page."""
        return self._tab not in BrowserContext.of(self._tab).tabs

    @property
    def page_identity(self) -> tuple[int, int, str]:
        """A value that changes when the tab shows another page: a new document, or another route of the same one."""
        address = urlsplit(self.url)
        route = address.fragment if address.fragment.startswith(("/", "!")) else ""
        return self.id, self._tab.main.document.serial, address.path + route

    @property
    def responsive(self) -> bool:
        """False while a dialog, a crash, a stuck script or a navigation keeps the page from answering."""
        tab = self._tab
        return not (tab.dialog or tab.crashed or tab.main.navigation.hung or tab.main.suspended or tab.session.ended)

    @property
    def owns_clipboard(self) -> bool:
        """False if a paste could insert something that the user, or a fork of this browser, has copied."""
        return BrowserContext.of(self._tab).process.clipboard.owner is BrowserContext.of(self._tab)

    @property
    def cdp(self) -> Session:
        """The tab's DevTools session: `await page.cdp.send(method, params)`, `page.cdp.on(event, handler)`."""
        return self._tab.session

    async def title(self) -> str:
        """The page's title. It is available even while the page is not `responsive`."""
        return await reading.title(self._tab, responsive=self.responsive)

    async def close(self) -> None:
        """Close the tab."""
        await BrowserContext.of(self._tab).close_tab(self._tab)

    async def resize(self, width: int, height: int) -> Outcome:
        """Set the size of this tab's viewport, in CSS pixels."""
        return await resize.resize(self._tab, width, height)

    # Reading

    async def snapshot(
        self,
        target: Target | None = None,
        *,
        cursor: str | None = None,
        budget: int | None = BUDGET,
        urls: bool = False,
        frames: bool = True,
    ) -> View:
        """The page's text and controls, in reading order.

        Args:
            target: Show only this element.
            cursor: Continue where an earlier view stopped, or start at a ref.
            budget: The most characters to show, or None for all. Of a longer page, the viewport is shown first.
            urls: Write each link's address into the text. `view.urls` has them either way.
            frames: Include what is inside frames.
        """
        return await reading.snapshot(self._tab, target, cursor=cursor, budget=budget, urls=urls, frames=frames)

    async def read(
        self, target: Target | None = None, *, cursor: str | None = None, budget: int | None = BUDGET
    ) -> View:
        """The page from its top, as Markdown with its tables and links. The arguments are those of `snapshot`."""
        return await reading.read(self._tab, target, cursor=cursor, budget=budget)

    async def find(self, query: str) -> View:
        """The lines of the whole page that contain the query's words, each with a ref."""
        return await reading.find(self._tab, query)

    async def text(self, target: Target | None = None) -> str:
        """The visible text of the page or of an element, with a line to each block and ` | ` between table cells.

        What fields hold is not part of it. A field as the target gives its value.
        """
        return await querying.text(self._tab, target)

    async def rows(self, target: Target | None = None) -> list[Row]:
        """The rows of data in a table, a grid, or a run of like items such as cards. By default, the page's largest.

        A list that draws only the rows in view is scrolled through, and back.

        Args:
            target: The table or list, something in it or around it, or the heading before it.

        Raises:
            IncompleteRowsError: Only some of the rows could be read.
        """
        return await querying.rows(self._tab, target)

    async def query(
        self,
        selector: str | None = None,
        *,
        role: str | None = None,
        name: str | None = None,
        inside: Target | None = None,
    ) -> list[Element]:
        """Every element that matches all of the arguments given, each with its `.text`.

        Args:
            selector: A CSS selector or an XPath. Without one, only what is visible is searched.
            role: An ARIA role, such as `"button"` or `"heading"`. Without one or a selector, only controls match.
            name: The name as a view shows it. If none has it exactly, case, spacing and a trailing `*` or colon
                are ignored.
            inside: Search only in this element or row.
        """
        return await querying.query_elements(self._tab, selector, role=role, name=name, inside=inside)

    async def exists(self, target: Target) -> bool:
        """Whether the target names one or more visible elements at this moment. It never waits for one."""
        return await querying.exists(self._tab, target)

    async def tree(self) -> PageTree:
        """The tab's visible content as plain data, which answers `text`, `rows` and `query` after the page has gone."""
        return await collect_tree(self._tab)

    async def element(self, target: Target | None = None) -> Element:
        """The one element that a target names. Without a target, the element that has the focus."""
        return ((await focus_of(self._tab))[0] if target is None else await locate(self._tab, target)).element

    async def selectable_text(self) -> list[str]:
        """For each frame, all the text and attribute values that a selector can test, neither masked nor cut."""
        return await reading.selectable_text(self._tab)

    async def screenshot(self, target: Target | None = None, *, labels: bool = False, full_page: bool = False) -> bytes:
        """A PNG of the viewport, with one pixel for each CSS pixel.

        Args:
            target: Scroll to this element first.
            labels: Write each control's ref beside it. The labels are drawn on the picture, not in the page.
            full_page: Picture the whole page. Of one that is over 8,000 pixels high, that much from the viewport on.
        """
        return await reading.screenshot(self._tab, target, labels=labels, full_page=full_page)

    async def save_pdf(self, target: Target | None = None) -> Outcome:
        """Print the page to a file in the downloads folder, which is the outcome's attachment.

        Args:
            target: Save the PDF that this `<embed>`, `<object>` or `<iframe>` shows instead.
        """
        return await saving.save_pdf(self._tab, target)

    async def bounding_box(self, target: Target, *, scroll: Literal["visible", "enabled"] | None = None) -> Box | None:
        """An element's left, top, right and bottom in the viewport. None if it is off the screen or gone.

        Args:
            target: The element.
            scroll: If it is off the screen, first scroll to it as an action would: `"visible"` for any element that
                is not hidden, and `"enabled"` only for one that is not disabled either.
        """
        return await reading.bounding_box(self._tab, target, scroll)

    # Navigating

    async def goto(self, url: str, *, wait_until: WaitUntil | None = None, timeout: float = 30) -> Outcome:
        """Open an address, and wait for the page to be built. An HTTP error is a page too, with its `.status`.

        Args:
            url: Unlike the `goto` tool, this method opens `file:` and `data:` addresses.
            wait_until: A load event that the page must reach.
            timeout: Seconds for the server to answer, and for that event.

        Raises:
            NavigationError: The address did not load in time, or at all.
            RefusedError: It is outside `allowed_domains`.
        """
        return await navigate.goto(self._tab, url, wait_until=wait_until, timeout=timeout)

    async def reload(
        self, *, ignore_cache: bool = False, wait_until: WaitUntil | None = None, timeout: float = 30
    ) -> Outcome:
        """Load the page again, with `ignore_cache` bypassing the browser's cache. It waits as `goto` does."""
        return await navigate.reload(self._tab, ignore_cache=ignore_cache, wait_until=wait_until, timeout=timeout)

    async def back(self, *, wait_until: WaitUntil | None = None, timeout: float = 30) -> Outcome:
        """Go to the previous page in the tab's history, or raise `NavigationError`. It waits as `goto` does."""
        return await navigate.go_through_history(self._tab, -1, wait_until, timeout)

    async def forward(self, *, wait_until: WaitUntil | None = None, timeout: float = 30) -> Outcome:
        """Go to the next page in the tab's history, or raise `NavigationError`. It waits as `goto` does."""
        return await navigate.go_through_history(self._tab, 1, wait_until, timeout)

    async def dialog(self, accept: bool, text: str | None = None, *, secrets: Vault | None = None) -> Outcome:
        """Answer the open `confirm`, `prompt` or `beforeunload` dialog.

        Args:
            accept: True for OK, and False for Cancel.
            text: The answer to a prompt, in place of its default.
            secrets: Fills in `%name%` in the text, if the dialog comes from that secret's site.
        """
        return await navigate.dialog(self._tab, accept, text, secrets=secrets)

    async def wait(self, seconds: float | None = None, *, text: str | None = None) -> Outcome:
        """Let time pass, or wait until the page shows a text.

        Args:
            seconds: How long to wait: by default 1 s, or at most 10 s for a text.
            text: If the page does not show it in time, `ActionError` is raised.
        """
        return await navigate.wait(self._tab, seconds, text=text)

    # The mouse

    async def click(self, target: Target, *, button: Button = "left", count: int = 1, modifiers: str = "") -> Outcome:
        """Scroll to the target if need be, and click it.

        Args:
            target: What to click.
            button: `"left"`, `"right"` or `"middle"`.
            count: 2 for a double click.
            modifiers: Keys to hold meanwhile, such as `"Control+Shift"`.
        """
        return await mouse.click(self._tab, target, button=button, count=count, modifiers=modifiers)

    async def hover(self, target: Target) -> Outcome:
        """Move the pointer onto the target, and leave it there."""
        return await mouse.hover(self._tab, target)

    async def hold(self, target: Target, seconds: float = 1) -> Outcome:
        """Keep the left button down on the target for `seconds`, then release it."""
        return await mouse.hold(self._tab, target, seconds)

    async def drag(self, source: Target, destination: Target, *, via: Sequence[Point] = ()) -> Outcome:
        """Drag by mouse events, pointer events or HTML drag-and-drop, whichever the page uses.

        Args:
            source: What to pick up.
            destination: Where to drop it.
            via: Points to pass through on the way, as for drawing a line.
        """
        return await mouse.drag(self._tab, source, destination, via=via)

    async def scroll(self, target: Target | None = None, *, dx: float = 0, dy: float = 0) -> Outcome:
        """Turn the wheel over the target's nearest scrollable ancestor, or over the page.

        `dx` and `dy` are CSS pixels, positive to the right and down. With neither, it goes down most of a screen.
        """
        return await mouse.scroll(self._tab, target, dx=dx, dy=dy)

    # The keyboard and forms

    async def type(
        self,
        text: str,
        target: Target | None = None,
        *,
        delay: float = 0,
        mistakes: bool = False,
        secrets: Vault | None = None,
    ) -> Outcome:
        """Type key by key, after what the target holds. Without a target, type wherever the focus is.

        A code editor gets the text all at once, because it would add indentation and brackets to single keys.

        Args:
            text: A line break presses Enter, and a tab character presses Tab.
            target: Gets the focus first.
            delay: Seconds between keys.
            mistakes: Hit a wrong key now and then, and correct it.
            secrets: Fills in `%name%`, if the frame that gets the keys is on that secret's site.
        """
        return await keyboard.type_text(self._tab, text, target, delay=delay, mistakes=mistakes, secrets=secrets)

    async def press(self, keys: str, *, seconds: float = 0) -> Outcome:
        """Press a key (`Enter`), a chord (`Control+A`), or several in turn (`Tab Tab Enter`), each for `seconds`."""
        return await keyboard.press(self._tab, keys, seconds=seconds)

    async def fill(self, target: Target, value: str, *, secrets: Vault | None = None) -> Outcome:
        """Replace what a field holds. The outcome's `value` and `faithful` say what the field kept.

        Args:
            target: The field, or its label.
            value: The text. A checkbox takes `"true"` or `"false"`, and a list takes an option's text.
            secrets: Fills in `%name%`, if the field's frame is on that secret's site.
        """
        return await fill.fill(self._tab, target, value, secrets=secrets)

    async def fill_form(self, fields: Mapping[str, str] | Sequence[Mapping[str, str]]) -> Outcome:
        """Fill several fields in turn. It raises at the first error, or if a field before the last leaves the page.

        Args:
            fields: A mapping from targets to values, or a list of `{"target": ..., "value": ...}`.
        """
        pairs = fields.items() if isinstance(fields, Mapping) else [(f["target"], f["value"]) for f in fields]
        return await fill.fill_in_turn(list(pairs), self.fill)

    async def select(self, target: Target, option: str | Sequence[str]) -> Outcome:
        """Choose one or several options by their visible text. A list that the page draws is opened if need be."""
        return await fill.select(self._tab, target, option)

    async def upload(self, target: Target, files: StrPath | Sequence[StrPath]) -> Outcome:
        """Give files to a file input, hidden or not, to a drop zone, or to whatever opens the file chooser."""
        return await upload.upload(self._tab, target, files)

    # JavaScript and requests

    async def evaluate(self, script: str, *args: Any) -> Any:
        """Run JavaScript in the page's own world, and give the value of its last statement or of its `return`.

        If that value is a function, it is called with `args`. A promise is awaited. Values go both ways as JSON.
        A script that throws raises `ActionError`.
        """
        return await evaluate.evaluate(self._tab, script, *args)

    async def run_script(self, script: str) -> tuple[Any, Outcome]:
        """`evaluate` as an action: it waits for the work that the script started, and gives its value and outcome."""
        return await evaluate.run_script(self._tab, script)

    async def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        json: Any = None,
        data: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> Response:
        """Make a request as the page would: with its cookies, and under its CORS rules and `allowed_domains`.

        Args:
            url: It may be relative to the page's address.
            method: The HTTP method.
            json: A body to send as JSON.
            data: A body to send as it is.
            headers: Further request headers.
            timeout: Seconds for the whole response.

        Raises:
            NavigationError: No response came. An HTTP error is a response, with its `.status`.
        """
        return await evaluate.fetch(
            self._tab, url, method=method, json=json, data=data, headers=headers, timeout=timeout
        )
