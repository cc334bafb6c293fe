"""A function, as a model sees it and as the toolbox calls it."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Concatenate, Generic, Self, TypedDict, Unpack, overload

from pydantic_core import to_jsonable_python
from typing_extensions import ParamSpec, TypeVar

from webhand.errors import ArgumentError, UsageError
from webhand.policy.domains import Domains
from webhand.tools.arguments import Arguments, SchemaArguments, TypedArguments
from webhand.tools.portable import portable
from webhand.tools.signature import Signature, read_docstring, read_signature, unwrap
from webhand.tools.traits import Traits

P = ParamSpec("P", default=...)
Q = ParamSpec("Q", default=...)
R = TypeVar("R", default=Any)
S = TypeVar("S", default=Any)

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # what every provider takes


class Options(TypedDict, total=False):
    """How a tool is offered and run. `tool` describes each option."""

    examples: Iterable[Mapping[str, Any]]
    domains: Domains | Iterable[str] | str | None
    approval: bool | Callable[[Any], Any]
    timeout: float | None
    background: bool
    replace: bool
    read_only: bool


class Tool(Generic[P, R]):
    """A function with a name, a description and a schema. Calling it calls the function, unchecked.

    Made by `tool` or `Tool.from_schema`. Each option of `tool` is an attribute.

    Attributes:
        description: All that a model is told of it, with its domains and examples.
        schema: The JSON Schema of its arguments.
        injected: The parameters that the toolbox supplies, and their types.
    """

    def __init__(
        self,
        function: Callable[P, R],
        signature: Signature,
        arguments: Arguments,
        name: str,
        description: str,
        **options: Unpack[Options],
    ) -> None:
        if not _NAME.fullmatch(name):
            raise UsageError(
                f"Providers refuse a tool called {name!r}. Give it a name= of up to 64 ASCII letters, "
                "digits, '_' and '-' that starts with a letter."
            )
        for option in options.keys() - Options.__optional_keys__:
            known = ", ".join(["name", "description", *Options.__annotations__])
            raise UsageError(f"{name}: a tool has no option {option!r}. Its options are {known}.")
        self.name = name
        self.schema = arguments.schema
        self.traits = Traits()
        self._arguments, self._summary, self._options = arguments, description, options
        self._adopt(function, signature)
        domains = options.get("domains")
        self.domains = domains if domains is None or isinstance(domains, Domains) else Domains(domains)
        self.approval = options.get("approval", False)
        self.timeout = options.get("timeout", 60)
        self.background = options.get("background", False)
        self.replace = options.get("replace", False)
        self.read_only = options.get("read_only", False)
        self.examples = tuple(options.get("examples", ()))
        if not (self.timeout is None or (isinstance(self.timeout, int | float) and self.timeout > 0)):
            raise UsageError(f"{name}: timeout is a number of seconds above 0, or None for no limit.")
        if not (isinstance(self.approval, bool) or callable(self.approval)):
            raise UsageError(f"{name}: approval is True, False, or a function that takes the call.")
        lines = [description, *([f"Works only on: {self.domains}"] if self.domains else [])]
        self.description = "\n".join([*lines, *map(self._show_example, self.examples)]).strip()

    @staticmethod
    def from_schema(
        name: str,
        description: str,
        schema: Mapping[str, Any],
        function: Callable[..., Any],
        **options: Unpack[Options],
    ) -> "Tool":
        """A tool whose arguments a JSON Schema describes. `function` gets them as keyword arguments."""
        arguments = SchemaArguments(name, schema)
        signature = _read_handler(name, function, arguments)
        return Tool(function, signature, arguments, name, description, **options)

    @property
    def portable_schema(self) -> dict[str, Any]:
        """`schema` as a model is shown it, without the constructs that some providers refuse."""
        return portable(self.schema)

    def parse(self, args: Mapping[str, Any] | str | None, *, unchecked: Collection[str] = ()) -> dict[str, Any]:
        """Keyword arguments of the function's own types, defaults included, or `ArgumentError`.

        Args:
            unchecked: Arguments whose values are not known yet. Only their names are checked.
        """
        return self._arguments.parse(self.name, args, unchecked)

    def invoke(self, kwargs: Mapping[str, Any]) -> Any:
        """Call the function with parsed and injected arguments. An async one gives its coroutine."""
        positional, keywords = self._signature.bind(dict(kwargs))
        return self.function(*positional, **keywords)

    @property
    def is_custom(self) -> bool:
        """Whether it is the user's own, or an MCP server's, and stands in for no built-in."""
        return not self.traits.builtin

    def with_traits(self, traits: Traits) -> Self:
        """A copy with these traits."""
        twin = copy(self)
        twin.traits = traits
        return twin

    def with_handler(self, handler: Callable[..., Any]) -> "Tool":
        """The same tool to a model, run by another function, which gets the arguments that it declares."""
        handler = handler.function if isinstance(handler, Tool) else handler
        handled: Tool = copy(self)
        handled._adopt(handler, _read_handler(self.name, handler, self._arguments))
        return handled

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self.function(*args, **kwargs)
        return result

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self: "Tool[Concatenate[S, Q], R]", instance: S, owner: type | None = None) -> "Tool[Q, R]": ...
    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        from_class = instance is None and not isinstance(self.function, classmethod)
        if from_class or not self._signature.needs_self:
            return self
        bound = copy(self)
        bound._adopt(self.function.__get__(instance, owner), replace(self._signature, needs_self=False))
        return bound

    def __repr__(self) -> str:
        return f"<Tool {self.name}({', '.join(self.schema['properties'])})>"

    def _adopt(self, function: Any, signature: Signature) -> None:
        self.function: Callable[..., Any] = function
        self.is_async = signature.is_async
        self.injected = signature.injected
        self._signature = signature
        # So that `inspect.signature`, `help` and other decorators see the function.
        self.__wrapped__, self.__name__, self.__doc__ = function, signature.name, signature.doc

    def _show_example(self, example: Mapping[str, Any]) -> str:
        if not isinstance(example, Mapping):
            raise UsageError(f"{self.name}: examples is a list of dicts, each with the arguments of one call.")
        try:
            self.parse(example)
        except ArgumentError as error:
            raise UsageError(f"{self.name}: correct or remove the example {example!r}. {error}") from None
        return f"Example: {json.dumps(dict(example), ensure_ascii=False, default=to_jsonable_python)}"


@overload
def tool(
    function: Callable[P, R],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[Options],
) -> Tool[P, R]: ...
@overload
def tool(
    *, name: str | None = None, description: str | None = None, **options: Unpack[Options]
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """Make a function into a tool. Its type hints give the schema, and its docstring the descriptions.

    A parameter typed `Page`, `Browser` or `Context` is supplied by the toolbox and hidden from the model.

    Args:
        function: A sync or async function, a method, a `functools.partial` or a callable object.
        name: In place of the function's name.
        description: In place of the docstring's text.
        examples: Example arguments, checked now and shown to the model.
        domains: The sites on which the tool may be called.
        approval: True, or a predicate on the call: the `approve` callback is asked first.
        timeout: Seconds that a call may take: 60 by default, None for no limit.
        background: The agent goes on while the tool runs, and gets the result later.
        replace: Take the place of the built-in tool of the same name.
        read_only: The tool changes nothing. MCP clients are told so.

    Raises:
        UsageError: The function cannot work as a tool. The message names the fix.
    """
    if function is None:
        return lambda function: tool(function, name=name, description=description, **options)
    # A tool that is wrapped or decorated again keeps what it declared, its approval and domains above all.
    layers = unwrap(function) if callable(function) else []
    if earlier := next((layer for layer in layers if isinstance(layer, Tool)), None):
        name, description = name or earlier.name, description or earlier._summary
        options = earlier._options | options
    if isinstance(function, Tool):
        function, signature, arguments = function.function, function._signature, function._arguments
    else:
        signature = read_signature(function)
        summary, described = read_docstring(signature.doc)
        arguments, description = TypedArguments(signature, described), description or summary
    made = Tool(function, signature, arguments, name or signature.name, description or "", **options)
    made.traits = earlier.traits if earlier else made.traits
    if not made._summary.strip():
        raise UsageError(f"{made.name} has no description for the model. Add a docstring, or description=.")
    return made


def as_tool(function: Callable[..., Any]) -> Tool:
    """The tool itself, or a plain function made into one."""
    made = function if isinstance(function, Tool) else tool(function)
    if made._signature.needs_self:
        raise UsageError(f"{made.name} is a method. Take it from an object, not from its class.")
    return made


def _read_handler(name: str, handler: Callable[..., Any], arguments: Arguments) -> Signature:
    signature = read_signature(handler)
    offered = arguments.always | set(arguments.schema["properties"])
    for key in signature.injected.keys() & offered:
        raise UsageError(f"{name} has an argument called {key}. Rename that parameter of {signature.name}.")
    for parameter in signature.arguments:
        required = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
        if required and parameter.name not in arguments.always:
            raise UsageError(
                f"{signature.name} needs {parameter.name}, but {name} always has only: "
                f"{', '.join(sorted(arguments.always)) or 'no arguments'}. Remove it, or give it a default."
            )
    return signature
