"""Help for the shell's commands, made from the tools' definitions."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from webhand.cli.shell_words import find_tool, flag, is_switch, json_types, positional_names, required_flag, takes_rest
from webhand.tools.tool import Tool

SUMMARIES = {"call": "Call any tool, with its arguments as JSON.", "close": "Close a background browser."}

_USAGES = {
    "call": (
        "TOOL [JSON]",
        "  JSON  An object; or -, to read it from standard input",
        """webhand call fill '{"target": "e3", "value": "Ada"}'""",
    ),
    "close": ("[--name NAME]", "", "webhand close --name shop"),
}
_OPTIONS = """Options of every shell command:
  --name NAME     Which browser, if you keep several
  --json          Print the result as one JSON object

Options of the first, which starts the browser:
  --idle SECONDS  Close after this long without a command: 1800 by default, 0 for never
  --tools, --secret, --allow, --state, --headed, --inspect, --agent and the others in `webhand tools --help`"""

# Values for the examples, looked up by an argument's name, or else by its type.
_SAMPLES: dict[str, Any] = {
    "url": "https://example.com",
    "target": "e12",
    "source": "e12",
    "destination": "e15",
    "value": "Ada Lovelace",
    "query": "desk lamp",
    "keys": "Control+A",
    "option": "Germany",
    "files": "invoice.pdf",
    "fields": [{"target": "e3", "value": "Ada"}],
    "script": "document.title",
    "code": "job.py",
    "instruction": "the cheapest lamp",
    "level": "error",
    "filter": "failed",
    "width": 390,
    "height": 844,
    "string": "some text",
    "integer": 2,
    "number": 2,
    "boolean": True,
    "array": [],
}


def summary(tool: Tool) -> str:
    """The first sentence of a tool's description."""
    return tool.description.partition("\n")[0].partition(". ")[0].removesuffix(".") + "."


def listing(tools: Mapping[str, Tool]) -> str:
    """Each tool's name, arguments and description, as `webhand tools` prints them."""
    entries = []
    for tool in tools.values():
        required = tool.schema.get("required", ())
        arguments = ", ".join(name if name in required else f"{name}?" for name in tool.schema["properties"])
        entries.append(f"{tool.name}({arguments})\n    " + tool.description.replace("\n", "\n    "))
    return "\n".join(entries)


def help_for(words: list[str], tools: Mapping[str, Tool]) -> str:
    """The help text for a command line that contains `--help`."""
    name = words[1] if words[0] == "call" and not words[1].startswith("-") else words[0]
    if name in SUMMARIES:
        description, (usage, arguments, example) = SUMMARIES[name], _USAGES[name]
    else:
        tool = find_tool(name, tools)
        name, description, example = tool.name, tool.description, _example(tool)
        if option := required_flag(tool):
            description += f"\nThe browser must have been started with {option}."
        if tool.traits.runs_script:
            description += "\nCODE is the script's file, or - for standard input. --code takes the text itself."
        usage = " ".join(_spelling(tool, one) for one in positional_names(tool))
        rows = {_spelling(tool, one): _meaning(schema) for one, schema in tool.schema["properties"].items()}
        width = max(map(len, rows), default=0)
        arguments = "\n".join(f"  {left:{width}}  {right}".rstrip() for left, right in rows.items())
    parts = [f"Usage: webhand {name} {usage}".strip(), description, arguments, f"Example:\n  {example}", _OPTIONS]
    return "\n\n".join(filter(None, parts))


def _spelling(tool: Tool, name: str) -> str:
    if name not in positional_names(tool):
        return flag(name) if is_switch(tool, name) else f"{flag(name)} {name.upper()}"
    word = name.upper() + "..." * takes_rest(tool, name)
    return word if name in tool.schema.get("required", ()) else f"[{word}]"


def _meaning(schema: Any) -> str:
    schema = schema if isinstance(schema, dict) else {}
    values = " | ".join(map(str, schema.get("enum") or sorted(json_types(schema))))
    default = f", by default {schema['default']}" if schema.get("default") else ""
    return f"{schema.get('description', '')} ({values or 'JSON'}{default})".strip()


def _example(tool: Tool) -> str:
    given = tool.examples[0] if tool.examples else {name: _sample(tool, name) for name in positional_names(tool)}
    words = ["webhand", tool.name]
    for name in sorted(given, key=list(tool.schema["properties"]).index):
        text = given[name] if isinstance(given[name], str) else json.dumps(given[name], default=str)
        words.append(text if name in positional_names(tool) else f"{flag(name)}={text}")
    return shlex.join(words)


def _sample(tool: Tool, name: str) -> Any:
    keys = [name, *sorted(json_types(tool.schema["properties"][name]))]
    return next((_SAMPLES[key] for key in keys if key in _SAMPLES), {})
