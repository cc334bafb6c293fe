"""One row of a table, or one item of a list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from webhand.view.tree.text import loosely


class Columns:
    """The names of a table's columns.

    Attributes:
        keys: One for each column: its heading, or "Group Heading" where headings repeat, or else its number from 1.
        aliases: The key for each "Group Heading".
    """

    def __init__(self, headings: Sequence[Sequence[str]]) -> None:
        """Each column's headings, from the top down."""
        own = Counter(path[-1] for path in headings if path)
        self.keys: list[str] = []
        for position, path in enumerate(headings):
            name = str(position + 1) if not path else path[-1] if own[path[-1]] == 1 else " ".join(path)
            key, count = name, 1
            while key in self.keys:
                key = f"{name} {(count := count + 1)}"
            self.keys.append(key)
        grouped = [(" ".join(path[at:]), column) for column, path in enumerate(headings) for at in range(len(path) - 1)]
        counts = Counter(name for name, _ in grouped)
        self.aliases = {name: self.keys[column] for name, column in grouped if counts[name] == 1}

    def cells(self, values: dict[int, str]) -> dict[str, str]:
        return {key: values.get(column, "") for column, key in enumerate(self.keys)}


@dataclass(slots=True)
class Row:
    """A table's row, a card or a list's item. `row["Price"]` is a cell's text. It can be passed as a target.

    Attributes:
        cells: Each cell's text by its heading. Empty for a card.
        text: All its text, on one line.
        lines: Its text, with a line to each cell or block.
        url: Where its first link leads.
        aliases: Other names for its cells, such as "Group Heading" for "Heading".
    """

    ref: str
    cells: dict[str, str]
    text: str
    lines: list[str]
    url: str | None
    aliases: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __getitem__(self, heading: str | int) -> str:
        """A cell by its heading, or by its position from 0."""
        if isinstance(heading, int):
            return list(self.cells.values())[heading]
        if (key := self._key(heading)) is not None:
            return self.cells[key]
        if not self.cells:
            raise KeyError(f"No column is headed {heading!r}: these rows have no columns. Use .text or .lines.")
        raise KeyError(f"No column is headed {heading!r}. The headings are {', '.join(map(repr, self.cells))}.")

    def __contains__(self, heading: str) -> bool:
        return self._key(heading) is not None

    def __str__(self) -> str:
        return self.text

    def _key(self, heading: str) -> str | None:
        """The heading as `cells` has it. It may differ in case and spacing, if only one does so."""
        if heading in self.cells:
            return heading
        if heading in self.aliases:
            return self.aliases[heading]
        names = {key: key for key in self.cells} | self.aliases
        found = {key for name, key in names.items() if loosely(name) == loosely(heading)}
        return found.pop() if len(found) == 1 else None
