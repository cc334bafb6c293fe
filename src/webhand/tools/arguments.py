"""From what a model sent to validated keyword arguments, or to a short account of what is wrong with it."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.errors import PydanticUndefinedAnnotation, PydanticUserError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, SchemaError

from webhand.errors import ArgumentError, UsageError
from webhand.tools.coerce import Location, Problems, load, repair
from webhand.tools.portable import original_names
from webhand.tools.schema import Generator, Schema, compact, unmarked
from webhand.tools.signature import Signature

_REST = "**"  # the field that collects a function's **kwargs
_MAX_PROBLEMS = 8
_SCHEMA_ERRORS = (PydanticUserError, PydanticUndefinedAnnotation, SchemaError)


class Arguments:
    """A schema, and the reading of arguments against it."""

    schema: Schema
    always: set[str]
    """The keywords that `parse` gives on every call."""
    _shape: Schema
    _closed: bool
    _reserved: Iterable[str] = ()
    _original_names: Mapping[str, str] = {}

    def parse(self, tool: str, args: Mapping[str, Any] | str | None, unchecked: Collection[str] = ()) -> dict[str, Any]:
        problems: Problems = {}
        try:
            given = {self._original_names.get(key, key): value for key, value in load(tool, args).items()}
            data = repair(given, [self._shape], self._shape, (), problems)
        except RecursionError:
            raise ArgumentError(f"The arguments of {tool} are nested too deeply.") from None
        known = list(self.schema["properties"])
        for key in [key for key in data if key not in known and (self._closed or key in self._reserved)]:
            del data[key]
            nearest = get_close_matches(key[:64], known, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"it takes {', '.join(known) or 'none'}"
            problems[key,] = f"no such argument; {hint}"
        values = self._validate(data, problems)
        if unchecked:
            problems = {at: text for at, text in problems.items() if at and not (at[0] in unchecked and at[0] in data)}
        if problems:
            by_argument: dict[Location, str] = {}
            for path, problem in problems.items():
                by_argument.setdefault(path[:1], f"{_spell(path)}: {_short(problem, 300)}")
            lines = list(by_argument.values())
            if len(lines) > _MAX_PROBLEMS:
                lines[_MAX_PROBLEMS:] = [f"and {len(lines) - _MAX_PROBLEMS} more"]
            heading = f"Wrong argument for {tool}: " if len(lines) == 1 else f"Wrong arguments for {tool}:\n"
            raise ArgumentError(heading + "\n".join(lines))
        return values

    def _validate(self, data: dict[str, Any], problems: Problems) -> dict[str, Any]:
        raise NotImplementedError


class TypedArguments(Arguments):
    """Those of a Python function, checked by pydantic."""

    def __init__(self, signature: Signature, descriptions: Mapping[str, str]) -> None:
        # Fields are numbered and carry the parameter's name as an alias, so that no name is reserved.
        self._parameters = {f"p{index}": parameter for index, parameter in enumerate(signature.arguments)}
        try:
            self._model, schema = _build(self._parameters, signature.namespace)
        except _SCHEMA_ERRORS:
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
        self._shape = {"type": "object"} | schema
        self.schema = unmarked(self._shape)
        self.always = {p.name for p in signature.arguments if p.kind is not p.VAR_KEYWORD}
        self._closed = rest is None
        self._reserved = {*signature.injected, *self.always, *signature.fixed}

    def _validate(self, data: dict[str, Any], problems: Problems) -> dict[str, Any]:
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

        self.schema = self._shape = {"type": "object", "properties": {}, **schema}
        dialect = validators.validator_for(self.schema, Draft202012Validator)
        # Without a registry of its own, jsonschema would fetch any address in a `$ref`.
        for error in dialect(dialect.META_SCHEMA, registry=Registry()).iter_errors(self.schema):
            raise UsageError(f"{tool}: the schema is not valid at {error.json_path}: {error.message}")
        if self.schema["type"] != "object":
            raise UsageError(f"{tool}: the schema must be an object, with a property for each argument.")
        self._validator = dialect(self.schema, registry=Registry())
        self._original_names = original_names(self.schema)
        self.always = set(schema.get("required", ()))
        # JSON Schema lets unknown keys through unless told otherwise, which would hide a misspelt option.
        widened = schema.keys() & {"patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"}
        self._closed = not widened and schema.get("additionalProperties", "properties" not in schema) is False

    def _validate(self, data: dict[str, Any], problems: Problems) -> dict[str, Any]:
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
    except _SCHEMA_ERRORS as error:
        hint = parameter.annotation
        plain = getattr(error, "code", None) in ("schema-for-unknown-type", "invalid-for-json-schema")
        raise UsageError(
            f"{signature.name}: a model cannot send {parameter.name}, because "
            f"{hint.__name__ if isinstance(hint, type) else hint} has no JSON form"
            f"{'' if plain else f' ({str(error).splitlines()[0]})'}. Use plain types, a dataclass or a "
            "pydantic model; pass an object of your own through functools.partial or Context.deps."
        ) from error


def _explain(errors: list[ErrorDetails], data: dict[str, Any]) -> Problems:
    """Pydantic's errors by place in the data, deepest first: in a union, that choice came closest."""
    messages: dict[Location, list[str]] = {}
    for error in errors:
        path: Location = ()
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


def _spell(path: Location) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{_short(part, 40)}" for part in path)
    return _short("".join(parts).removeprefix("."), 120) or "arguments"


def _short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit].rpartition(" ")[0] + "…"
