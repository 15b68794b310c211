"""Watching the card functions: the deck by its counts, the games on stacked decks."""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from mcrl_grader.api import RNG
from mcrl_grader.diagnosis import (
    Example,
    Finding,
    Model,
    Raised,
    Search,
    Subject,
    cause_of,
    explain_outcomes,
)
from mcrl_grader.suites.prediction import game_models, stacked_deck
from mcrl_grader.suites.shared.mistakes import GLOSSARY
from mcrl_grader.suites.shared.mistakes.playing import rate, strays

_NAMED = GLOSSARY.finding


def hands() -> list[dict[str, Any]]:
    return [{"cards": deck[: 1 + n % 5]} for n, deck in enumerate(stacked_deck.decks(120))]


def watch_deck(subject: Subject) -> list[Finding]:
    for draws in (5_200, 104_000):
        cards = subject.sample(draws, rng=RNG)
        if isinstance(cards, Raised):
            return [cause_of(cards)]
        if not all(isinstance(card, int | float) for card in cards):
            return [_NAMED("card is not a number")]
        if found := _deck_mistakes(cards):
            return found
    return []


def _deck_mistakes(cards: list[float]) -> list[Finding]:
    counts = Counter(cards)
    if len(counts) == 1:
        return [_NAMED("generator seeded again and again")]
    if {cards[start : start + 52].count(10) for start in range(0, 2080, 52)} == {16}:
        return [_NAMED("finite deck")]
    names = []
    if {11, 12} <= counts.keys():
        names.append("face cards above 10")
    elif 11 in counts:
        names.append("ace drawn as 11" if 1 not in counts else "a card worth 11")
    if 0 in counts:
        names.append("ranks from 0")
    elif 1 not in counts and 11 not in counts:
        names.append("no aces")
    if 10 not in counts:
        names.append("no tens")
    if names:
        return [_NAMED(name) for name in names]
    tens = [card == 10 for card in cards]
    shares = {"uniform 1–10 deck": 1 / 10, "11-card deck": 2 / 11, "12-card deck": 3 / 12}
    if strays(tens, 4 / 13):
        for name, share in (shares | {"14-card deck": 5 / 14}).items():
            chances = [(1 - share) / 9] * 9 + [share]
            if not any(strays([c == v for c in cards], p, 3.5) for v, p in enumerate(chances, 1)):
                return [_NAMED(name)]
    for value in range(10, 0, -1):
        if strays(flags := [card == value for card in cards], (4 if value == 10 else 1) / 13):
            seen = f" A {value} comes up in {rate(flags):.1%} of your draws."
            name, text = _NAMED("wrong card probabilities")
            return [Finding(name, text + seen)]
    return []


@cache
def _search(model: Model, cases: Callable[[], list[Any]]) -> Search:
    return Search(model, GLOSSARY, [Example({"first": n, "deck": deck}, 60) for n, deck in cases()])


def _stacked_mistakes(subject: Subject, search: Search) -> list[Finding]:
    match subject.observe(Path(stacked_deck.__file__)):
        case [{"value": stacked_deck.OWN_DECK}, _]:
            return [_NAMED("uniform 1–10 deck")]
        case [{"value": str(text)}, _]:
            try:
                results = list(json.loads(text))
            except (ValueError, TypeError, RecursionError):
                return []
            outcomes = [Raised(str(r.get("raised"))) if isinstance(r, dict) else r for r in results]
            if len(outcomes) != len(search.examples):
                return []
            if any(isinstance(each, Raised) for each in outcomes):  # perhaps the deck ran out
                return GLOSSARY.findings(search.explain(outcomes) or {})
            return explain_outcomes(search, outcomes)
    return []


def watch_dealer(subject: Subject) -> list[Finding]:
    totals = subject.sample(200, showing=6, rng=RNG)
    if isinstance(totals, Raised):
        return [cause_of(totals)]
    if found := _stacked_mistakes(
        subject, _search(game_models.play_dealer, stacked_deck.dealer_cases)
    ):
        return found
    if not all(isinstance(total, int | float) for total in totals):
        return []
    if len(set(totals)) == 1:
        return [Finding("", "Your dealer ends on the same total in every hand from a 6.")]
    if min(totals) < 17:
        return [Finding("", f"Your dealer can end on {min(totals):g}, which must draw again.")]
    return []


def watch_game(subject: Subject) -> list[Finding]:
    policy = dict.fromkeys(stacked_deck.sticking_on(12), (0.7, 0.3))
    hands = subject.sample(300, policy=policy, rng=RNG)
    if isinstance(hands, Raised):
        return [_policy_lookup(hands)]
    found = _stacked_mistakes(subject, _search(game_models.play_blackjack, stacked_deck.game_cases))
    try:
        return found or _drawing_mistakes(hands) or _fact_mistakes(hands)
    except (TypeError, ValueError, LookupError):  # the hands are not lists of steps
        return []


def _policy_lookup(raised: Raised) -> Finding:
    headline = re.sub(r"np\.\w+\((\w+)\)", r"\1", raised.message.partition("\n")[0])
    if state := re.fullmatch(r"KeyError: \((\d+), (\d+), \w+\)", headline):
        total, showing = map(int, state.groups())
        if total <= 10 and showing >= 12:
            return _NAMED("parts of the state in another order")
        if showing > 10:
            return _NAMED("ace drawn as 11" if showing == 11 else "dealer's total in the state")
        if total < 12:
            return _NAMED("policy asked below 12")
        if total > 21:
            return _NAMED("policy asked after a bust")
    return cause_of(raised)


def _drawing_mistakes(hands: list[Any]) -> list[Finding]:
    first = [hand[0][1] == 1 for hand in hands if hand]
    second = [hand[1][1] == 1 for hand in hands if hand[1:]]
    if not any(first):
        return [_NAMED("likeliest action taken")]
    if strays(first, 0.3) and not strays(first, 0.5, 4):
        return [_NAMED("policy ignored")]
    if len(second) > 20 and all(second) and not strays(first, 0.3):
        return [_NAMED("one draw for the whole episode")]
    return []


def _fact_mistakes(hands: list[Any]) -> list[Finding]:
    """What plain hands show, for a game that does not deal from `draw_card`."""
    steps = [step for hand in hands for step in hand]
    facts = {
        "Some hands have no step at all.": not all(hands),
        "A step holds a total below 12.": any(state[0] < 12 for state, _, _ in steps),
        "A step holds a total above 21.": any(state[0] > 21 for state, _, _ in steps),
        "A step before the last one pays.": any(s[2] for hand in hands for s in hand[:-1]),
        "No hand ends in a tie.": all(hand[-1][2] for hand in hands if hand),
        "A hand pays more than 1.": any(reward > 1 for _, _, reward in steps),
    }
    return [Finding("", fact) for fact, holds in facts.items() if holds]
