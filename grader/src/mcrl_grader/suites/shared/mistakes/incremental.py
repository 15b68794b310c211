"""Weighted importance sampling for Q, one update at a time: prediction and control."""

from collections.abc import Sequence
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes.ratios import behavior_chances, step_ratios
from mcrl_grader.suites.shared.mistakes.returns import episodes_used, returns, visits

Table = dict[Any, list[float]]


class Tables:
    """Q and C. Without a `target`, it is the greedy policy of Q."""

    def __init__(
        self, made: Made, q: Table, c: Table, behavior: Policy, target: Policy | None = None
    ) -> None:
        self.made, self.behavior, self.target = made, behavior, target
        self.q, self.c = ({state: list(row) for state, row in t.items()} for t in (q, c))
        if "one row shared by all states" in made:
            self.q = dict.fromkeys(q, next(iter(self.q.values())))
        if "count starts at one" in made:
            self.c = {state: [total + 1 for total in row] for state, row in c.items()}
        self._at_first = q
        self._weight, self._gain = 1.0, 0.0

    def learn(self, episodes: Sequence[Episode], gamma: float) -> "Tables":
        made = self.made
        for episode in episodes_used(made, episodes):
            if "counts restart each episode" in made:
                self.c = {state: [0.0] * len(row) for state, row in self.c.items()}
            if not self.target and "target fixed within an episode" in made:
                self._at_first = {state: row.copy() for state, row in self.q.items()}
            if "W carried across episodes" not in made:
                self._weight = 1.0
            rewards = [reward for _, _, reward in episode]
            gains = returns(made, rewards, gamma, self._gain)
            if made.get("episode read forwards") == 2:
                gains = returns(made, rewards[::-1], gamma)[::-1]
            if not self._learn_from(episode, gains) and "stops learning at the first exit" in made:
                break
        return self

    def _learn_from(self, episode: Episode, gains: list[float]) -> bool:
        """False if the episode was left early."""
        made, steps = self.made, list(range(len(episode)))
        counted = set(visits(made, episode, "every", True, set()))
        if "episode read forwards" not in made:
            steps.reverse()
        if self.target:
            ratios = step_ratios(made, episode, self.target, self.behavior)
        else:
            ratios = self._greedy_ratios(episode)
        early = made.get("a pair's own ratio in its weight")
        tests_first = "break before the update" in made
        tests_old = not self.target and "greedy test on the old Q" in made
        onward = made.get("no early exit")
        for t in steps:
            state, action, _ = episode[t]
            self._gain = gains[t]
            ratio = ratios[t] * (self._chance(state, action) if tests_first or tests_old else 1)
            if tests_first and not ratio:
                return False
            if early:
                self._multiply(ratio)
                if not self._weight and early == 1:
                    return False
            if t in counted:
                self._update(state, action, gains[t])
            if not (tests_first or tests_old):
                if not self.target and "b recomputed from Q" in made:
                    ratio = 1 / self._soft_chance(state, action, made["b recomputed from Q"])
                chance = self._chance(state, action)
                ratio *= 1 if onward == 1 and not self.target else chance
            elif made.get("break before the update") == 2:  # and tests again after it
                ratio *= self._chance(state, action)
            if not ratio and (onward == 2 or "skips instead of leaving" in made):
                self._weight = 1.0 if onward == 2 else self._weight
                continue
            if not ratio and not self.target:
                return False
            if not early:
                self._multiply(ratio)
            if self._weight <= made.get("tiny weights taken as 0", 0) and not onward:
                return False
        return True

    def _greedy_ratios(self, episode: Episode) -> list[float]:
        made = self.made
        if "no correction" in made or "b left out" in made:
            return [1.0] * len(episode)
        chances = behavior_chances(made, episode, self.behavior)
        if "multiplied by b" in made:
            return chances
        return [min(1 / b, made.get("ratios clipped", 1 / b)) for b in chances]

    def _multiply(self, ratio: float) -> None:
        made = self.made
        if "one-step ratios" in made:
            self._weight = ratio
        elif "ratios added" in made:
            self._weight += ratio
        else:
            self._weight *= ratio
        self._weight = min(self._weight, made.get("running weight clipped", self._weight))

    def _soft_chance(self, state: Any, action: int, epsilon: float) -> float:
        row = self.q[state]
        return epsilon / len(row) + (1 - epsilon) * (row[action] == max(row))

    def _chance(self, state: Any, action: int) -> float:
        """The greedy target's probability of the action. A given target's is in the ratio."""
        made = self.made
        if self.target:
            return 1.0
        row = self.q[state]
        if "target never improved" in made or "target fixed within an episode" in made:
            row = self._at_first[state]
        elif "greedy for the behavior" in made:
            row = list(self.behavior[state])
        elif "lowest value favoured" in made:
            row = [-value for value in row]
        elif "untried actions left out of the greedy test" in made:
            row = [v if c else -1e300 for v, c in zip(row, self.c[state], strict=True)]
        elif "0 taken to mean untried" in made:
            row = [value if value or a == action else -1e300 for a, value in enumerate(row)]
        elif "only two actions compared" in made:
            row = row[:2] + [min(row[action], max(row[:2]))] * (len(row) - 2)
        best = [a for a, value in enumerate(row) if value == max(row)]
        ties = made.get("tie rule")
        if ties:
            best = best[:1] if ties == 1 else best[-1:]
        is_greedy = action in best
        if "greedy test reversed" in made:
            return float(not is_greedy)
        if epsilon := made.get("soft target"):
            return float(epsilon / len(row) + (1 - epsilon) * is_greedy)
        return float(is_greedy)

    def _update(self, state: Any, action: int, gain: float) -> None:
        made, weight, row, totals = self.made, self._weight, self.q[state], self.c[state]
        weight = min(weight, made.get("weights clipped", weight))
        weight += made.get("small number added to the weights", 0)
        before = totals[action]
        if "ordinary IS" in made:
            totals[action] += 1
            row[action] += (weight * gain - row[action]) / totals[action]
            return
        if "visits counted for C" in made:
            totals[action] += 1
        elif "C overwritten" in made:
            totals[action] = weight
        else:
            totals[action] += weight
        total = sum(totals) if "counted by state" in made else totals[action]
        if form := made.get("count raised late"):
            total = before or {2: 0.0, 4: 1e300}.get(form, weight)
        size = weight / (total + made.get("small number added", 0))
        if "step not divided by C" in made:
            size = weight
        elif fixed := made.get("constant step size"):
            size = fixed * weight
        if "W left out of the step" in made:
            size /= weight
        if "W applied twice" in made:
            gain *= weight
        if "W on the return alone" in made:
            row[action] += (weight * gain - row[action]) / total
        elif "old value not subtracted" in made:
            row[action] += size * gain
        elif "old value overwritten" in made:
            row[action] = size * (gain - row[action])
        else:
            row[action] += (-size if "wrong sign" in made else size) * (gain - row[action])
        if "integer table" in made:
            row[action] = int(row[action])


def filled(policy: Policy, value: float) -> Table:
    return {state: [value] * len(row) for state, row in policy.items()}
