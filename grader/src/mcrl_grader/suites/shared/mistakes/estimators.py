"""The estimators that average one sample for each counted visit."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes.averages import Sample, Samples, means
from mcrl_grader.suites.shared.mistakes.ratios import step_ratios, weights
from mcrl_grader.suites.shared.mistakes.returns import episodes_used, returns, visits

Policies = tuple[Policy, Policy]  # target and behavior


def samples(
    made: Made,
    episodes: Sequence[Episode],
    gamma: float,
    *,
    rule: str = "first",
    by_pair: bool = False,
    policies: Policies | None = None,
    values_of: Callable[[Episode], list[float]] | None = None,
) -> Samples:
    """Each key's returns, or `values_of` an episode's steps. With `policies`, their weights too."""
    found: Samples = {}
    seen: set[Hashable] = set()
    values, products = [0.0], [1.0]
    for number, episode in enumerate(episodes_used(made, episodes), 1):
        if policies and "stops at a zero ratio" in made:
            episode = _after_last_zero(made, episode, policies[0])
        if not episode:
            continue
        chosen = visits(made, episode, rule, by_pair, seen)
        if rule == "first" and "return skips repeated visits" in made:
            episode = [episode[t] for t in sorted(set(chosen))]
            chosen = list(range(len(episode)))
        if values_of:
            values = values_of(episode)
        else:
            values = returns(made, [reward for _, _, reward in episode], gamma, values[0])
        products = (
            [1.0] * len(episode)
            if not policies
            else weights(made, step_ratios(made, episode, *policies), products[0])
        )
        if policies and rule == "first" and "weight skips repeated visits" in made:
            ratios = step_ratios(made, episode, *policies)
            products = weights(made, [r if t in chosen else 1.0 for t, r in enumerate(ratios)])
        keys: list[Hashable] = [step[:2] if by_pair else step[0] for step in episode]
        counts = Counter(keys)
        for t in chosen:
            sample = Sample(number, t, values[t], products[t], counts[keys[t]])
            found.setdefault(keys[t], []).append(sample)
    return found


def _after_last_zero(made: Made, episode: Episode, target: Policy) -> Episode:
    zeros = [t for t, (state, action, _) in enumerate(episode) if not target[state][action]]
    return episode[zeros[-1] + made["stops at a zero ratio"] - 1 :] if zeros else episode


def with_weight(made: Made, found: Samples) -> Samples:
    """Without the samples that a mistake about weights of 0 loses."""
    if not (form := made.get("zero weights dropped")):
        return found
    spoilt = {s.episode for each in found.values() for s in each if not s.weight and form == 2}
    kept = {
        key: [sample for sample in each if sample.weight and sample.episode not in spoilt]
        for key, each in found.items()
    }
    return {key: each for key, each in kept.items() if each}


def mean_table(made: Made, found: Samples, n_episodes: int) -> dict[Any, Any]:
    if "returns never averaged" in made:
        return {key: [sample.value for sample in each] for key, each in found.items()}
    return means(made, found, n_episodes)


def state_values(made: Made, episodes: Sequence[Episode], gamma: float, rule: str) -> Any:
    by_pair = "values of pairs" in made
    found = samples(made, episodes, gamma, rule=rule, by_pair=by_pair)
    return mean_table(made, found, len(episodes))


def action_values(made: Made, episodes: Sequence[Episode], gamma: float, n_actions: int) -> Any:
    """Q as first-visit sample means."""
    found = samples(made, episodes, gamma, by_pair=True)
    q: dict[Any, list[float]] = {}
    start = [float(made.get("starts from another value", 0))] * n_actions
    for (state, action), value in means(made, found, len(episodes), by_pair=True).items():
        q.setdefault(state, start.copy())[action] = value
    return q
