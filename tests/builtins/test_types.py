import typing

import pytest
from pydantic import TypeAdapter

from webhand import ToolResult, types
from webhand.agent.done_tool import done_tool
from webhand.builtins import BUILTINS
from webhand.tools.schema import compact

TOOLS = BUILTINS | {"done": done_tool(str)[0]}


def named(tool, end):
    return getattr(types, tool.title().replace("_", "") + end)


@pytest.mark.parametrize("name", TOOLS)
def test_an_input_type_has_the_arguments_of_its_tool(name):
    declared, real = compact(TypeAdapter(named(name, "Input")).json_schema()), TOOLS[name].schema
    assert declared["properties"].keys() == real["properties"].keys()
    assert set(declared.get("required", ())) == set(real.get("required", ()))


@pytest.mark.parametrize("name", BUILTINS)
def test_input_and_output_types_are_those_of_the_function(name):
    real = typing.get_type_hints(BUILTINS[name].function)
    assert typing.get_type_hints(named(name, "Input")).items() <= real.items()
    returned = set(typing.get_args(real["return"]) or [real["return"]]) - {ToolResult}
    assert returned <= {named(name, "Output")}


def test_every_type_is_exported_and_belongs_to_a_tool():
    expected = {name.title().replace("_", "") + end for name in TOOLS for end in ("Input", "Output")}
    assert {name for name in types.__all__ if name.endswith(("Input", "Output"))} == expected
    assert all(hasattr(types, name) for name in types.__all__)
