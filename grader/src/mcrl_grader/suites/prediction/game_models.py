"""Blackjack with mistakes, played from a stacked deck."""

from collections.abc import Callable, Sequence
from typing import Any

from mcrl_grader.diagnosis import Made


def hand_value(made: Made, cards: Sequence[int]) -> Any:
    total, usable = _valued(made, cards)
    if "any ace is usable" in made:
        usable = 1 in cards
    elif "ace never reported usable" in made:
        usable = False
    elif "usable ace not added" in made:
        total = sum(cards)
    elif "usable tested after adding" in made:
        usable = 1 in cards and total + 10 <= 21
    elif "usable ace reversed" in made:
        usable = not usable
    return total, usable


def _valued(made: Made, cards: Sequence[int]) -> tuple[int, bool]:
    total, aces = sum(cards), cards.count(1)
    if "ace always 1" in made:
        return total, False
    if form := made.get("ace never demoted"):
        return total + 10 * [bool(aces), aces, cards[0] == 1][form - 1], bool(aces)
    if "all aces alike" in made:
        is_soft = aces > 0 and total + 10 * aces <= 21
        gain = 10 * aces if made["all aces alike"] == 1 else 10
        return (total + gain, True) if is_soft else (total, False)
    if "every ace gains 10" in made and aces and total <= 11:
        return total + 10 * aces, True
    if "only one ace demoted" in made:
        high = aces - 1 if aces and total + 10 * aces > 21 else aces
        return total + 10 * high, high > 0
    if form := made.get("ace settled when drawn"):
        running, is_soft = 0, False
        for place, card in enumerate(cards):
            is_high = card == 1 and running + 11 <= 21 and (form == 1 or place > 0)
            running, is_soft = running + card + 10 * is_high, is_soft or is_high
        return running, is_soft
    if "ace demoted again and again" in made or "usable ace forgotten" in made:
        return _with_a_flag(made, cards)
    if form := made.get("first ace counts 1"):
        aces = cards[1:].count(1) if form == 1 or cards[0] != 1 else 0
    elif "drawn aces always 1" in made:
        aces = cards[:1].count(1)
    elif "late aces always 1" in made:
        aces = cards[:2].count(1)
    elif "usable ace without an ace" in made:
        aces = 1
    limit = 10 if "soft 21 missed" in made else 12 if "soft 22 allowed" in made else 11
    if "ace adds 11" in made and aces and total <= limit - 2 + made["ace adds 11"]:
        return total + 11, True
    return (total + 10, True) if aces and total <= limit else (total, False)


def _with_a_flag(made: Made, cards: Sequence[int]) -> tuple[int, bool]:
    """A running total, with one flag for whether an ace counts 11."""
    total, is_soft, form = 0, False, made.get("usable ace forgotten")
    for card in cards:
        is_high = card == 1 and (total <= 10 or form == 2)
        total += card + 10 * is_high
        is_soft = is_high or (is_soft and form != 1)
        if total > 21 and is_soft:
            total, is_soft = total - 10, not form
    return total, is_soft


def dealer(made: Made, cards: list[int], draw: Callable[[], int], aces: Made, beat: int = 0) -> int:
    """`aces` are the mistakes in valuing a hand, and `beat` is the player's total."""
    if form := made.get("card shown ignored"):
        cards = [draw()] if form == 1 else []
    elif "card shown counted twice" in made:
        cards = [cards[0], *cards]
    stand = made.get("dealer's threshold", 17)
    if "dealer hits 17" in made:
        stand = 18
    elif "dealer stands on 16" in made:
        stand = 16
    elif beat and "dealer plays against the total" in made:
        stands = beat, beat + 1, max(17, beat), min(17, beat + 1)
        stand = stands[made["dealer plays against the total"] - 1]
    if "dealer's ace always 1" in made:
        aces = {"ace always 1": 1}
    elif "dealer's ace never demoted" in made:
        aces = {"ace never demoted": made["dealer's ace never demoted"]}
    most, before = made.get("dealer's cards capped", 99), 0
    while True:
        total, is_soft = _valued(aces, cards) if cards else (0, False)
        if total >= stand and not beat and "total before the last card" in made:
            return before
        if len(cards) >= most:
            return max(17, total) if "raised to 17" in made else total
        draws_again = is_soft and (
            (total == 17 and "dealer hits soft 17" in made)
            or (17 <= total < 21 and "dealer hits soft totals" in made)
        )
        if total >= stand and not draws_again:
            break
        cards, before = [*cards, draw()], total
    if "hard total returned" in made:
        return sum(cards)
    if total > 21 and (form := made.get("bust total not returned")):
        return [0, -1, 21][int(form) - 1]
    return 22 if total > 21 and "every bust is 22" in made else total


def play_dealer(made: Made, showing: int, deck: Sequence[int]) -> int:
    draw = list(deck[::-1]).pop
    return dealer(made, [showing], draw, made)


def _deal(made: Made, draw: Callable[[], int]) -> tuple[list[int], list[int]]:
    """The player's cards and the dealer's. The order of the deal is the student's choice."""
    orders = ("d*", "dd*", "ppd*", "ppdd*", "*d", "*dd", "pdp*", "pdpd*")
    hands: dict[str, list[int]] = {"p": [], "d": []}
    for turn in orders[made.get("order of the deal", 0)]:
        if turn != "*":
            hands[turn].append(draw())
            continue
        lowest = made.get("automatic hits end elsewhere", 12)
        if "only one automatic hit" in made:
            hands["p"] += [draw() for _ in range(2 - len(hands["p"]))]
            hands["p"] += [draw()] if hand_value(made, hands["p"])[0] < 12 else []
            continue
        while len(hands["p"]) < 2 or hand_value(made, hands["p"])[0] < lowest:
            again = "low hands dealt again" in made
            hands["p"] = [draw(), draw()] if again else [*hands["p"], draw()]
    return hands["p"], hands["d"]


def play_blackjack(made: Made, stick_on: int, deck: Sequence[int]) -> Any:
    draw = list(deck[::-1]).pop
    cards, held = _deal(made, draw)
    showing = 11 if held[0] == 1 and "ace drawn as 11" in made else held[0]
    if len(held) > 1 and "hidden card dealt anew" in made:
        held = held[:1]
    episode: list[Any] = []
    if "automatic hits recorded" in made:
        episode = [
            ((t, showing, u), 1, 0)
            for t, u in (hand_value(made, cards[:n]) for n in range(2, len(cards)))
        ]
    total, usable = opening = hand_value(made, cards)
    is_natural = total == 21 and len(cards) == 2
    while True:
        state = (total, showing, opening[1] if "usable ace never updated" in made else usable)
        sticks = ((opening[0] if "state never advanced" in made else total) >= stick_on) != (
            "actions swapped" in made
        )
        if "fixed rule for the policy" in made:
            sticks = total >= made["fixed rule for the policy"]
        if "state never advanced" in made:
            state = (opening[0], showing, opening[1])
        if (is_natural and "naturals end the hand" in made) or (
            total == 21 and "21 sticks by itself" in made
        ):
            sticks = True
        if sticks:
            compared = opening[0] if "first total compared" in made else total
            reward = _showdown(made, compared, held, draw, is_natural and not episode, len(cards))
            if "stick not recorded" in made and episode:
                episode[-1] = (*episode[-1][:2], reward)
            else:
                episode.append((state, 0, reward))
            break
        if usable and "usable ace lost at a hit" in made:
            cards = [total]
        cards.append(draw())
        total, after = hand_value(made, cards)
        is_bust = total > 21 or (total == 21 and "21 taken for a bust" in made)
        is_bust |= usable and not after and "soft hand busts" in made
        usable = after
        if "next state recorded" in made or (is_bust and "bust total recorded" in made):
            state = (total, showing, usable)
        if not is_bust:
            episode.append((state, 1, 0))
            continue
        reward = 0 if "bust pays nothing" in made else -1
        if "dealer plays after a bust" in made and (final := dealer(made, held, draw, {})) > 21:
            reward = [0, 1, int(final == total) - 1][made["dealer plays after a bust"] - 1]
        if "bust not recorded" not in made:
            episode.append((state, 1, reward))
        break
    return _rewritten(made, episode)


def _showdown(
    made: Made, total: int, held: list[int], draw: Callable[[], int], is_natural: bool, cards: int
) -> float:
    if form := made.get("every showdown ends alike"):
        return float(form - 2)
    if cards >= 5 and "five cards always win" in made:
        return 1
    if is_natural and "naturals always win" in made:
        return 1
    dealers = held.copy()

    def draw_for_dealer() -> int:
        dealers.append(draw())
        return dealers[-1]

    final = dealer(made, held, draw_for_dealer, {}, total)
    dealer_is_natural = final == 21 and len(dealers) == 2
    if is_natural and not dealer_is_natural and "naturals beat a drawn 21" in made:
        return 1
    if final > 21 and "bust dealer wins" not in made:
        reward = 0 if "bust dealer pays nothing" in made else 1
    elif total == final:
        reward = -1 if "ties lose" in made else 1 if "ties win" in made else 0
    else:
        reward = 1 if (total > final) != ("comparison reversed" in made) else -1
    if is_natural and (form := made.get("naturals rewarded")) and (reward == 1 or form == 2):
        return 1.5
    return max(reward, 0) if "losses pay nothing" in made else reward


def _rewritten(made: Made, episode: list[Any]) -> list[Any]:
    if "final reward at every step" in made:
        return [(state, action, episode[-1][2]) for state, action, _ in episode]
    if "only the last step recorded" in made:
        return episode[-1:]
    if "actions recorded the other way round" in made:
        return [(state, 1 - action, reward) for state, action, reward in episode]
    if "rewards from the dealer's side" in made:
        return [(state, action, -reward) for state, action, reward in episode]
    return episode
