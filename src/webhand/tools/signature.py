"""What a Python callable says about itself: its name, its docstring and its typed parameters."""

import inspect
import re
import sys
import typing
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from inspect import Parameter
from types import FrameType, NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import docstring_parser
import typing_extensions

from webhand.errors import UsageError
from webhand.view.text import collapse_whitespace

_INJECTED = {
    "Page": "webhand.browser.page",
    "Browser": "webhand.browser.browser",
    "Context": "webhand.tools.context",
}

UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):  # a hint needs no quotes to name what is not defined, and must not raise for it
    from annotationlib import Format

    UNEVALUATED["annotation_format"] = Format.FORWARDREF


@dataclass(frozen=True)
class Signature:
    """A callable, seen through its wrappers.

    Attributes:
        parameters: All that a call may pass, with resolved hints.
        injected: Those that the toolbox supplies, and their types.
        fixed: The keywords that a `partial` has bound, which are not the model's to change.
        namespace: The local names that its hints may use.
        needs_self: It was taken from a class body, and works only once it is bound to an object.
    """

    name: str
    doc: str
    parameters: dict[str, Parameter]
    injected: dict[str, type]
    fixed: set[str]
    namespace: dict[str, Any]
    is_async: bool
    needs_self: bool

    @property
    def arguments(self) -> list[Parameter]:
        """The parameters that the model fills, `**kwargs` among them."""
        return [parameter for name, parameter in self.parameters.items() if name not in self.injected]

    def bind(self, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Positional and keyword arguments for a call, without the values that it has no parameter for."""
        takes_all = any(p.kind is p.VAR_KEYWORD for p in self.parameters.values())
        kwargs = {name: value for name, value in values.items() if takes_all or name in self.parameters}
        args = [kwargs.pop(p.name, p.default) for p in self.parameters.values() if p.kind is p.POSITIONAL_ONLY]
        return args, kwargs


def read_signature(function: Any) -> Signature:
    function = function.__func__ if isinstance(function, classmethod) else function
    if not callable(function):
        raise UsageError(f"A tool is a function, not {type(function).__name__}. Pass options by keyword.")
    layers = unwrap(function)
    inner = layers[-1]
    named = next(layer for layer in layers if not isinstance(layer, partial))
    name = getattr(named, "__name__", None) or re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", type(named).__name__).lower()
    if any(inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in (function, inner)):
        raise UsageError(f"{name} is a generator, but a tool has one result. Return a list instead.")
    try:
        found = list(inspect.signature(function, **UNEVALUATED).parameters.values())
    except ValueError as error:
        raise UsageError(f"{name} has no signature to read. Call it from a function of your own.") from error
    scope = getattr(function, "__qualname__", "").rpartition(".")[0]
    in_class = bool(scope) and not scope.endswith("<locals>")
    needs_self = in_class and bool(found) and found[0].name in ("self", "cls")
    fixed = {key for layer in layers if isinstance(layer, partial) for key in layer.keywords}
    namespace = _local_names(inner)
    parameters = {}
    for parameter in found[needs_self:]:
        if parameter.kind is parameter.VAR_POSITIONAL:
            raise UsageError(
                f"{name}: a model cannot fill *{parameter.name}. Write `{parameter.name}: list[...]`; "
                "if a decorator added it, give that decorator functools.wraps."
            )
        if parameter.name not in fixed:
            parameters[parameter.name] = parameter.replace(annotation=_hint(name, parameter, inner, namespace))
    injected = {key: kind for key, p in parameters.items() if (kind := _injected_type(p.annotation))}
    is_async = any(inspect.iscoroutinefunction(layer) for layer in layers)
    for key, kind in injected.items():
        if not is_async and kind.__name__ != "Context":
            raise UsageError(f"{name}: {key} is a {kind.__name__}, whose methods are async. Write `async def`.")
    # A callable object may be described by its `__call__` or by its class.
    doc = inspect.getdoc(inner if inner.__doc__ and not hasattr(named, "__name__") else named)
    return Signature(name, doc or "", parameters, injected, fixed, namespace, is_async, needs_self)


def read_docstring(doc: str) -> tuple[str, dict[str, str]]:
    """The description, and each parameter's, from a Google, NumPy, Sphinx or Epydoc docstring."""
    if "\n" not in doc:
        return doc, {}
    parsed = docstring_parser.parse(re.sub(r"\bArgs:\s+None\.?\s*?(\n|$)", r"\1", doc))  # which it cannot read
    described = {p.arg_name.lstrip("*"): collapse_whitespace(p.description) for p in parsed.params if p.description}
    return (parsed.description or "").strip(), described


def unwrap(function: Any) -> list[Any]:
    """The callable, what it wraps, and so on down to the function that was written."""
    if isinstance(function, partial):
        return [function, *unwrap(function.func)]
    if hasattr(function, "__wrapped__"):
        return [function, *unwrap(function.__wrapped__)]
    if inspect.isroutine(function) or inspect.isclass(function):
        return [function]
    return [function, *unwrap(function.__call__)]


def _local_names(function: Any) -> dict[str, Any]:
    """The names in the running scopes around a definition. A hint that is text keeps no hold on them."""
    names: dict[str, Any] = {}
    qualname = getattr(function, "__qualname__", "")
    frame: FrameType | None = sys._getframe()
    while frame:
        same_module = frame.f_globals is getattr(function, "__globals__", None)
        if same_module and qualname.startswith(f"{frame.f_code.co_qualname}."):
            names = {**frame.f_locals, **names}
        frame = frame.f_back
    return names | {parameter.__name__: parameter for parameter in getattr(function, "__type_params__", ())}


def _hint(owner: str, parameter: Parameter, function: Any, namespace: dict[str, Any]) -> Any:
    if parameter.annotation is parameter.empty:
        plain = type(parameter.default) in (bool, int, float, str, list, dict, tuple, set)
        return type(parameter.default) if plain else Any
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    module = getattr(function, "__globals__", None) or vars(sys.modules[function.__module__])
    try:
        hint = typing.get_type_hints(holder, module, namespace, include_extras=True)["hint"]
        return _portable(hint, namespace, {})
    except NameError as error:
        if error.name in _INJECTED:  # imported under TYPE_CHECKING
            kind = getattr(import_module(_INJECTED[error.name]), error.name)
            return _hint(owner, parameter, function, {**namespace, error.name: kind})
        raise UsageError(
            f"{owner}: the type of {parameter.name} cannot be found ({error}). Import it outside "
            "TYPE_CHECKING, or define it before the tool, at the top level of the module."
        ) from error


def _injected_type(hint: Any) -> type | None:
    if get_origin(hint) in (Annotated, Union, UnionType):
        members = get_args(hint)[:1] if get_origin(hint) is Annotated else set(get_args(hint)) - {NoneType}
        return _injected_type(*members) if len(members) == 1 else None
    bases = getattr(get_origin(hint) or hint, "__mro__", ())
    return next((base for base in bases if _INJECTED.get(base.__name__) == base.__module__), None)


def _portable(hint: Any, namespace: dict[str, Any], copies: dict[Any, Any]) -> Any:
    """The hint with each `typing.TypedDict` replaced by a twin, since pydantic refuses them before 3.12."""
    if sys.version_info >= (3, 12):
        return hint
    if typing.is_typeddict(hint):
        if hint not in copies:
            twin = copies[hint] = typing_extensions.TypedDict(hint.__name__, {})  # type: ignore[operator]
            fields = typing.get_type_hints(hint, localns=namespace, include_extras=True)
            twin.__annotations__ = {key: _portable(field, namespace, copies) for key, field in fields.items()}
            twin.__required_keys__, twin.__doc__ = hint.__required_keys__, hint.__doc__
        return copies[hint]
    args = tuple(_portable(arg, namespace, copies) for arg in get_args(hint))
    if args == get_args(hint):
        return hint
    origin: Any = Union if get_origin(hint) is UnionType else get_origin(hint)
    return origin[args if len(args) > 1 else args[0]]
