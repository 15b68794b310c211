"""Public checks of `prediction`."""

from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import Any

from mcrl.mdp import MDP, Outcome, State
from mcrl.public import Call, Exercise, Maths, Probe, Witness, Written
from mcrl.public.deferred import exact
from mcrl.values import plain, show

_ONCE_EACH = [[("A", 0, 1), ("B", 0, 2), ("C", 0, 4)]]
_TWO_EPISODES = [[("A", 0, 2)], [("B", 0, 1), ("A", 0, 6)]]
_REPEAT = [[("A", 0, 1), ("B", 0, 2), ("A", 0, 4)], [("A", 0, 8)]]
_OTHER_ACTION = [[("A", 0, 1), ("B", 0, 2), ("A", 1, 4)]]
_STATES = list(product(range(12, 22), range(1, 11), (False, True)))


def _rng() -> Any:
    import numpy as np

    return np.random.default_rng(0)


def _env(mdp: MDP, max_steps: int | None = None, seed: int | None = None) -> Any:
    from mcrl.envs import TableEnv

    return TableEnv(mdp, max_steps, seed)


def _share(count: int, total: int, low: float, high: float, usual: str) -> str:
    """A verdict on a frequency. Right work leaves these bounds less than once in a million."""
    if count in (0, total):
        return "always" if count else "never"
    return "too seldom" if count < low * total else "too often" if count > high * total else usual


def _walk(max_steps: int | None) -> Callable[[Any], object]:
    def observe(generate_episode: Any) -> object:
        moves: dict[State, Outcome] = {
            "A": Outcome(1.0, "B", 1.0),
            "B": Outcome(1.0, "C", 2.0),
            "C": Outcome(1.0, None, 4.0),
        }
        mdp = MDP({state: ((move,), (move,)) for state, move in moves.items()}, {"A": 1.0})
        policy = {"A": (0.0, 1.0), "B": (1.0, 0.0), "C": (0.0, 1.0)}
        # Only the actions of a wrong solution vary, so many tries give a steady observation.
        env, rng = _env(mdp, max_steps), _rng()
        first, *rest = (plain(generate_episode(env, policy, rng)) for _ in range(12))
        if all(other == first for other in rest):
            return first
        return "a different result from call to call"

    return observe


def _coin_flips(generate_episode: Any) -> object:
    end = (Outcome(1.0, None, 0.0),)
    mdp = MDP({"A": (end, end), "B": (end, end)}, {"A": 0.5, "B": 0.5})
    env, rng, policy = _env(mdp, seed=0), _rng(), dict.fromkeys("AB", (0.25, 0.75))
    steps = [step for _ in range(400) for step in list(generate_episode(env, policy, rng))[-1:]]
    starts = _share(sum(step[0] == "A" for step in steps), 400, 0.35, 0.65, "about 1 in 2")
    ones = _share(sum(step[1] == 1 for step in steps), 400, 0.62, 0.87, "about 3 in 4")
    return f"starts in A: {starts}; action 1: {ones}"


def _long_stay(generate_episode: Any, steps: int = 1100) -> str:
    stay = (Outcome(1.0, "A", 0.0),)
    env = _env(MDP({"A": (stay, stay)}, {"A": 1.0}), steps)
    try:
        actions = [int(step[1]) for step in generate_episode(env, {"A": (0.5, 0.5)}, _rng())]
    except RecursionError:  # the grader allows deeper calls than Python does by default
        if steps < 1000:
            raise
        return _long_stay(generate_episode, 600)
    length = "all" if len(actions) == steps else len(actions)
    return f"{length} steps, with {'both actions' if len(set(actions)) > 1 else 'one action'}"


def _cards_seen(draw_card: Any) -> object:
    rng = _rng()
    return sorted({plain(draw_card(rng)) for _ in range(400)})


def _tens(draw_card: Any) -> str:
    rng = _rng()
    tens = sum(draw_card(rng) == 10 for _ in range(6000))
    return "about 1 in 10 or less" if tens < 900 else _share(tens, 6000, 0.278, 0.34, "4 in 13")


def _packs(draw_card: Any) -> str:
    rng = _rng()
    tens = {sum(draw_card(rng) == 10 for _ in range(52)) for _ in range(20)}
    return "always 16" if tens == {16} else "not always 16"


def _dealer_totals(play_dealer: Any, showing: int, hands: int) -> Counter[Any]:
    rng = _rng()
    return Counter(min(plain(play_dealer(showing, rng)), 22) for _ in range(hands))


def _dealer_stops(play_dealer: Any) -> object:
    return ["bust" if t == 22 else t for t in sorted(_dealer_totals(play_dealer, 6, 300))]


def _dealer_from_ten(play_dealer: Any) -> str:
    totals = _dealer_totals(play_dealer, 10, 1200)
    twenty = _share(totals[20], 1200, 0.265, 0.42, "about 34%")
    return f"20: {twenty}; 21: {_share(totals[21], 1200, 0.066, 0.17, 'about 11%')}"


def _dealer_from_ace(play_dealer: Any) -> str:
    totals = _dealer_totals(play_dealer, 1, 1600)
    seventeen = _share(totals[17], 1600, 0.088, 0.22, "about 13%")
    return f"17: {seventeen}; bust: {_share(totals[22], 1600, 0.07, 0.165, 'about 12%')}"


def _hands(play_blackjack: Any, hit: float, count: int) -> list[Any]:
    rng, policy = _rng(), dict.fromkeys(_STATES, (1 - hit, hit))
    return [list(play_blackjack(policy, rng)) for _ in range(count)]


def _sticking(play_blackjack: Any) -> str:
    steps = [step for hand in _hands(play_blackjack, 0.0, 400) for step in hand]
    actions, rewards = (sorted({float(step[place]) for step in steps}) for place in (1, 2))
    lowest = min(state[0] for state, _, _ in steps)
    return f"totals from {lowest:g}; actions {show(actions)}; rewards {show(rewards)}"


def _hitting(play_blackjack: Any) -> str:
    hands = _hands(play_blackjack, 1.0, 400)
    steps = [step for hand in hands for step in hand]
    ends = [hand[-1] for hand in hands if hand]
    faults = {
        "a hand has no steps": len(ends) < len(hands),
        "the player sticks": any(action == 0 for _, action, _ in steps),
        "a state is above 21": any(state[0] > 21 for state, _, _ in steps),
        "a soft hand ends": any(state[2] and action == 1 for state, action, _ in ends),
        "a bust does not pay -1": any(a == 1 and reward != -1 for _, a, reward in ends),
        "an earlier step pays": any(step[2] for hand in hands for step in hand[:-1]),
    }
    return "; ".join(fault for fault, found in faults.items() if found) or "hits until bust"


def _mixing(play_blackjack: Any) -> str:
    hits = sum(hand[0][1] == 1 for hand in _hands(play_blackjack, 0.25, 400) if hand)
    return _share(hits, 400, 0.13, 0.38, "about 1 in 4")


def _after_hits(play_blackjack: Any) -> str:
    hands = _hands(play_blackjack, 0.25, 200)
    sticks = any(len(hand) > 1 and hand[-1][1] == 0 for hand in hands)
    policy, rng = {s: (0.0, 1.0) if s[0] < 21 else (1.0, 0.0) for s in _STATES}, _rng()
    ends = [step for _ in range(150) for step in list(play_blackjack(policy, rng))[-1:]]
    loses = any(state[0] == 21 and action == 0 and reward < 0 for state, action, reward in ends)
    return (
        f"a stick follows a hit: {'sometimes' if sticks else 'never'}; "
        f"sticking on 21 loses: {'sometimes' if loses else 'never'}"
    )


def _showdowns(play_blackjack: Any) -> str:
    ends = [hand[-1] for hand in _hands(play_blackjack, 0.0, 3000) if hand]
    wins = _share(sum(reward > 0 for _, _, reward in ends), 3000, 0.35, 0.46, "about 41%")
    hard_21 = any(state[0] == 21 and not state[2] for state, _, _ in ends)
    ties = sum(state[0] == 21 and bool(state[2]) and reward == 0 for state, _, reward in ends)
    weak = [reward > 0 for state, _, reward in ends if state[0] < 17 and 4 <= state[1] <= 6]
    strong = [reward > 0 for state, _, reward in ends if state[0] < 17 and state[1] in (1, 9, 10)]
    lead = sum(weak) / max(1, len(weak)) - sum(strong) / max(1, len(strong))
    return (
        f"wins: {wins}; a hard 21 is dealt: {'sometimes' if hard_21 else 'never'}; "
        f"a soft 21 ties: {'sometimes' if ties else 'never'}; "
        f"the dealer's card matters: {'yes' if lead > 0.07 else 'no'}"
    )


def _policy_in(state: Any) -> str:
    state = plain(state)
    if not isinstance(state, list | tuple) or tuple(state) not in _STATES:
        return "not a state (12 to 21, 1 to 10, usable ace)"
    return f"a state where the policy {'sticks' if state[0] >= 20 else 'hits'}"


def _witness(answer: Any) -> str:
    from mcrl.envs.bias_witness import reachable, read_witness

    try:
        mdp, state, _ = read_witness(plain(answer))
    except ValueError as error:
        return "some episodes never end" if str(error).endswith("never ends") else str(error)
    if state not in reachable(mdp, state):
        return "a world whose state is visited only once"
    return "a world whose state can recur"


def _estimator_probes(repeat_claim: str, **more: float) -> list[Probe]:
    calls = (
        ("Each state gets the return from its own step", _ONCE_EACH, 0.5),
        ("A state's returns from different episodes are combined", _TWO_EPISODES, 1.0),
        (repeat_claim, _REPEAT, 0.5),
        ("The actions make no difference to V", _OTHER_ACTION, 0.5),
    )
    return [
        Call(claim, blank=None, episodes=episodes, gamma=gamma, **more)
        for claim, episodes, gamma in calls
    ]


_AT_SCALE = "hundreds of steps and episodes, other kinds of state, and every γ from 0 to 1"
_EVERY_WAY = "every way that your draws can fall"
_WALK = "A leads to B, C and the end, paying 1, 2 and 4; the policy takes actions 1, 0 and 1"

KITS_BLACKJACK = ("blackjack", "dealer_law", "CARD_LAW", "_settle", "_spread", "_stick", "_hit")

EXERCISES = [
    Exercise(
        "discounted_returns",
        hints=(
            "Which return is the easiest to find? Start there, and reuse it for its neighbour.",
            "Fill the list from its end, carrying one number: each return is made from the one "
            "after it. Then put the list into time order.",
        ),
        hidden="hundreds of rewards, and every γ from 0 to 1",
        probes=[
            Call("A single reward is its own return", rewards=[4], gamma=0.5),
            Call("With γ = 1, a return adds the rewards to come", rewards=[1, 2, 4], gamma=1.0),
            Call("Later rewards are discounted", rewards=[1, 2, 4], gamma=0.5),
            Call("With γ = 0, only the next reward counts", rewards=[1, 2], gamma=0.0),
            Call("Whole rewards can have a fractional return", rewards=[0, 1], gamma=0.5),
        ],
    ),
    Exercise(
        "generate_episode",
        hints=(
            "A step joins the state before `env.step` with the reward that comes out of it.",
            "`rng.choice(n, p=probabilities)` draws an action. Keep the old state until you have "
            "recorded the step, and only then move on to the new one.",
        ),
        hidden="random worlds, long episodes, and an exact test of the action probabilities",
        probes=[
            Probe("The episode is recorded step by step", _walk(None), _WALK),
            Probe("A truncated episode stops", _walk(2), f"{_WALK}; truncated after 2 steps"),
            Probe(
                "Starts and actions are random",
                _coin_flips,
                "400 one-step episodes from A or B, with action probabilities (0.25, 0.75)",
            ),
            Probe(
                "Every step of a long episode is a fresh draw",
                _long_stay,
                "A leads back to A, with action probabilities (0.5, 0.5); truncated at 1,100 steps",
            ),
            Probe(
                "Each action has exactly the policy's probability",
                exact("actions"),
                f"{_EVERY_WAY}, for two steps with action probabilities (1/3, 0.0004, the rest)",
            ),
        ],
    ),
    Exercise(
        "first_visit_prediction",
        hints=(
            "Find all of an episode's returns first. Then ask where each state first occurs.",
            "Work out all of an episode's returns first. Then go forwards with a set of the "
            "states seen so far, which starts empty in each episode.",
        ),
        hidden=_AT_SCALE,
        probes=_estimator_probes("A repeated state counts once, at its first visit"),
    ),
    Exercise(
        "every_visit_prediction",
        hints=(
            "Think of one pile of returns for each state, which all the episodes add to.",
            "Keep a total and a count for each state across all the episodes, and divide once at "
            "the end. A mean of each episode's means is another number.",
        ),
        hidden=_AT_SCALE,
        probes=_estimator_probes("Every visit has the same weight"),
    ),
    Exercise(
        "constant_alpha_prediction",
        hints=(
            "Use the same returns as first-visit prediction. No counts are needed.",
            "This is your first-visit loop without the counts. A state's first update also moves "
            "only the share α of the way, from 0.",
        ),
        hidden=f"other step sizes, {_AT_SCALE}",
        probes=_estimator_probes("A repeated state is updated at its first visit", alpha=0.25),
    ),
    Exercise(
        "draw_card",
        off_limits=KITS_BLACKJACK,
        hints=(
            "Pick a rank first, and then ask what it counts.",
            "Draw a rank from 1 to 13, and then ask what it counts. `rng.integers(low, high)` "
            "never returns `high`.",
        ),
        hidden="an exact test of each value's probability",
        probes=[
            Probe("Cards run from 1 to 10", _cards_seen, "the values seen in 400 draws"),
            Probe("Four ranks in 13 count 10", _tens, "the share of tens in 6,000 draws"),
            Probe("The deck is infinite", _packs, "the number of tens in 52 draws, 20 times over"),
            Probe("Each card has exactly its probability", exact("cards"), _EVERY_WAY),
        ],
    ),
    Exercise(
        "hand_value",
        off_limits=KITS_BLACKJACK,
        hints=(
            "Count every ace as 1 to begin with. How many of them could ever count 11?",
            "Two aces can never both count 11. So add up the hand with every ace as 1, and ask "
            "once whether 10 more would fit.",
        ),
        hidden="every total with up to 12 aces, in several orders",
        probes=[
            Call("A hand without an ace is its sum", cards=[4, 5]),
            Call("An ace counts 11 when it fits", cards=[1, 6]),
            Call("An ace may make exactly 21", cards=[10, 1]),
            Call("An ace drops to 1 when 11 would bust", cards=[1, 6, 9]),
            Call("Only one ace counts 11", cards=[1, 1]),
            Call("A bust hand keeps its total", cards=[10, 9, 1, 5]),
        ],
    ),
    Exercise(
        "play_dealer",
        off_limits=KITS_BLACKJACK,
        hints=(
            "Keep the dealer's cards, and value the whole hand again after each draw.",
            "`hand_value` lowers an ace to 1 when it must, which a running total forgets to do. "
            "The card that is showing may be that ace.",
        ),
        hidden="an exact test of the totals from each of the ten cards",
        probes=[
            Probe("The dealer ends on 17 or more", _dealer_stops, "300 hands from a 6"),
            # This one names the cards that go wrong, which says more than the shares below.
            Probe("Every hand follows the rules", exact("dealer"), "soft hands, and long ones"),
            Probe(
                "Totals from a 10 are as likely as they should be", _dealer_from_ten, "1,200 hands"
            ),
            Probe(
                "Totals from an ace are as likely as they should be",
                _dealer_from_ace,
                "1,600 hands",
            ),
        ],
    ),
    Exercise(
        "play_blackjack",
        off_limits=KITS_BLACKJACK,
        hints=(
            "There are three phases: the automatic cards, the policy's decisions, and the dealer.",
            "Build the state before you draw the action, and record that state even if the hit "
            "busts. The dealer draws only after a stick.",
        ),
        hidden="policies that differ by state, and exact tests of deals, hits, ties and naturals",
        probes=[
            Probe("Sticking wins, ties or loses", _sticking, "400 hands that always stick"),
            Probe(
                "Hitting goes on until the player is bust", _hitting, "400 hands that always hit"
            ),
            Probe("Actions are drawn at random", _mixing, "first hits in 400 hands, P(hit) = 0.25"),
            Probe("The odds are blackjack's", _showdowns, "3,000 hands that always stick"),
            Probe(
                "Play goes on from the new total after a hit",
                _after_hits,
                "200 hands with P(hit) = 0.25, and 150 that stick only on 21",
            ),
            Probe(
                "Rare hands follow the rules", exact("hands"), "naturals, long hands and soft 17s"
            ),
            Probe(
                "Each decision has exactly the policy's probability",
                exact("decisions"),
                f"{_EVERY_WAY}, with P(hit) = 0.6373",
            ),
        ],
    ),
    Exercise(
        "value_snapshots",
        hints=(
            "A snapshot must not change when later episodes arrive.",
            "`episodes[:n]` is all that checkpoint n may see. If you update one table as you go, "
            "store a copy of it, or every snapshot will show the last.",
        ),
        hidden="more episodes, other checkpoints and other discounts",
        probes=[
            Call("One checkpoint gives one (V, N)", episodes=_REPEAT, gamma=0.5, checkpoints=[2]),
            Call("Each snapshot has its own past", episodes=_REPEAT, gamma=0.5, checkpoints=[1, 2]),
        ],
    ),
    Witness(
        "poor_state",
        hints=(
            "Where would you most hate to be made to take another card?",
            "V*(s) is at least the value of sticking in s, which is P(win) − P(lose).",
        ),
        hidden="whether the gap in your state is at least 1",
        probes=[Probe("The answer is a state where the policy could do better", _policy_in)],
    ),
    Written(
        "what_v_evaluates",
        hints=(
            "Does anything in your prediction code ever compare one action with another?",
            "Compare two players who both hold 19: one must follow this policy, and one may "
            "choose. Whose results did your episodes record?",
        ),
    ),
    Witness(
        "every_visit_witness",
        hints=(
            "The two estimators agree unless a state can recur within an episode.",
            "After one episode, the estimate is the mean of G_t over the visits. Only the first "
            "of those returns is sure to have the mean V.",
        ),
        hidden="the exact size and direction of the bias in your world",
        probes=[Probe("The world is well formed, and its state can recur", _witness)],
    ),
    Maths(
        "gradient_step",
        symbols=("V", "alpha", "p", "G1", "G2"),
        working=True,
        hints=(
            "Differentiate one square at a time. The returns do not depend on V.",
            "By the chain rule, the derivative of f(V)² / 2 is f(V) f′(V).",
        ),
        slips=(0.651194079, 0.390180593),
    ),
    Maths(
        "every_visit_bias",
        symbols=("p", "r", "n"),
        hints=(
            "Add up one episode's returns in terms of K. Given S, the denominator is fixed.",
            "The estimate is Σ_i r K_i (K_i + 1) / 2 divided by S + n, and V = r E[K].",
        ),
        slips=(0.441444323, -0.318063454),
    ),
]
