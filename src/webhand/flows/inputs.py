"""The variables, secrets and tools that a flow's script uses, found without running it."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator

from webhand.errors import MissingFlowInputError
from webhand.flows.file import Flow
from webhand.script.source import bound_names, calls_in, parse, variable_named_by

_PLACEHOLDER = re.compile(r"%([^\W\d][\w.-]*)%")
# Text that only looks like a placeholder: a date's format such as "%d.%m", or an escaped address such as "%C3%A9".
_LOOKALIKE = re.compile(r"%(?:\w{1,2}[.-]?|[0-9A-F]{2}.*|[A-Za-z][.-].*)%")


def required_variables(script: str) -> list[str]:
    """Those that it reads as `variables["name"]`, unless it also asks whether they are there."""
    nodes = list(ast.walk(_tree(script)))
    optional = {
        node.left.value
        for node in nodes
        if isinstance(node, ast.Compare)
        and isinstance(node.left, ast.Constant)
        and "variables" in map(ast.unparse, node.comparators)
    }
    stored = {variable_named_by(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)}
    names = filter(None, map(variable_named_by, nodes))
    return [name for name in dict.fromkeys(names) if name not in optional | stored]


def optional_variables(script: str) -> list[str]:
    """Those that it reads as `variables.get("name")`."""
    calls = (node for node in ast.walk(_tree(script)) if isinstance(node, ast.Call) and node.args)
    keys = [call.args[0] for call in calls if ast.unparse(call.func) == "variables.get"]
    return [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]


def placeholders(script: str) -> list[str]:
    """The `%name%`s in its strings."""
    return list(
        dict.fromkeys(
            found[1]
            for text in _strings(_tree(script))
            for found in _PLACEHOLDER.finditer(text)
            if found[0] == text or not _LOOKALIKE.fullmatch(found[0])
        )
    )


def tools_called(script: str) -> list[str]:
    """The functions that it calls, and that neither it nor Python defines."""
    tree = _tree(script)
    own = bound_names(tree) | set(dir(builtins))
    return list(dict.fromkeys(name for name, _ in calls_in(tree) if name not in own))


def unread_variables(script: str, names: Collection[str]) -> list[str]:
    """Those of the names that no line reads."""
    tree = _tree(script)
    strings, named = set(_strings(tree)), set()
    for parent in ast.walk(tree):
        match parent:
            case (
                ast.Subscript(value=ast.Name(id="variables"), slice=key)
                | ast.Call(func=ast.Attribute(value=ast.Name(id="variables"), attr="get"), args=[key, *_])
            ):
                if isinstance(key, ast.Constant):
                    named.add(key.value)
                elif spelled := strings & set(names):  # the name is computed, perhaps from a list of the script's
                    named |= spelled
                else:
                    return []
            case ast.Attribute(value=ast.Name(id="variables"), attr="get") | ast.Compare():
                pass
            case _ if any(isinstance(one, ast.Name) and one.id == "variables" for one in ast.iter_child_nodes(parent)):
                aliased = isinstance(parent, ast.Assign) and strings & set(names)
                if not aliased:
                    return []  # it goes through all of them, or passes them on
                named |= aliased
    return [name for name in names if name not in named and not any(f"%{name}%" in text for text in strings)]


def check_inputs(flow: Flow, variables: Collection[str], secrets: Collection[str]) -> None:
    """Raise if the flow uses a variable or a secret that is not among these."""
    unknown = [name for name in placeholders(flow.script) if name not in variables and name not in secrets]
    named = [name for name in required_variables(flow.script) if name not in variables]
    # A placeholder does not say which of the two it is. Tasks mostly name variables, and flows mostly type secrets.
    in_task = [name for name in unknown if f"%{name}%" in flow.task and "pass" not in name.lower()]
    if named or in_task:
        raise MissingFlowInputError("variable", list(dict.fromkeys(named + in_task)))
    if unknown:
        raise MissingFlowInputError("secret", unknown)


def _tree(script: str) -> ast.Module:
    return parse(script) or ast.Module([], [])


def _strings(tree: ast.Module) -> Iterator[str]:
    return (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
