"""Choosing the table or list that `rows` is to read."""

import re

from webhand.view.tree.node import TABLES, Node, side_by_side
from webhand.view.tree.runs import SAMPLE, RowRun, first_url, has_parts, run_of
from webhand.view.tree.tables import NO_RESULTS, TableData
from webhand.view.tree.text import words_of

_NAVIGATION = frozenset({"navigation", "banner", "contentinfo", "menu", "menubar", "tablist", "toolbar", "search"})
_MENU_CLASS = re.compile(r"nav|menu|side|pagina|pager|crumb|foot|header|\btabs\b|filter|facet|tool|\btoc\b", re.I)
_FAILED_SEARCH = re.compile(r"result|found|match", re.I)


def largest_run(runs: list[RowRun], nodes: list[Node], scope: Node) -> RowRun | None:
    """The main run among these, which lie in `scope`. `nodes` are those of the part of the page that is meant."""
    main = next((node for node in nodes if node.role == "main"), None)
    title = next((node for node in nodes if node.level == 1), None)
    says_empty = says_no_results([node for node in nodes if _is_content(node, main, title)])
    scores: dict[RowRun, float] = {}
    for run in runs:
        around = [node for node in run.container.ancestors() if scope.holds(node) and node is not scope]
        if run.is_layout or any(node.role in _NAVIGATION for node in around):
            continue
        if not run.items and not run.table.headings:
            continue
        is_aside = any(node.role == "complementary" for node in around) or bool(main and not main.holds(run.container))
        if not run.is_rich and (is_aside or _is_menu(run, around, title)):
            continue
        is_lone = len(run.items) == 1 and not run.table.headings
        if run.items and not run.table.headings and _is_form(run):
            continue
        if says_empty and run.items and not run.holds(says_empty):
            # What follows "No results" is a suggestion, such as the most popular products.
            is_suggestion = run.items[0].start > says_empty.start and _FAILED_SEARCH.search(words_of(says_empty))
            is_filter = any(node.is_field for node in run.items[0].walk()) and len(run.items) < 6
            if is_aside or is_lone or not run.is_rich or ((is_suggestion or is_filter) and not run.table.headings):
                continue
        scores[run] = run.size * (0.1 if is_aside else 1) * (0.5 if is_lone else 1)
    if any(not run.items for run in scores):  # an empty table is the answer, unless there is clearly a list too
        scores = {run: score for run, score in scores.items() if run.table.headings or (run.is_rich and run.items[4:])}
    return max(scores, key=lambda run: scores[run], default=None)


def _is_content(node: Node, main: Node | None, title: Node | None) -> bool:
    """False for what stands around the page's content, such as "Your basket is empty" in its top bar."""
    return main.holds(node) if main else not title or node.start >= title.start


def _is_form(run: RowRun) -> bool:
    """Whether a few like blocks are the lines of a form. Records that have fields all have the same ones."""
    if len(run.items) > SAMPLE or run.items[0].role in ("row", "listitem", "article"):
        return False
    fields = [tuple(node.role for node in item.walk() if node.is_field or node.role == "button") for item in run.items]
    with_fields = sum(any(node.is_field for node in item.walk()) for item in run.items)
    return 2 * with_fields >= len(fields) > 1 and 2 * max(map(fields.count, fields)) <= len(fields)


def says_no_results(nodes: list[Node]) -> Node | None:
    """The node that says "No results", or the like."""
    for node in nodes:
        for child in node.children:
            if isinstance(child, str) and len(child) < 200 and NO_RESULTS.match(child.strip()):
                around = {one.role for one in node.ancestors()}
                if not around & {*_NAVIGATION, "complementary", "link", "listitem", "row", "article"}:
                    return node
    return None


def _is_menu(run: RowRun, around: list[Node], title: Node | None) -> bool:
    """Whether a run of single texts is a menu, a bar of buttons or a form, though its markup does not say so."""
    items = run.items[:SAMPLE]
    inside = [list(item.walk()) for item in items]
    if all(any(node.is_field or node.role == "button" for node in nodes) for nodes in inside):
        return not all(item.role in ("listitem", "row") for item in items) or all(
            item.unwrapped().role == "button" for item in items
        )
    is_bar = len(items) > 1 and side_by_side(items[0], items[-1])
    if 2 * sum(any(node.role == "link" for node in nodes) for nodes in inside) < len(items):
        return is_bar or (len(run.items) < 3 and items[0].role not in ("listitem", "row") and not items[0].classes)
    names = " ".join(
        name for node in around if node.tag not in ("body", "html") for name in (*node.classes, node.html_id)
    )
    return is_bar or bool(_MENU_CLASS.search(names)) or bool(title and run.container.end <= title.start)


def run_for(target: Node, runs: list[RowRun], nodes: list[Node]) -> RowRun | None:
    """The run that is the target, follows it if it is a heading, is in it, or holds it."""
    if target.role in TABLES or target.role == "list":
        own = next((run for run in runs if target in run.parts), None)
        if own and (own.items or own.table.headings or target.role == "list"):
            return own
    holders = [run for run in runs if not run.is_layout and run.holds(target)]
    holders.sort(key=lambda run: (run.is_rich, len(run.items) != 1 or bool(run.table.headings), run.container.start))
    holder = holders[-1] if holders else None
    if (
        holder
        and len(holder.items) == 1
        and holder.container.role not in ("list", *TABLES)
        and target.role == "heading"
    ):
        holder = None  # a panel with a title
    if target.role == "heading":
        if holder and holder.is_rich and first_url(target):  # a card's title
            return holder
        section = nodes[target.end : _section_end(target, runs, nodes)]
        start, end = target.end, target.end + len(section)
        following = [run for run in runs if start <= run.parts[-1].start < end]
        scope = next(node for node in target.ancestors() if node.end >= end)
        if found := largest_run(following, section, scope):
            return found
        is_card = holder and len(holder.items) > 2 and not following and not says_no_results(section)
        return holder if is_card else RowRun(target, TableData())
    inside = [run for run in runs if target.holds(run.container)]
    content = nodes[target.start : target.end]
    found = largest_run(inside, content, target)
    is_item = holder and holder.is_rich and target in holder.items and len(holder.items) > 1
    if found and not (is_item and not found.table.headings and target.role in ("row", "listitem", "article", "")):
        return found
    if holder and (is_item or not inside) and not says_no_results(content) and not target.is_empty:
        return holder
    if target.is_empty or says_no_results(content) or target.role in TABLES:
        return RowRun(target, TableData())
    if usable := [run for run in inside if not run.is_layout]:
        return max(usable, key=lambda run: run.size)
    only = target.nodes[0] if len(target.nodes) == 1 else None
    return run_of(target, [only], []) if only and has_parts(only) else None


def _section_end(heading: Node, runs: list[RowRun], nodes: list[Node]) -> int:
    """Where the next heading of its rank is. The titles of the cards that follow it do not count."""
    cards = [run for run in runs if not run.is_layout and run.items and run.items[0].start >= heading.end]
    for node in nodes[heading.end :]:
        is_peer = node.role == "heading" and node.level <= heading.level
        if is_peer and not any(run.holds(node) and (len(run.items) > 1 or first_url(node)) for run in cards):
            return node.start
    return len(nodes)
