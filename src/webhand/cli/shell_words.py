"""Parsing a shell command into its options and a tool's arguments."""

import json
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from webhand.builtins import BUILTINS
from webhand.cli.common import COMMANDS, options_of
from webhand.cli.options import SharedOptions
from webhand.errors import UsageError
from webhand.toolbox.registry import nearest
from webhand.tools.tool import Tool

_SHARED = TypeAdapter(SharedOptions)


def flag(name: str) -> str:
    """An option's name as a flag: `cdp_url` becomes `--cdp-url`."""
    return f"--{name.replace('_', '-')}"


class _Parser(ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False, argument_default=SUPPRESS)
        self.add_argument("--json", action="store_true")
        self.add_argument("--idle", type=float)
        defaults = SharedOptions()
        for field in fields(SharedOptions):
            default = getattr(defaults, field.name)
            action = "store_true" if default is False else "append" if default == [] else "store"
            self.add_argument(flag(field.name), action=action)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}.")


_PARSER = _Parser()


@dataclass
class ShellCommand:
    """A command line, with webhand's own options taken out.

    Attributes:
        name: The first word: a tool's name, `call` or `close`.
        words: What is left for the tool.
        options: The `SharedOptions` that were given, by name.
        json: `--json` was given.
        idle: The value of `--idle`.
    """

    name: str
    words: list[str]
    options: dict[str, Any]
    json: bool
    idle: float | None


def read_command(arguments: list[str]) -> ShellCommand:
    """Separate webhand's own options from the words for the tool."""
    name, *words = arguments
    head = options_of(words)
    found, rest = _PARSER.parse_known_args(head)
    options = vars(found)
    as_json, idle = options.pop("json", False), options.pop("idle", None)
    if idle is not None and not 0 <= idle < float("inf"):
        raise UsageError("--idle takes a number of seconds, or 0 for no limit.")
    return ShellCommand(name, rest + words[len(head) :], options, as_json, idle)


def shared(options: Mapping[str, Any]) -> SharedOptions:
    """Validate the options of a `ShellCommand`."""
    try:
        return _SHARED.validate_python(options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{flag(str(problem['loc'][0]))}: {problem['msg']}.") from None


def required_flag(tool: Tool) -> str | None:
    """The option that a browser must have been started with in order to offer this tool."""
    return tool.traits.requires.flag if tool.traits.requires else None


def find_tool(word: str, tools: Mapping[str, Tool]) -> Tool:
    """The tool that a word names, in which `-` may stand for `_`. Raises `UsageError` if there is none."""
    if tool := tools.get(word) or tools.get(word.replace("-", "_")):
        return tool
    if word in BUILTINS and (option := required_flag(BUILTINS[word])):
        raise UsageError(f"{word} is offered only by a browser that was started with {option}.")
    known = [*tools, *COMMANDS, "call", "close", "--help", "--version"]
    raise UsageError(f"There is no command or tool {word!r}. {nearest(word, known)}")


def read_arguments(tool: Tool, words: list[str]) -> dict[str, Any]:
    """A tool's arguments from words, each given as `--name VALUE` or by position. The toolbox validates them later."""
    properties = tool.schema["properties"]
    given: dict[str, list[str]] = {}
    positional: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            positional += rest
        elif word.startswith("--"):
            option, equals, value = word.partition("=")
            name = next((name for name in properties if flag(name) == flag(option[2:])), None)
            if name is None:
                known = [
                    *map(flag, properties),
                    *(flag(field.name) for field in fields(SharedOptions)),
                    "--json",
                    "--idle",
                ]
                raise UsageError(f"{tool.name} has no option {option}. {nearest(option, known)}")
            found = value if equals else "true" if is_switch(tool, name) else next(rest, None)
            if found is None:
                raise UsageError(f"{option} needs a value.")
            given.setdefault(name, []).append(found)
        else:
            positional.append(word)
    for name in positional_names(tool):
        if positional and name not in given:
            count = len(positional) if takes_rest(tool, name) else 1
            given[name], positional = positional[:count], positional[count:]
    if positional:
        raise UsageError(
            f"{tool.name} got {len(positional)} more than it takes. Put quotes around text that has spaces."
        )
    return {name: _value(properties[name], texts) for name, texts in given.items()}


def positional_names(tool: Tool) -> list[str]:
    """The arguments that need no flag: the required ones, or else the first."""
    names = list(tool.schema["properties"])
    required = [name for name in names if name in tool.schema.get("required", ())]
    return required or [name for name in names[:1] if not is_switch(tool, name)]


def is_switch(tool: Tool, name: str) -> bool:
    """Whether an argument is an optional boolean, whose flag takes no value."""
    return json_types(tool.schema["properties"][name]) == {"boolean"} and name not in tool.schema.get("required", ())


def takes_rest(tool: Tool, name: str) -> bool:
    """Whether an argument is the last positional one and a list, and so takes all the remaining words."""
    return positional_names(tool)[-1:] == [name] and "array" in json_types(tool.schema["properties"][name])


def json_types(schema: Any) -> set[str]:
    """The JSON types that a schema names, null aside."""
    if not isinstance(schema, dict):
        return set()
    own = schema.get("type") or []
    nested = (json_types(option) for option in schema.get("anyOf") or schema.get("oneOf") or ())
    return set([own] if isinstance(own, str) else own).union(*nested) - {"null"}


def _value(schema: Any, texts: list[str]) -> Any:
    """An argument's value. It stays text if the tool accepts text, so that 007 keeps its zeros; otherwise it is
    JSON.
    """
    allowed = json_types(schema)
    value: Any = texts[-1]
    if "string" not in allowed:
        with suppress(ValueError):
            value = json.loads(value)
    if "array" in allowed and (len(texts) > 1 or (allowed == {"array"} and not isinstance(value, list))):
        items: Any = next((one["items"] for one in [schema, *schema.get("anyOf", ())] if "items" in one), {})
        return [_value(items, [text]) for text in texts]
    return value
