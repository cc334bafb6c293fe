"""Reading a table: its headings, its rows of data, and the cell in each of their columns."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from webhand.view.tree.node import CELLS, TABLES, Node, side_by_side
from webhand.view.tree.text import lines_of, phrases_of, words_of

Cells = dict[int, Node]  # by column, from 0. A cell that spans several is in each.

NO_RESULTS = re.compile(
    r"\W*(sorry\W+)?(there (are|is|were) |you have |we found )?"
    r"((no|0|zero) (\w+ ){0,2}(results?|items?|records?|data|rows|entries|match\w*|found|yet|available|to \w+)\b"
    r"|no \w+s\W*$|nothing (\w+ ){0,2}(found|here|yet|match\w*|show|display)\b|(\w+ ){0,3}(is )empty\W*$|empty\W*$)",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"((grand|sub|order)[ -]?)?(totals?|sum)\s*(\(.*\))?:?", re.IGNORECASE)
_SORT_MARKS = re.compile("[▲▼△▽▴▾▵▿↑↓↕⇅⇵⇧⇩⬆⬇⬍⏶⏷⌃⌄˄˅🔼🔽⋮\ufe0e\ufe0f]")
_HEADER_CLASS = re.compile(r"head|\bth\b|\bhdr\b", re.IGNORECASE)
_FOOTER_CLASS = re.compile(r"foot|\btotals?\b", re.IGNORECASE)


@dataclass
class TableData:
    """`headings` has each column's, from the top down. It is empty if the table has none."""

    headings: list[list[str]] = field(default_factory=list)
    rows: list[tuple[Node, Cells]] = field(default_factory=list)
    header_rows: list[Node] = field(default_factory=list)

    @property
    def width(self) -> int:
        return max([len(self.headings), *(max(cells) + 1 for _, cells in self.rows if cells)])


def read_table(table: Node) -> TableData:
    """A `table` element, or an ARIA table or grid."""
    rows = _parts(table, {"row"})
    if all(row.row_index for row in rows):
        rows.sort(key=lambda row: row.row_index)
    placed = [(row, cells) for row, cells in zip(rows, _place(rows), strict=True) if cells]
    count = 0
    while count < len(placed) and _is_header(*placed[count]):
        count += 1
    if not count and len(placed) > 1 and _looks_like_header(placed[0][0], placed[1:]):
        count = 1
    if 0 < count < len(placed) and _is_filter_row([row for row, _ in placed[count - 1 : count + 2]]):
        count += 1
    header, body = placed[:count], placed[count:]
    # A row of one cell across the table is a title, and heads no column.
    wide = any(len(set(cells.values())) > 1 for _, cells in placed)
    titles = {row for row, cells in header if wide and 0 in cells and len(set(cells.values())) == 1}
    named = [cells for row, cells in header if row not in titles and not _only_filters(row)]
    headings = _headings(named or [cells for _, cells in header if len(cells) == 1])
    body = [(row, cells) for row, cells in body if not _is_header(row, cells) and not _is_in(row, "tfoot")]
    data = _data_rows(body, headings)
    # A last heading may span far more columns than there are.
    width = max((max(cells) + 1 for _, cells in data), default=1)
    while len(headings) > width and headings[-1] in ([], headings[-2]):
        headings.pop()
    return TableData(headings, data, [row for row, _ in header])


def _is_filter_row(rows: list[Node]) -> bool:
    """Whether the row after the headings holds filters. `rows` are the last headings, that row, and the next if any."""
    above, row, *below = rows
    if not _only_filters(row):
        return False
    is_with_headings = row.parent is above.parent and row.tag != "tr"
    if not below:
        return is_with_headings
    return (is_with_headings and below[0].parent is not row.parent) or not any(one.is_field for one in below[0].walk())


def _only_filters(row: Node) -> bool:
    """Whether a row among the headings has nothing but fields and their buttons."""
    has_field = any(node.is_field for node in row.walk())
    return has_field and not phrases_of(row, lambda node: node.is_field or node.role in ("button", "image"))


def read_items(items: list[Node]) -> TableData:
    """Like items, which make a table if their parts line up under a row of headings."""
    for header, body in ((_before(items[0]), items), (items[0], items[1:])):
        columns = _columns_of(header) if header else []
        if not (header and columns and body):
            continue
        placed = [(item, _align(item, columns)) for item in body]
        if 2 * sum(len(cells) > 1 for _, cells in placed) < len(placed):
            continue
        if _looks_like_header(header, placed) or (header is not items[0] and _is_only_captions(header, columns)):
            headings = _headings([dict(enumerate(columns))])
            return TableData(headings, _data_rows(placed, headings), [header])
    rows = [(item, dict(enumerate(_parts(item, CELLS) if item.role == "row" and item.tag else []))) for item in items]
    rows = [(item, cells or dict(enumerate(_grid_cells(item)))) for item, cells in rows]
    return TableData([], _data_rows(rows, []))


def _grid_cells(item: Node) -> list[Node]:
    return [node for node in item.nodes if node.layout == "cell"]


def _parts(outer: Node, roles: set[str] | frozenset[str]) -> list[Node]:
    """The outermost nodes with these roles, but none from a table inside."""
    found = []
    for child in outer.nodes:
        if child.role in roles:
            found.append(child)
        elif child.role not in TABLES:
            found += _parts(child, roles)
    return found


def _place(rows: list[Node]) -> list[Cells]:
    placed: list[Cells] = [{} for _ in rows]
    for at, row in enumerate(rows):
        column = 0
        for cell in _parts(row, CELLS) or row.nodes:
            while column in placed[at]:
                column += 1
            column = cell.column_index - 1 if cell.column_index else column
            for below in range(at, min(at + cell.row_span, len(rows))):
                if below == at or rows[below].parent is row.parent:
                    for spanned in range(column, column + cell.column_span):
                        placed[below][spanned] = cell
            column += cell.column_span
    return placed


def _is_in(row: Node, tag: str) -> bool:
    return row.parent is not None and row.parent.tag == tag


def _is_header(row: Node, cells: Cells) -> bool:
    if _is_in(row, "thead"):
        return True
    distinct = list(dict.fromkeys(cells.values()))
    plain = [cell for cell in distinct if cell.role != "columnheader"]
    if any(words_of(cell) or any(node.is_field for node in cell.walk()) for cell in plain):
        return False
    # One `th` is a row's own heading if a checkbox stands before it, or a blank value after it.
    is_corner = plain == distinct[:1] and plain[0].is_empty
    return not plain or len(distinct) - len(plain) > 1 or (is_corner and len(distinct) > 1)


def _looks_like_header(row: Node, body: list[tuple[Node, Cells]]) -> bool:
    """Whether a first row that is not marked up as headings stands out as them."""
    phrases = phrases_of(row)
    if len(phrases) < 2 or any(node.is_field for _, node in phrases):
        return False
    if any(node.role == "columnheader" for node in row.nodes):
        return all(node.role == "columnheader" or not words_of(node) for node in row.nodes)

    def is_marked(one: Node) -> bool:
        return bool(_HEADER_CLASS.search(" ".join(one.classes))) or all(
            any(_HEADER_CLASS.search(name) for name in cell.classes) for cell in one.nodes
        )

    def is_bold(one: Node) -> bool:
        return all(node.bold for _, node in phrases_of(one))

    if any(stands_out(row) and not stands_out(body[0][0]) for stands_out in (is_marked, is_bold)):
        return True
    # Words above a column of nothing but figures. "N/A" or "Free" in a row with other figures or links is data.
    if len(body) < 2 or any(_has_digit(text) or node.control for text, node in phrases):
        return False
    first = _parts(row, CELLS) or _columns_of(row)
    return any(
        re.search(r"[^\W\d]{2}", words_of(cell))
        and not re.fullmatch(r"(?i)free|none|unknown|tb[acd]|sold out", words_of(cell))
        and all(column in cells and _is_figure(words_of(cells[column])) for _, cells in body[:20])
        for column, cell in enumerate(first)
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_figure(text: str) -> bool:
    return _has_digit(text) and sum(map(str.isalpha, text)) <= 3


def _is_only_captions(header: Node, columns: list[Node]) -> bool:
    """Whether a line above the items could be their headings: short texts, with no figures or fields."""
    texts = [words_of(column) for column in columns]
    has_field = any(node.is_field or (node.role == "heading" and node.level < 4) for node in header.walk())
    return not has_field and sum(map(bool, texts)) > 1 and all(len(t) < 40 and not _is_figure(t) for t in texts)


def _before(item: Node) -> Node | None:
    """The nearest content before an item: its sibling, or that of something close around it."""
    for node in list(item.ancestors())[:4]:
        siblings = node.parent.nodes if node.parent else []
        earlier = (one for one in reversed(siblings) if one.start < node.start and not one.is_empty)
        if found := next(earlier, None):
            return found
    return None


def _columns_of(row: Node) -> list[Node]:
    parts = row.unwrapped().nodes
    return parts if len(parts) > 1 and all(side_by_side(a, b) for a, b in pairwise(parts)) else []


def _align(item: Node, columns: list[Node]) -> Cells:
    """An item's parts by the heading that each stands under. Empty if they do not line up."""
    cells: Cells = {}
    edges = [column.bounds() or (0, 0, 0, 0) for column in columns]
    parts = item.unwrapped().nodes
    lined_up = 0
    for part in parts:
        if not (box := part.bounds()):
            continue
        shared = [min(box[2], edge[2]) - max(box[0], edge[0]) for edge in edges]
        best = shared.index(max(shared))
        if shared[best] > 0:
            cells.setdefault(best, part)
            lined_up += min(abs(box[0] - edges[best][0]), abs(box[2] - edges[best][2])) <= 20
    if len(parts) == len(columns) and len(cells) < len(parts) and _columns_of(item):
        return dict(enumerate(parts))  # a flex row whose cells are as wide as their text
    return cells if 2 * lined_up >= len(parts) else {}


def _headings(rows: list[Cells]) -> list[list[str]]:
    headings = []
    for column in range(max((max(cells) + 1 for cells in rows), default=0)):
        above = dict.fromkeys(cells[column] for cells in rows if column in cells)
        headings.append(list(dict.fromkeys(filter(None, map(_heading_text, above)))))
    return headings if any(headings) else []


def _heading_text(cell: Node) -> str:
    """Without sort arrows, icons, filter fields, or the small number that ranks a sorted column."""

    def is_extra(node: Node) -> bool:
        is_rank = node.tag not in ("sup", "sub") and bool(node.control or node.classes or node.tag == "small")
        return node.decorative or node.is_field or (is_rank and bool(re.fullmatch(r"\d", words_of(node))))

    text = words_of(cell, is_extra) or words_of(cell, lambda node: node.is_field)
    return " ".join(_SORT_MARKS.sub("", text).split())


def _data_rows(rows: list[tuple[Node, Cells]], headings: list[list[str]]) -> list[tuple[Node, Cells]]:
    """Without blank rows, lines that run across the table, repeated headings, totals and "No results"."""
    is_wide = len(headings) > 1 or any(len(set(cells.values())) > 1 for _, cells in rows[:50])
    names = [path[-1] if path else "" for path in headings]
    data = []
    for row, cells in rows:
        distinct = list(dict.fromkeys(cells.values()))
        if is_wide and len(distinct) <= 1:
            spans = len(cells) > 1
            if spans or (headings and not cells and len(phrases_of(row)) <= 1):
                continue
        if row.is_empty or (any(names) and cells and all(_repeats(cells, at, name) for at, name in enumerate(names))):
            continue
        data.append((row, cells))
    while len(data) > 1 and _is_total(*data[-1]):
        data.pop()
    if len(data) == 1 and len(lines := lines_of(data[0][0])) <= 2 and NO_RESULTS.match(" ".join(lines[:1])):
        return data if any(node.role == "link" for node in data[0][0].walk()) and len(data[0][1]) > 1 else []
    return data


def _repeats(cells: Cells, column: int, heading: str) -> bool:
    return (words_of(cells[column]) if column in cells else "") == heading


def _is_total(row: Node, cells: Cells) -> bool:
    if any(_FOOTER_CLASS.search(name) for name in row.classes) and cells:
        return True
    phrases = phrases_of(row)
    has_link = any(node.role == "link" for node in row.walk())
    return len(phrases) > 1 and not has_link and bool(_TOTAL.fullmatch(phrases[0][0]))
