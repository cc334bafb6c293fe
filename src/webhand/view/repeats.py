"""Folding the menus and footers that a reader has already seen on another page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from webhand.view.model import SHOWN, Element, Line, View, word_line

_FEWEST_CONTROLS = 5  # fewer are no longer than the note that would replace them
_LONGEST_CAPTION = 25  # characters of a text among a menu's controls, such as the name of a group
_MENU_ROLES = frozenset({"link", "button", "menuitem", "tab", "treeitem", "clickable", "hoverable"})
_MENU_STATES = frozenset({"collapsed", "expanded", "draggable"})

_Position = tuple[int, int]  # the index of a line, and of a piece in it


def fold_repeats(view: View, earlier: Iterable[View]) -> View:
    """The view with a short note in place of each run of controls that one of the `earlier` views also has.

    Only a control that its role and name identify is folded, so that a named target reaches it. Tables, headings,
    fields and any text that may be data always stay.
    """
    positions, keys = _keyed_pieces(view)
    counts = Counter((element.role, element.name) for element in view.elements)
    notes: dict[_Position, str] = {}  # what replaces each folded piece
    for other in earlier:
        for block in SequenceMatcher(None, _keyed_pieces(other)[1], keys, autojunk=False).get_matching_blocks():
            repeated = [position for position in positions[block.b : block.b + block.size] if position not in notes]
            for run in _menus_in(view, repeated):
                notes |= _notes_for({(line, at): view.lines[line].pieces[at] for line, at in run}, counts)
    if not notes:
        return view
    changed = {line for line, _ in notes}
    lines = [_folded(line, index, notes) if index in changed else line for index, line in enumerate(view.lines)]
    return replace(view, lines=[line for line in lines if line.pieces])


def _keyed_pieces(view: View) -> tuple[list[_Position], list[str]]:
    """Where each piece that is not blank stands, and what it says apart from its ref."""
    keyed = {
        (index, at): piece.strip() if isinstance(piece, str) else replace(piece, ref="").line()
        for index, line in enumerate(view.lines)
        for at, piece in enumerate(line.pieces)
        if not isinstance(piece, str) or piece.strip()
    }
    return list(keyed), list(keyed.values())


def _menus_in(view: View, positions: list[_Position]) -> list[list[_Position]]:
    """Split the positions into runs that hold only controls and short captions."""
    runs: list[list[_Position]] = [[]]
    for index, at in positions:
        line = view.lines[index]
        piece = line.pieces[at]
        is_data = isinstance(piece, str) and (len(piece.strip()) > _LONGEST_CAPTION or any(map(str.isdigit, piece)))
        in_frame = line.text.startswith(" ")
        if is_data or in_frame or line.kind not in ("", "item"):
            runs.append([])
        else:
            runs[-1].append((index, at))
    return runs


def _notes_for(run: dict[_Position, str | Element], counts: Counter[tuple[str, str]]) -> dict[_Position, str]:
    """The note for the run's first folded piece, and "" for the others. Empty if the run is not a menu."""
    controls = {
        position: piece
        for position, piece in run.items()
        if isinstance(piece, Element) and _is_menu_item(piece) and counts[piece.role, piece.name] == 1
    }
    if len(controls) < _FEWEST_CONTROLS:
        return {}
    first, last = min(controls), max(controls)
    texts = {position: piece for position, piece in run.items() if isinstance(piece, str) and first < position < last}
    if 3 * sum(any(map(str.isalpha, text)) for text in texts.values()) > len(controls):
        return {}
    # A control that stays may need the text around it to be told from others.
    stays = any(first < position < last and position not in controls and position not in texts for position in run)
    dropped = [position for position, text in texts.items() if not (stays and any(map(str.isalpha, text)))]
    ends = " to ".join(str(replace(controls[end], ref="")) for end in (first, last))
    return dict.fromkeys([*controls, *dropped], "") | {first: f"({len(controls)} as before, {ends}: target by name)"}


def _is_menu_item(element: Element) -> bool:
    named = bool(element.ref) and 0 < len(element.name) <= SHOWN
    return named and element.role in _MENU_ROLES and not element.value and _MENU_STATES.issuperset(element.states)


def _folded(line: Line, index: int, notes: dict[_Position, str]) -> Line:
    pieces = [notes.get((index, at), piece) for at, piece in enumerate(line.pieces)]
    pieces = [piece for piece in pieces if not isinstance(piece, str) or piece.strip()]
    return replace(line, pieces=pieces, text=word_line(line.kind, pieces))
