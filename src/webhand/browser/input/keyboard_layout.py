"""Turning key names into the events of a US keyboard."""

import re
import string
import sys
from dataclasses import dataclass
from difflib import get_close_matches

from webhand.cdp.connection import Json
from webhand.errors import ActionError


@dataclass(frozen=True)
class Key:
    """`key` and `code` are those of a `KeyboardEvent`, and `number` is the Windows virtual key code."""

    key: str
    code: str = ""
    number: int = 0
    text: str = ""
    shifted: bool = False


MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}

_NAMED = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Pause": 19, "CapsLock": 20,
    "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
    "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
    "PrintScreen": 44, "NumLock": 144, "ScrollLock": 145,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
_ALIASES = {
    "ctrl": "Control", "cmd": "Meta", "command": "Meta", "win": "Meta", "super": "Meta", "option": "Alt",
    "esc": "Escape", "return": "Enter", "del": "Delete", "space": " ", "spacebar": " ", "plus": "+",
    "minus": "-", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
    "pgup": "PageUp", "pgdn": "PageDown", "controlormeta": "Meta" if sys.platform == "darwin" else "Control",
    **{name.lower(): name for name in _NAMED},
}  # fmt: skip
_PRINTED = [
    *((f"Key{letter.upper()}", ord(letter.upper()), letter + letter.upper()) for letter in string.ascii_lowercase),
    *((f"Digit{digit}", 48 + digit, f"{digit}{sign}") for digit, sign in enumerate(")!@#$%^&*(")),
    ("Space", 32, " "), ("Semicolon", 186, ";:"), ("Equal", 187, "=+"), ("Comma", 188, ",<"),
    ("Minus", 189, "-_"), ("Period", 190, ".>"), ("Slash", 191, "/?"), ("Backquote", 192, "`~"),
    ("BracketLeft", 219, "[{"), ("Backslash", 220, "\\|"), ("BracketRight", 221, "]}"), ("Quote", 222, "'\""),
]  # fmt: skip
_KEYS = {
    **{name: Key(name, name + "Left" * (name in MODIFIERS), number) for name, number in _NAMED.items()},
    **{c: Key(c, code, number, c, bool(i)) for code, number, pair in _PRINTED for i, c in enumerate(pair)},
    "Enter": Key("Enter", "Enter", 13, "\r"),
}
_SHIFTED = {pair[0]: pair[-1] for _, _, pair in _PRINTED}
_ALIASES |= {code.lower(): pair[0] for code, _, pair in _PRINTED}
# On macOS the system handles these shortcuts, so each event has to name its editing command.
_COMMANDS = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo"}
_SPACED = re.compile(r"(?i)\b(alt|control|ctrl|meta|cmd|command|shift) \+ (?=\S)")


def key_for(character: str) -> Key:
    return _KEYS.get({"\n": "Enter", "\t": "Tab"}.get(character, character)) or Key(character, text=character)


def parse_keys(keys: str) -> list[list[Key]]:
    """`"Control+A Delete"` is two chords, pressed in turn."""
    chords = [" "] if keys == " " else _SPACED.sub(r"\1+", keys).split()
    if not chords:
        raise ActionError("Name a key, such as Enter or Control+A.")
    return [[_key(name) for name in re.findall(r"(?:^|\+)(\+|[^+]*)", chord)] for chord in chords]


def modifier_bits(chord: str) -> int:
    """`"Control+Shift"` as CDP's bit field."""
    return sum({MODIFIERS.get(key.key, 0) for key in parse_keys(chord)[0]}) if chord else 0


def holds_chord(chords: list[list[Key]], *wanted: set[str]) -> bool:
    """Whether any chord includes all the keys of any wanted set. The wanted keys are in lower case."""
    return any(keys <= {key.key.lower() for key in chord} for chord in chords for keys in wanted)


def _key(name: str) -> Key:
    if len(name) == 1:
        return key_for(name)
    known = _ALIASES.get(name.lower().replace("_", ""))
    if known is None:
        near = get_close_matches(name.lower(), _ALIASES, 1)
        hint = f"Did you mean {_ALIASES[near[0]]!r}?" if near else "To enter text, use fill or type."
        raise ActionError(f"There is no key {name[:40]!r}. {hint}")
    return _KEYS[known]


def chord_events(chord: list[Key], held: int = 0) -> list[Json]:
    """Each key down in turn, then each up in the opposite order."""
    downs, ups = [], []
    for key in chord:
        shortcut = held & ~MODIFIERS["Shift"]
        if held & MODIFIERS["Shift"]:
            key = _KEYS.get(_SHIFTED.get(key.key, ""), key)
        elif shortcut and key.key in string.ascii_uppercase:  # people write Control+A, and mean no Shift
            key = _KEYS[key.key.lower()]
        event = {"key": key.key, "code": key.code, "windowsVirtualKeyCode": key.number}
        ups.append({**event, "type": "keyUp", "modifiers": held | 8 * key.shifted})
        held |= MODIFIERS.get(key.key, 0)
        down: Json = {**event, "type": "rawKeyDown", "modifiers": held | 8 * key.shifted}
        if key.text and not shortcut:
            down |= {"type": "keyDown", "text": key.text}
        if held in (2, 4) and key.key in _COMMANDS:
            down["commands"] = [_COMMANDS[key.key]]
        downs.append(down)
    return downs + ups[::-1]
