"""A sequence of method calls, which is how an exercise that is a class is tried out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from mcrl.values import Placeholder, plain, show

_MOST_SHOWN = 50


class MethodCall(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    is_kept: bool


@dataclass
class Calls(Placeholder):
    """As a case's last argument: make an instance from the others, and call these methods on it.

    The case's result is a list of what each `ask` returned.

    >>> invoke(list, [(3, 1), Calls().do("append", 1).ask("count", 1).ask("pop", 0)])
    [2, 3]
    """

    steps: list[MethodCall] = field(default_factory=list)

    def do(self, method: str, /, *arguments: Any) -> Self:
        """Add a call whose result is ignored."""
        self.steps.append(MethodCall(method, arguments, False))
        return self

    def ask(self, method: str, /, *arguments: Any) -> Self:
        """Add a call whose result is kept, or the reading of an attribute or a property."""
        self.steps.append(MethodCall(method, arguments, True))
        return self

    def __repr__(self) -> str:
        shown = [
            f"{step.method}({', '.join(map(show, step.arguments))})"
            for step in self.steps[:_MOST_SHOWN]
        ]
        return "; ".join(shown + ["..."] * (len(self.steps) > _MOST_SHOWN))


def invoke(exercise: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """The result of one case, whether the exercise is a function or a class."""
    if not arguments or not isinstance(arguments[-1], Calls):
        return exercise(*arguments)
    instance, results = exercise(*arguments[:-1]), []
    for method, given, is_kept in arguments[-1].steps:
        copies = [deepcopy(each) if type(each) in (dict, list) else each for each in given]
        member = getattr(instance, method)
        is_read = is_kept and not given and not callable(member)
        result = member if is_read else member(*copies)
        if is_kept:
            results.append(plain(result))  # a copy, since the next call may change it
    return results


def every_argument(arguments: Iterable[Any]) -> Iterator[Any]:
    """With those of the method calls."""
    for argument in arguments:
        if isinstance(argument, Calls):
            yield from (each for step in argument.steps for each in step.arguments)
        else:
            yield argument


def substituted(arguments: Sequence[Any], substitute: Callable[[Any], Any]) -> list[Any]:
    """With `substitute(argument)` in the place of `every_argument`."""

    def in_step(step: MethodCall) -> MethodCall:
        return MethodCall(step.method, tuple(map(substitute, step.arguments)), step.is_kept)

    return [
        Calls([*map(in_step, each.steps)]) if isinstance(each, Calls) else substitute(each)
        for each in arguments
    ]
