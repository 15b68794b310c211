"""Following a function's draws in the student's process. What the paths mean is decided outside."""

import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from mcrl.calls import invoke, substituted
from mcrl.envs import TableEnv
from mcrl.following.draws import Deck, Lost
from mcrl.following.excess import Excess
from mcrl.following.replacement import find_excess
from mcrl.following.sources import FollowedEnv, every_generator
from mcrl.following.steering import Steering
from mcrl.following.walks import Path, Walker, gives_cards
from mcrl.submission import Program
from mcrl_grader.sandbox.protocol import RNG, Env, Given
from mcrl_grader.sandbox.requests import FindExcess, Script, Walk

Load = Callable[[str, Mapping[str, object]], Any]
Proxies = Mapping[str, Callable[..., Any]]


def excess(program: Program, name: str, proxies: Proxies, request: FindExcess) -> Excess | None:
    """The code is loaded again for every run, so a shoe that it keeps is as new each time."""
    question, steering = request.question, Steering(request.seed, request.deck)
    load, overrides = program.load, dict(proxies)
    if deck := request.deck:
        own = cache(partial(load, deck.helper, proxies))
        if deck.helper in proxies or gives_cards(lambda rng: own()(rng), deck):
            overrides[deck.helper] = steering.draw_card
    load(name, overrides)
    usual_errors = program.setup_errors(name)

    def load_steered() -> Any:
        function = load(name, overrides)
        if program.setup_errors(name) != usual_errors:  # so this is not the student's program
            raise Lost
        return function

    end = time.process_time() + request.seconds
    return find_excess(
        steering, load_steered, question, request.level, lambda: time.process_time() < end
    )


class Follower:
    """One exercise, in a namespace of its own so that no followed value reaches a plain call."""

    def __init__(
        self,
        load: Load,
        name: str,
        proxies: Proxies,
        deck: Deck | None,
        encode: Callable[[Any], bytes],
    ) -> None:
        self._walker, self._encode = Walker(deck), encode
        self._answers: Mapping[tuple[Any, ...], Any] = {}
        self._runner = cache(self._new_runner)
        overrides = {each: partial(self._help, each, proxy) for each, proxy in proxies.items()}
        stand_in = {deck.helper: self._walker.draw_card} if deck else {}
        self._function = load(name, overrides | stand_in)
        self._replaced = self._follow_own_generator()
        self._own_helper: Callable[[], Any] | None = None
        if deck and deck.helper not in proxies:
            self._own_helper = partial(load, deck.helper, proxies)

    def walk(self, request: Walk) -> list[Path]:
        run, (cards, self._answers) = self._runner(request.case), request.stack
        with self._walker.following(self._globals()):
            return self._walker.walk(run, cards, most=request.most, seconds=request.seconds)

    def retrace(self, scripts: Sequence[Script], as_proof: bool) -> list[Path | None]:
        if as_proof and self._own_helper:
            self._walker.vouch_for(self._own_helper())
        runs = [self._runner(case) for case, _, _, _ in scripts]
        take = self._walker.prove if as_proof else self._walker.take
        paths: list[Path | None] = []
        with self._walker.following(every_generator() if as_proof else self._globals()):
            for run, (_, cards, self._answers, picks) in zip(runs, scripts, strict=True):
                try:
                    paths.append(take(run, picks, cards))
                except Lost:
                    paths.append(None)
        return paths

    def _follow_own_generator(self) -> list[object]:
        """Stand in for a generator at the top of the file, and give what must still be watched.

        Several may have been given one seed, so then none is followed.
        """
        namespace = getattr(self._function, "__globals__", {})
        own = {name: each for name, each in namespace.items() if type(each) is np.random.Generator}
        if len(own) == 1:
            namespace.update(dict.fromkeys(own, self._walker.rng))
        return list(own.values())

    def _globals(self) -> list[object]:
        return [*self._replaced, *getattr(self._function, "__globals__", {}).values()]

    def _new_runner(self, case: bytes) -> Callable[[], bytes]:
        env = None

        def followed(argument: Any) -> Any:
            nonlocal env
            if isinstance(argument, Env):
                env = env or self._walker.env(argument.mdp, argument.max_steps)
                return env
            if isinstance(argument, Given):
                raise TypeError("the draws of an author's own class are not followed")
            return self._walker.rng if argument is RNG else argument

        arguments = substituted(pickle.loads(case), followed)
        return partial(self._run, arguments, env)

    def _run(self, arguments: list[Any], env: FollowedEnv | None) -> bytes:
        if env:
            env.restart()
        given = [each.copy() if type(each) in (dict, list) else each for each in arguments]
        return self._encode((invoke(self._function, given), env.trace if env else None))

    def _help(self, name: str, proxy: Callable[..., Any], *positional: Any, **named: Any) -> Any:
        """A right helper draws in another process, so the stack must say what it gives."""
        given = (*positional, *named.values())
        values = [each for each in given if not isinstance(each, np.random.Generator | TableEnv)]
        if len(values) == len(given):
            return proxy(*positional, **named)
        answer = self._answers.get((name, *values))
        return self._walker.draws.lose() if answer is None else answer
