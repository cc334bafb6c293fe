"""What one reader has been shown of each tab, and so how much of the next view it needs."""

from dataclasses import dataclass, field, replace

from webhand.view.diff import difference
from webhand.view.long_tables import Shortening, shorten_tables
from webhand.view.model import View
from webhand.view.repeats import fold_repeats

_PAGES_KEPT = 4  # how many of the last pages a menu is looked for in


@dataclass(frozen=True)
class ShownViews:
    """A reader's knowledge at one moment. It is never changed, so an earlier one can be gone back to.

    Attributes:
        by_tab: The last view of each tab, on which the next difference builds.
        tab: The tab that was shown last.
        pages: The last few pages that were shown whole, the latest first.
    """

    by_tab: dict[int, View] = field(default_factory=dict)
    tab: int | None = None
    pages: tuple[View, ...] = ()

    def show(
        self, view: View, since: View | None, *, fold: bool, tables: Shortening | None = None
    ) -> tuple[str, "ShownViews"]:
        """The text for a view, and what the reader knows once it has read that.

        Args:
            since: Give only the difference from this view, if that is shorter.
            fold: In a whole view, fold the menus that the reader has seen on other pages.
            tables: In a whole view, shorten long tables in this way.
        """
        if since and view.tab != self.tab and view.tabs > 1:
            since = replace(since, title="\0")  # so that the difference names its tab
        text, pages = difference(since, view), self.pages
        if text == view.text and not view.modal:
            others = [page for page in pages if page.url != view.url]
            shown = fold_repeats(view, others) if fold else view
            text = (shorten_tables(shown, tables) if tables else shown).text
            pages = (view, *others)[:_PAGES_KEPT]
        return text, ShownViews(self.by_tab | {view.tab: view}, view.tab, pages)

    def only_tabs(self, ids: set[int]) -> "ShownViews":
        return replace(self, by_tab={id: view for id, view in self.by_tab.items() if id in ids})
