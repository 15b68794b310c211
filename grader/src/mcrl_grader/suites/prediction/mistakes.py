"""Models of this assignment's exercises, for diagnosis."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from mcrl.mdp import Episode
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.prediction import card_mistakes, episode_mistakes, game_models
from mcrl_grader.suites.shared.mistakes import GLOSSARY as GLOSSARY
from mcrl_grader.suites.shared.mistakes.averages import rounded, stepped
from mcrl_grader.suites.shared.mistakes.checkpoints import at_checkpoints
from mcrl_grader.suites.shared.mistakes.estimators import samples, state_values
from mcrl_grader.suites.shared.mistakes.returns import returns

Episodes = Sequence[Episode]


def discounted_returns(made: Made, rewards: Sequence[float], gamma: float) -> Any:
    found = [rounded(made, g) for g in returns(made, rewards, gamma)]
    if "only the first entry" in made:
        return found[0]
    if "one entry too many" in made:
        return [*found, 0]
    if form := made.get("first step skipped"):
        return found[1:] if form == 1 else [0, *found[1:]]
    return found[:-1] if "last step skipped" in made else found


def constant_alpha_prediction(made: Made, episodes: Episodes, gamma: float, alpha: float) -> Any:
    alpha = 1 - alpha if "α and 1 − α swapped" in made else made.get("α fixed", alpha)
    if "α and γ swapped" in made:
        alpha, gamma = gamma, alpha
    values = {}
    for state, each in samples(made, episodes, gamma).items():
        if "zero returns dropped" in made:
            each = [sample for sample in each if sample.value] or each
        counts = range(1, len(each) + 1)
        sizes = [alpha] * len(each)
        if "sample means for constant steps" in made:
            sizes = [1 / n for n in counts]
        elif form := made.get("α shrinks"):
            sizes = [alpha / (n if form == 1 else each[n - 1].episode) for n in counts]
        elif "α as a floor" in made:
            sizes = [max(alpha, 1 / n) for n in counts]
        values[state] = rounded(made, stepped(made, [sample.value for sample in each], sizes))
    return values


def value_snapshots(
    made: Made, episodes: Episodes, gamma: float, checkpoints: Sequence[int]
) -> Any:
    def snapshot(used: Episodes) -> list[Any]:
        rule = "every" if "every visit counted" in made else "first"
        counts = {s: len(each) for s, each in samples(made, used, gamma, rule=rule).items()}
        return [state_values(made, used, gamma, "first"), counts]

    used = at_checkpoints(made, episodes, checkpoints)
    snapshots = [snapshot(each) for each in used]
    if "values forget earlier episodes" in made:
        for pair, start, end in zip(snapshots, [0, *checkpoints], checkpoints, strict=False):
            pair[0] = snapshot(episodes[start:end])[0]
    if form := made.get("snapshots share a table"):
        last = snapshots[-1] if form % 2 else snapshot(episodes)
        shared = [(1,), (0, 1), (0,)][int(form - 1) // 2]
        return [[last[i] if i in shared else pair[i] for i in (0, 1)] for pair in snapshots]
    return [pair[::-1] for pair in snapshots] if "results in another order" in made else snapshots


MODELS = {
    "discounted_returns": discounted_returns,
    "first_visit_prediction": partial(state_values, rule="first"),
    "every_visit_prediction": partial(state_values, rule="every"),
    "constant_alpha_prediction": constant_alpha_prediction,
    "hand_value": game_models.hand_value,
    "value_snapshots": value_snapshots,
}
CASES = {"hand_value": card_mistakes.hands()}
WATCHES = {
    "generate_episode": episode_mistakes.watch,
    "draw_card": card_mistakes.watch_deck,
    "play_dealer": card_mistakes.watch_dealer,
    "play_blackjack": card_mistakes.watch_game,
}
