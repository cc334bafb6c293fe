"""The methods of the Berkeley Function Calling Leaderboard, against its own schemas for them."""

import ast
import json
import typing

from jsonschema import Draft202012Validator

from tests.support.fetch import pypi
from webhand.tools.tool import tool

SAMPLES = {"string": "7", "integer": 7, "float": 7.5, "boolean": True}


def methods():
    """Each method with its own signature and docstring, but a body that returns its arguments."""
    package = pypi("bfcl-eval==2026.3.23") / "bfcl_eval"
    for docs in sorted((package / "data/multi_turn_func_doc").glob("*.json")):
        source = package / f"eval_checker/multi_turn_eval/func_source_code/{docs.stem}.py"
        classes = [node for node in ast.parse(source.read_bytes()).body if isinstance(node, ast.ClassDef)]
        found = {node.name: node for cls in classes for node in cls.body if isinstance(node, ast.FunctionDef)}
        for line in docs.read_bytes().splitlines():
            reference = json.loads(line)
            node, scope = found[reference["name"]], dict(vars(typing))
            node.body[1:], node.decorator_list = ast.parse("return locals()").body, []
            exec(ast.unparse(node), scope)
            yield scope[node.name].__get__(object()), reference["parameters"]


def sample(schema):
    if schema["type"] == "array":
        return [sample(schema["items"])]
    if schema["type"] == "dict":
        return {name: sample(member) for name, member in schema.get("properties", {}).items()}
    return SAMPLES[schema["type"]]


def test_every_method_is_a_tool_that_takes_what_its_reference_schema_describes():
    count = 0
    for method, reference in methods():
        made, sent = tool(method), sample(reference)
        Draft202012Validator.check_schema(made.schema)
        Draft202012Validator(made.schema).validate(sent)
        assert set(made.schema["properties"]) == set(reference["properties"]), made
        assert set(made.schema.get("required", ())) == set(reference["required"]), made
        assert all(member["description"] for member in made.schema["properties"].values()), made
        assert "Args:" not in made.description and "Returns:" not in made.description, made
        received = made.invoke(made.parse(json.dumps(sent)))
        assert {name: repr(received[name]) for name in sent} == {name: repr(sent[name]) for name in sent}, made
        count += 1
    assert count == 162
