"""What the rest of webhand must know of a tool beyond its schema. Each built-in declares its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

TARGET_ARGS = ("target", "source", "destination")


@dataclass(frozen=True)
class Requirement:
    """An option that a tool cannot be offered without, or, with `absent`, beside.

    Attributes:
        flag: The command line's way to set that option, if it has one.
    """

    option: str
    flag: str | None = None
    absent: bool = False


@dataclass(frozen=True)
class Traits:
    """A user's tool has the defaults, unless it replaces a built-in and so takes that one's.

    Attributes:
        builtin: It is a built-in tool, or stands in for one.
        target_args: The arguments that name an element. The first that is given is the one that it acts on.
        url_arg: The argument that is an address. A variable in it is escaped.
        acts_on_focus: With no target, it acts on the element that has the focus.
        aims: Its first move is to scroll to its target, which must be "enabled", or only "visible".
        navigation: It "opens" a page whatever the tab showed, or "moves" in the tab's history. Either way, an earlier
            navigation in the same turn does not change what it means.
        composite: It does its work by calling other tools as its steps.
        uses: The tools that it needs as steps, even if they are excluded.
        in_act: The `act` tool may use it.
        replaced_by_computer: In computer mode the provider's own tool does its work, so the model is not shown it.
        stands_for: It is a step of computer use only, which could do the work of these tools. Their rules hold for it.
        requires: What it needs in order to be offered.
        describe: Gives more for its description, from the toolbox's options.
        repeats: How many times as often as other tools a model may repeat it with the same result.
        runs_script: Its arguments are a script, in which the interpreter fills in the variables.
            yields_name: A user's tool may have its name without `replace=True`, and then has nothing to do with it.
            pure: It only computes a value from its arguments, so a script calls it directly and not as a step.
        memory_is_note: Its `memory` is the model's own note. Old notes may be dropped when the history is compacted.
    """

    builtin: bool = False
    target_args: tuple[str, ...] = TARGET_ARGS
    url_arg: str | None = None
    acts_on_focus: bool = False
    aims: Literal["enabled", "visible"] | None = None
    navigation: Literal["opens", "moves"] | None = None
    composite: bool = False
    uses: tuple[str, ...] = ()
    in_act: bool = False
    replaced_by_computer: bool = False
    stands_for: tuple[str, ...] = ()
    requires: Requirement | None = None
    describe: Callable[[Mapping[str, Any]], str] | None = None
    repeats: int = 1
    runs_script: bool = False
    yields_name: bool = False
    pure: bool = False
    memory_is_note: bool = False

    def target_in(self, args: Mapping[str, Any]) -> Any:
        """The target that a call with these arguments acts on, or None."""
        return next(filter(None, map(args.get, self.target_args)), None)
