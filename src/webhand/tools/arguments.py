"""From what a model sent to validated keyword arguments, or to a short account of what is wrong with it."""

import json
import math
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.errors import PydanticUndefinedAnnotation, PydanticUserError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, SchemaError, to_jsonable_python

from webhand.errors import ArgumentError, UsageError
from webhand.tools.schema import Generator, Schema, compact
from webhand.tools.signature import Signature

_Path = tuple[str | int, ...]
_Problems = dict[_Path, str]

_REST = "**"  # the field that collects a function's **kwargs
_MAX_PROBLEMS = 8
_UNFIT = (PydanticUserError, PydanticUndefinedAnnotation, SchemaError)


class _Number(float):
    """Remembers how it was written, so that 19.90 sent for a text field keeps its zero."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


_DECODER = json.JSONDecoder(parse_float=_Number, strict=False)  # models leave line breaks unescaped


class Arguments:
    """A schema, and the reading of arguments against it."""

    schema: Schema
    always: set[str]
    """The keywords that `parse` gives on every call."""
    _closed: bool
    _reserved: Iterable[str] = ()

    def parse(self, tool: str, args: Mapping[str, Any] | str | None) -> dict[str, Any]:
        problems: _Problems = {}
        try:
            data = _repair(_load(tool, args), [self.schema], self.schema, (), problems)
        except RecursionError:
            raise ArgumentError(f"The arguments of {tool} are nested too deeply.") from None
        known = list(self.schema["properties"])
        for key in [key for key in data if key not in known and (self._closed or key in self._reserved)]:
            del data[key]
            nearest = get_close_matches(key[:64], known, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"it takes {', '.join(known) or 'none'}"
            problems[key,] = f"no such argument; {hint}"
        values = self._validate(data, problems)
        if problems:
            by_argument: dict[_Path, str] = {}
            for path, problem in problems.items():
                by_argument.setdefault(path[:1], f"{_spell(path)}: {_short(problem, 300)}")
            lines = list(by_argument.values())
            if len(lines) > _MAX_PROBLEMS:
                lines[_MAX_PROBLEMS:] = [f"and {len(lines) - _MAX_PROBLEMS} more"]
            heading = f"Wrong argument for {tool}: " if len(lines) == 1 else f"Wrong arguments for {tool}:\n"
            raise ArgumentError(heading + "\n".join(lines))
        return values

    def _validate(self, data: dict[str, Any], problems: _Problems) -> dict[str, Any]:
        raise NotImplementedError


class TypedArguments(Arguments):
    """Those of a Python function, checked by pydantic."""

    def __init__(self, signature: Signature, descriptions: Mapping[str, str]) -> None:
        # Fields are numbered and carry the parameter's name as an alias, so that no name is reserved.
        self._parameters = {f"p{index}": parameter for index, parameter in enumerate(signature.arguments)}
        try:
            self._model, schema = _build(self._parameters, signature.namespace)
        except _UNFIT:
            for parameter in signature.arguments:
                _check_alone(signature, parameter)
            raise
        for key, parameter in self._parameters.items():
            alias = self._model.model_fields[key].validation_alias
            if alias != _REST and not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", str(alias)):
                raise UsageError(
                    f"{signature.name}: providers refuse a parameter called {alias!r}. Use up to 64 ASCII "
                    "letters, digits and underscores."
                )
            if parameter.name in descriptions and alias in schema["properties"]:
                schema["properties"][alias].setdefault("description", descriptions[parameter.name])
        schema = compact(schema)
        rest = schema["properties"].pop(_REST, None)
        if rest:
            schema["additionalProperties"] = rest["additionalProperties"]
        self.schema = {"type": "object"} | schema
        self.always = {p.name for p in signature.arguments if p.kind is not p.VAR_KEYWORD}
        self._closed = rest is None
        self._reserved = {*signature.injected, *self.always, *signature.fixed}

    def _validate(self, data: dict[str, Any], problems: _Problems) -> dict[str, Any]:
        known = self.schema["properties"]
        fields = {key: value for key, value in data.items() if key in known}
        fields[_REST] = {key: value for key, value in data.items() if key not in known}
        try:
            # As JSON, since that is how a strict model takes a date, a tuple or an enum.
            model = self._model.model_validate_json(json.dumps(fields))
        except ValidationError as error:
            for path, problem in _explain(error.errors(include_url=False), data).items():
                problems.setdefault(path, problem)
            return {}
        values: dict[str, Any] = {}
        for key, parameter in self._parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                values |= getattr(model, key)
            elif key in model.model_fields_set or not _has_plain_default(parameter):
                values[parameter.name] = getattr(model, key)
            else:
                values[parameter.name] = parameter.default  # itself, as in a plain call; pydantic's is a copy
        return values


class SchemaArguments(Arguments):
    """Those that only a JSON Schema describes."""

    def __init__(self, tool: str, schema: Mapping[str, Any]) -> None:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        self.schema = {"type": "object", "properties": {}, **schema}
        dialect = validators.validator_for(self.schema, Draft202012Validator)
        # Without a registry of its own, jsonschema would fetch any address in a `$ref`.
        for error in dialect(dialect.META_SCHEMA, registry=Registry()).iter_errors(self.schema):
            raise UsageError(f"{tool}: the schema is not valid at {error.json_path}: {error.message}")
        if self.schema["type"] != "object":
            raise UsageError(f"{tool}: the schema must be an object, with a property for each argument.")
        self._validator = dialect(self.schema, registry=Registry())
        self.always = set(schema.get("required", ()))
        # JSON Schema lets unknown keys through unless told otherwise, which would hide a misspelt option.
        widened = schema.keys() & {"patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"}
        self._closed = not widened and schema.get("additionalProperties", "properties" not in schema) is False

    def _validate(self, data: dict[str, Any], problems: _Problems) -> dict[str, Any]:
        from referencing.exceptions import Unresolvable

        with suppress(Unresolvable):  # what is defined elsewhere is for the schema's owner to check
            for error in self._validator.iter_errors(data):
                path, value = tuple(error.absolute_path), repr(error.instance)
                if error.validator == "required":
                    for key in error.validator_value:  # type: ignore[union-attr]
                        if key not in error.instance:  # type: ignore[operator]
                            problems.setdefault((*path, key), "missing")
                else:
                    problems.setdefault(path, error.message.replace(value, _short(value, 40)))
        return data


def _has_plain_default(parameter: Parameter) -> bool:
    return parameter.default is not parameter.empty and not isinstance(parameter.default, FieldInfo)


def _build(parameters: dict[str, Parameter], namespace: dict[str, Any]) -> tuple[type[BaseModel], Schema]:
    fields: dict[str, Any] = {}
    for key, parameter in parameters.items():
        hint, alias, default = parameter.annotation, parameter.name, parameter.default
        if parameter.kind is parameter.VAR_KEYWORD:
            hint, alias, default = GenericAlias(dict, (str, hint)), _REST, Field(default_factory=dict)
        hint, *metadata = get_args(hint) if get_origin(hint) is Annotated else [hint]
        hint = Annotated[hint, Field(alias=alias), *metadata]  # first, so that the user's own alias wins
        fields[key] = hint if default is parameter.empty else (hint, default)
    model = create_model("Arguments", __config__=ConfigDict(defer_build=True), **fields)
    model.model_rebuild(_types_namespace=namespace)
    return model, model.model_json_schema(schema_generator=Generator)


def _check_alone(signature: Signature, parameter: Parameter) -> None:
    try:
        _build({"p0": parameter}, signature.namespace)
    except _UNFIT as error:
        hint = parameter.annotation
        plain = getattr(error, "code", None) in ("schema-for-unknown-type", "invalid-for-json-schema")
        raise UsageError(
            f"{signature.name}: a model cannot send {parameter.name}, because "
            f"{hint.__name__ if isinstance(hint, type) else hint} has no JSON form"
            f"{'' if plain else f' ({str(error).splitlines()[0]})'}. Use plain types, a dataclass or a "
            "pydantic model; pass an object of your own through functools.partial or Context.deps."
        ) from error


def _load(tool: str, args: Mapping[str, Any] | str | None) -> dict[str, Any]:
    """The arguments as plain JSON data of our own."""
    data: Any = args
    try:
        if isinstance(data, Mapping):
            data = json.dumps(dict(data), default=to_jsonable_python)
        for _ in range(2):  # some models quote the whole object
            if isinstance(data, str):
                data = _DECODER.decode(data.strip() or "null")
    except (ValueError, TypeError) as error:
        raise ArgumentError(f"The arguments of {tool} are not valid JSON: {_short(str(error), 120)}.") from None
    if not isinstance(data, dict | None):
        raise ArgumentError(f'The arguments of {tool} must be one JSON object: {{"name": value}}.')
    return data or {}


def _repair(value: Any, schemas: list[Any], root: Schema, path: _Path, problems: _Problems) -> Any:
    """Mend the slips whose meaning is plain, at any depth. `schemas` are the shapes allowed here."""
    choices = [choice for schema in schemas for choice in _choices(schema, root)]
    if isinstance(value, str) and not _admits(choices, "string"):
        value = _unquote(value)
    if isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
        problems[path] = "must be a finite number"
        return 0
    if isinstance(value, bool):  # as text, it is refused where a number is wanted, and not taken for 1
        return value if _admits(choices, "boolean") else json.dumps(value)
    if isinstance(value, int | float):
        if _admits(choices, "string") and not _admits(choices, "number"):
            return str(value)
        return float(value) if isinstance(value, float) else value
    if isinstance(value, list):
        arrays = [choice for choice in choices if _admits([choice], "array")]
        return [
            _repair(item, [_item(array, index) for array in arrays], root, (*path, index), problems)
            for index, item in enumerate(value)
        ]
    if isinstance(value, dict):
        objects = [choice for choice in choices if _admits([choice], "object")]
        repaired = {}
        for key, item in value.items():
            owners = [owner for owner in objects if key in owner.get("properties", ())]
            shapes = [owner["properties"][key] for owner in owners]
            shapes += [o.get("additionalProperties", {}) for o in objects if not owners or not o.get("properties")]
            optional = any(key not in owner.get("required", ()) for owner in owners)
            nullable = any(_admits(_choices(shape, root), "null") for shape in shapes)
            if item is not None or nullable or not optional:
                repaired[key] = _repair(item, shapes, root, (*path, key), problems)
        return repaired
    return value


def _unquote(text: str) -> Any:
    with suppress(ValueError):
        if (value := _DECODER.decode(text)) is not None:
            return value
    with suppress(ValueError):
        if not math.isfinite(float(text)):  # pydantic would take "nan" and "inf" for numbers
            return math.nan
    return text


def _choices(schema: Any, root: Schema) -> list[Schema]:
    if not isinstance(schema, dict):
        return [{}]
    if "$ref" in schema and "properties" not in schema:
        section, _, name = schema["$ref"].removeprefix("#/").partition("/")
        return _choices(root.get(section, {}).get(name), root)
    branches = None if "type" in schema else schema.get("anyOf") or schema.get("oneOf")
    return [choice for branch in branches for choice in _choices(branch, root)] if branches else [schema]


def _admits(choices: list[Schema], kind: str) -> bool:
    """Whether a value of this JSON type might fit. Where nothing is known, anything might."""
    for choice in choices:
        declared = choice.get("type", [kind])
        kinds = [declared] if isinstance(declared, str) else declared
        if kind in kinds or (kind == "number" and "integer" in kinds):
            return True
    return not choices


def _item(array: Schema, index: int) -> Any:
    prefix = array.get("prefixItems", ())
    return prefix[index] if index < len(prefix) else array.get("items")


def _explain(errors: list[ErrorDetails], data: dict[str, Any]) -> _Problems:
    """Pydantic's errors by place in the data, deepest first: in a union, that choice came closest."""
    messages: dict[_Path, list[str]] = {}
    for error in errors:
        path: _Path = ()
        node: Any = data
        for part in error["loc"]:  # among the keys and indexes are the names of union members
            keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
            if part in keys:
                path, node = (*path, part), node[part]
        if error["type"] == "missing":
            path, message = (*path, error["loc"][-1]), "missing"
        else:
            message = re.sub(r"^(Input|Value error,) |, unable to .*", "", error["msg"])
            if error["type"] == "union_tag_invalid":
                message = "{discriminator} should be one of {expected_tags}".format_map(error["ctx"])
        messages.setdefault(path, []).append(message)
    return {
        path: " or ".join(dict.fromkeys(messages[path])).replace(" or should be ", " or ")
        for path in sorted(messages, key=len, reverse=True)
    }


def _spell(path: _Path) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{_short(part, 40)}" for part in path)
    return _short("".join(parts).removeprefix("."), 120) or "arguments"


def _short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit].rpartition(" ")[0] + "…"
