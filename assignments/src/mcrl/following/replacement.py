"""Proving that cards are dealt without replacement, whatever holds them and in whatever order.

From eight decks that moves a probability by a thousandth of itself, which plain sampling cannot
show. So trial runs first chart which draws decide a result, and how. Fresh runs are then steered
along the chart and weighed by the chance of their cards, which leaves almost no variance. The chart
is only a guess: a bad one makes the weights too small or too uneven, and proves nothing.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from copy import copy
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from mcrl.following.draws import Lost
from mcrl.following.excess import Excess, Question
from mcrl.following.shoes import RANKS, VALUES
from mcrl.following.steering import Cards, Slot, Source, Steering
from mcrl.values import plain

_FIRST_RUNS = 20
_MOST_DRAWS = 36  # in one run. More fill a buffer or shuffle by hand, and cannot be charted.
_MOST_UNSEEN = 8  # cards that may have left a shoe before its first draw
_LEAST_SHOES = 3  # different contents that draws must come from, for a shoe that is used up
_EXAMPLES, _MOST_TRIES = RANKS, 12_000  # an example for each rank, and the runs to find them in
_REACH = 7  # how many cards may follow the last that was seen to matter
_MOST_CONTEXTS = 200  # hands in which every card is tried, to find those that act alike
_NEGLIGIBLE = 2e-6  # of the chance that is asked about
_RARE = 0.1  # events less likely than this are only reached from an example
_MOST_NODES = 20_000
# Relative to the right chance. Less takes too long to prove, and more is some other mistake.
_LEAST_EXCESS, _MOST_EXCESS = 5e-4, 0.3
_CHART_ERROR = 0.03  # unplanned cards that are dealt early move a chart's chances
_ENOUGH_EXCESS, _ENOUGH_NODES = 0.003, 2000  # past both, proving is quicker than charting on
_PILOT = 300  # runs of a proof, before it is judged by its pace
_STAKE, _HOPELESS = 0.9, -12.0  # the share of the wealth that is bet, and the log wealth to stop at


class _Leaf(NamedTuple):
    """Cards that seem to settle an event, and their chance. Any two leaves differ in some slot."""

    plan: Cards
    chance: float


def find_excess(
    steering: Steering,
    load: Callable[[], Any],
    question: Question,
    level: float,
    has_time: Callable[[], bool],
) -> Excess | None:
    """An event that is proved too likely. For right code there is one with chance `level` at most.

    `load` gives the exercise for each run, which must keep nothing from the runs before.
    """
    try:
        with steering.active():
            return _Search(steering, load, question, has_time).excess(level)
    except Lost:
        return None


class _Search:
    def __init__(
        self,
        steering: Steering,
        load: Callable[[], Any],
        question: Question,
        has_time: Callable[[], bool],
    ) -> None:
        self._steering, self._load, self._question = steering, load, question
        self._has_time = has_time
        self._random = steering.noise

    def excess(self, level: float) -> Excess | None:
        is_used_up = self._suspect()
        examples = self._examples()
        influence = self._influence(examples)
        shuffles = Counter(source for source, _ in influence if source.shuffle is not None)
        if not is_used_up and max(shuffles.values(), default=0) < 2:
            return None  # one card from each shuffle is as good as a fresh draw
        slots = _in_order_of_dealing(influence, examples)
        examples = [{slot: each[slot] for slot in slots if slot in each} for each in examples]
        examples = self._with_alike_cards_merged(examples, slots, influence)
        examples = [self._varied(example, slots, n) for n, example in enumerate(examples)]
        later = [_put_off(example, slots, by) for by in (1, 2) for example in examples]
        law = self._question.law
        pools = [examples, examples + later] if shuffles else [examples]
        share = level / (len(pools) * len(law))
        for pool in pools:
            chart = self._chart(pool, slots)
            gains = {e: sum(leaf.chance for leaf in chart[e]) / law[e] - 1 for e in law}
            for event in sorted(law, key=gains.__getitem__, reverse=True):
                is_near = -_CHART_ERROR < gains[event] < _MOST_EXCESS
                if is_near and (found := self._proved(event, chart[event], share)):
                    return found
            if min(gains.values()) > -_LEAST_EXCESS / 10:  # nothing is missing from the chart
                break
        return None

    def _call(self) -> list[Any]:
        function, question = self._load(), self._question
        self._steering.seeds.clear()  # a file may well set one seed at its top and again in a call
        given = [copy(each) for each in question.arguments]
        return [plain(function(*given, self._steering.rng)) for _ in range(question.calls)]

    def _results(self, plan: Cards, rest: Cards | None = None, notes: bool = False) -> list[Any]:
        if not self._has_time():
            raise Lost
        results: list[Any] = self._steering.run(self._call, plan, rest, notes)
        return results

    def _event(self, plan: Cards, rest: Cards | None = None) -> str | None:
        return self._question.read(self._results(plan, rest))

    def _suspect(self) -> bool:
        """Whether a shoe is used up draw by draw. `Lost` unless one is, or else is shuffled."""
        shoes, firsts = set(), []
        for _ in range(_FIRST_RUNS):
            self._results({}, notes=True)
            if len(self._steering.shoes) > _MOST_DRAWS:
                raise Lost
            shoes |= {frozenset(shoe.items()) for shoe in self._steering.shoes}
            firsts += [Counter(s) for s in self._steering.shoes if sum(s.values()) > RANKS][:1]
        is_shuffled = any(source.shuffle is not None for source in self._steering.options)
        # A buffer of independent cards holds other ones each time.
        if any((firsts[0] - s).total() > min(_MOST_UNSEEN, s.total() / 8) for s in firsts):
            raise Lost
        if len(shoes) < _LEAST_SHOES and not is_shuffled:
            raise Lost
        return len(shoes) >= _LEAST_SHOES

    def _examples(self) -> list[Cards]:
        """The cards of some runs that gave one of the events."""
        examples: list[Cards] = []
        for _ in range(_MOST_TRIES):
            if self._question.read(self._results({}, notes=True)):
                examples.append(self._steering.seen)
            if len(examples) == _EXAMPLES:
                return examples
        raise Lost

    def _influence(self, examples: Sequence[Cards]) -> Counter[Slot]:
        """How often the results change when a slot alone is left to chance."""
        influence: Counter[Slot] = Counter()
        for cards in examples:
            results = self._results({}, cards)
            for slot in [*cards] * 3:
                others = {other: card for other, card in cards.items() if other != slot}
                influence[slot] += (
                    self._results({}, others) != results and not self._steering.ran_out
                )
        return +influence

    def _with_alike_cards_merged(
        self, examples: list[Cards], slots: Sequence[Slot], influence: Counter[Slot]
    ) -> list[Cards]:
        """Where cards have suits or numbers, those that always give the same results become one."""
        options = self._steering.options
        coded = [slot for slot in slots if len(options[slot[0]]) > RANKS]
        if not (telling := [slot for slot in influence.elements() if slot in coded]):
            return examples
        effects: dict[Hashable, dict[int, Any]] = {c: {} for s, _ in coded for c in options[s]}
        enough = _MOST_CONTEXTS
        for number in count():
            context = dict(self._one_of(examples))
            for slot in (self._one_of(telling), *(each for each in coded if each not in context)):
                context[slot] = self._one_of([*options[slot[0]]])
            slot = self._one_of(telling)
            for card, effect in effects.items():
                results = self._results({slot: card}, context, notes=True)
                seen = self._steering.seen
                context |= {s: seen[s] for s in seen if s[0].shuffle is None and s not in context}
                if not self._steering.ran_out:
                    effect[number] = results
            alike = _first_alike(effects)
            if len(set(alike.values())) >= VALUES:
                enough = min(enough, 2 * number + 8)
            if number >= enough:
                break
        for source, _ in coded:
            self._steering.alike[source], options[source] = alike, dict.fromkeys(alike.values())
        return [{s: alike[c] if s in coded else c for s, c in each.items()} for each in examples]

    def _varied(self, example: Cards, slots: Sequence[Slot], number: int) -> Cards:
        """With the card of that `number` wherever it does no harm, so that each card gets tried."""
        example = {**{slot: self._card(slot, number) for slot in slots}, **example}
        for slot in slots:
            changed = {**example, slot: self._card(slot, number)}
            example = changed if self._event({}, changed) else example
        return example

    def _chart(self, examples: Sequence[Cards], slots: Sequence[Slot]) -> dict[str, list[_Leaf]]:
        """For each event, plans that seem to give it whatever else is dealt.

        The likeliest plan that leaves the event open is split, by the card in one more slot.
        """
        chart: dict[str, list[_Leaf]] = defaultdict(list)
        law = self._question.law
        least, numbers = _NEGLIGIBLE * sum(law.values()), count(1)
        # The examples all give an event, so they alone would not show what it needs.
        runs_of_one_card = [{slot: self._card(slot, n) for slot in slots} for n in range(RANKS)]
        waiting: list[tuple[float, int, Cards]] = [(-1.0, 0, {})]
        left = {event: chance * (1 + _ENOUGH_EXCESS) for event, chance in law.items()}
        for node in range(_MOST_NODES):
            if not waiting or (node > _ENOUGH_NODES and min(left.values()) < 0):
                break
            plan = heapq.heappop(waiting)[2]
            events, weights, unplanned = [], [], set()
            for example in examples:
                events.append(self._event(plan, example))
                weights.append(self._steering.weight)
                unplanned |= (self._steering.reached & example.keys()) - plan.keys()
                if not unplanned:
                    break
            if (chance := sum(weights) / len(weights)) < least:
                continue
            if not any(events) and sum(law.values()) < _RARE:  # runs of one card cannot reach it
                continue
            others = (self._event(plan, cards) for cards in runs_of_one_card if unplanned)
            if len(set(events)) == 1 and all(other == events[0] for other in others):
                if event := events[0]:
                    chart[event].append(_Leaf(plan, chance))
                    left[event] -= chance
                continue
            for slot in filter(unplanned.__contains__, slots):
                if any(self._changes(plan, slot, examples, events)):
                    for card in self._steering.options[slot[0]]:
                        heapq.heappush(waiting, (-chance, next(numbers), {**plan, slot: card}))
                    break
        return chart

    def _changes(
        self, plan: Cards, slot: Slot, examples: Sequence[Cards], events: Sequence[str | None]
    ) -> Iterator[bool]:
        """For a few other cards in the slot of each example, whether its event changes."""
        for step in (5, 2, 9):
            for number, (example, event) in enumerate(zip(examples, events, strict=False)):
                yield self._event(plan, {**example, slot: self._card(slot, number + step)}) != event

    def _proved(self, event: str, leaves: Sequence[_Leaf], level: float) -> Excess | None:
        """Bet that the event is too likely, on runs that follow plans drawn by their chances.

        The plans exclude each other, so for right code a run's gain is on average at most 0. By
        Ville's inequality the wealth then ever reaches 1 / `level` with at most that probability.
        """
        ends, right = np.cumsum([leaf.chance for leaf in leaves]), self._question.law[event]
        log_wealth, gains, squares, runs = 0.0, 0.0, 0.0, 0
        while log_wealth > _HOPELESS:
            plan, chance = leaves[ends.searchsorted(self._random.random() * ends[-1])]
            happened = self._event(plan) == event
            gain = happened * self._steering.weight * float(ends[-1]) / chance / right - 1
            log_wealth += math.log1p(_STAKE * gain)
            gains, squares, runs = gains + gain, squares + gain**2, runs + 1
            if log_wealth > -math.log(level):
                return Excess(event, right * (1 + gains / runs))
            # Giving up early can fail nobody, so a rough bound on the excess will do.
            spread = math.sqrt(max(squares - gains**2 / runs, 0))
            if runs >= _PILOT and gains + 5 * spread < _LEAST_EXCESS * runs:
                break
        return None

    def _card(self, slot: Slot, number: int) -> Hashable:
        cards = [*self._steering.options[slot[0]]]
        return cards[number % len(cards)]

    def _one_of(self, items: Sequence[Any]) -> Any:
        return items[int(self._random.integers(len(items)))]


def _in_order_of_dealing(influence: Counter[Slot], examples: Sequence[Cards]) -> list[Slot]:
    """The slots that matter and those dealt soon after, with the most telling source first."""
    places: dict[Source, list[int]] = defaultdict(list)
    for (source, place), times in influence.most_common():
        places[source] += [place] * times
    slots: list[Slot] = []
    for source, telling in places.items():
        last = max(place for cards in examples for each, place in cards if each == source)
        is_dealt_from_the_end = 2 * sum(telling) > last * len(telling)
        if source.shuffle is not None and is_dealt_from_the_end:
            dealt = range(max(telling), max(min(telling) - _REACH, 0) - 1, -1)
        else:
            dealt = range(min(telling), max(telling) + _REACH + 1)
        slots += [(source, place) for place in dealt]
    return slots


def _put_off(example: Cards, slots: Sequence[Slot], by: int) -> Cards:
    """As if `by` more cards came early, as they do when the dealer plays first."""
    cards = dict(example)
    for source in {source for source, _ in slots if source.shuffle is not None}:
        own = [slot for slot in slots if slot[0] == source and slot in example]
        cards |= {slot: example[own[max(n - by, 0)]] for n, slot in enumerate(own)}
    return cards


def _first_alike(effects: Mapping[Hashable, Mapping[int, Any]]) -> dict[Hashable, Hashable]:
    """For each card, the first that had the same effect wherever both could be tried."""
    known: dict[Hashable, dict[int, Any]] = {}
    alike = {}
    for card, effect in effects.items():
        fitting = (
            k for k, its in known.items() if all(its.get(n, e) == e for n, e in effect.items())
        )
        alike[card] = next(fitting, card)
        known.setdefault(alike[card], {}).update(effect)
    return alike
