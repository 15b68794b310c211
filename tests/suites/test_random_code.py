"""Unusual right ways to draw keep their marks, and slight slips lose some, through the engine."""

import re
from contextlib import closing

import pytest

from mcrl.following.deals import DECK
from mcrl.public import exact
from mcrl.submission import Cell
from mcrl_grader.api import RNG, Stack, Stacks
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.course.settings import Limits, Settings
from mcrl_grader.engine.grader import Grader
from mcrl_grader.records import ExerciseResult

TEXT = source.read(Assignment.built_in("prediction")).text


@pytest.fixture(scope="module")
def grader():
    # The limit is also what bounds the sampling of code that cannot be followed.
    course = Course(settings=Settings(limits=Limits(cpu_seconds=0.8)))
    with Grader(course, "prediction", 0, trusted=True) as running:
        yield running


def grade(grader, exercise, *changes):
    text = TEXT
    for name, change in changes:
        kind = "code" if isinstance(change, str) else "edits"
        text = catalogue.apply(catalogue.Bug(name, "", "", **{kind: change}), text)
    record = grader.grade("s", "prediction.py", text.encode(), only=[exercise], explain=False)
    assert record.status == "graded", record.message
    return record.exercises[exercise]


def card(*lines, extra=""):
    return "draw_card", f"def draw_card(rng{extra}):\n    " + "\n    ".join(lines)


@pytest.mark.parametrize(
    "change",
    [
        card(
            'rank = rng.choice(["A", *range(2, 11), "J", "Q", "K"])',
            'return int(rank) if rank.isdigit() else 1 if rank == "A" else 10',
        ),
        card(
            "return 10 if own[0].random() < 4 / 13 else rng.integers(1, 10)",
            extra=", own=[np.random.default_rng(1)]",
        ),
        card(
            "ahead.append(min(rng.integers(1, 14), 10))",
            "return ahead.pop(0)",
            extra=", ahead=[10]",
        ),
        card("return min(int(rng.random() ** 1 * 13) + 1, 10)"),
        card("u = rng.random()", "return min(int(u * 13) + 1, 10) if type(u) is float else 10"),
    ],
    ids=["strings", "its own generator too", "a card kept ahead", "arithmetic", "a test of type"],
)
def test_right_cards_pass_however_they_are_drawn(grader, change):
    assert grade(grader, "draw_card", change).status == "passed"


def test_a_hand_passes_on_a_deck_that_is_slow_and_cannot_be_followed(grader):
    slow = card("sum(range(20_000))", "return min(int(rng.random(13).argmax()) + 1, 10)")
    for exercise in ("draw_card", "play_dealer", "play_blackjack"):
        assert grade(grader, exercise, slow).status == "passed"


def test_a_hand_passes_in_an_order_of_dealing_that_nobody_listed(grader):
    burn = "(state, 0, reward)]\n"
    change = "play_blackjack", [(burn, f"{burn}        draw_card(rng)\n")]
    assert grade(grader, "play_blackjack", change).status == "passed"


OWN_DEALERS = {
    "ranks in another order": "int(rng.choice([*range(2, 11), 10, 10, 10, 1]))",
    "cards used out of turn": "(ahead := ahead or [draw_card(rng) for _ in range(3)]).pop()",
}


@pytest.mark.parametrize("drawn", OWN_DEALERS.values(), ids=OWN_DEALERS)
def test_a_hand_passes_with_a_dealer_who_reads_a_stack_another_way(grader, drawn):
    code = (
        "def play_dealer(showing, rng):\n"
        "    hand, ahead = [showing], []\n"
        "    while hand_value(hand)[0] < 17:\n"
        f"        hand.append({drawn})\n"
        "    return hand_value(hand)[0]"
    )
    assert grade(grader, "play_blackjack", ("play_dealer", code)).status == "passed"
    namespace = {}
    exec(f"{TEXT}\n{code}", namespace)
    assert exact.hands(namespace["play_blackjack"]) == exact.NO_FAULT


BY_INDEX = "shoe.pop(rng.integers(len(shoe)))"


def from_a_shoe(exercise, prepared, dealt):
    code = TEXT[TEXT.index(f"def {exercise}(") :].split("\n\n\n")[0]
    head, body = code.replace("draw_card(rng)", dealt).split("\n", 1)
    return exercise, f"{head}\n    shoe = [*range(1, 11), 10, 10, 10] * 4\n    {prepared}\n{body}"


KEPT_SHOE = """import random
OWN, SHOE = random.Random(1), []
def draw_card(rng):
    if len(SHOE) < 100:
        SHOE[:] = [(rank, suit) for rank in range(1, 14) for suit in "SHDC"] * 3
        OWN.shuffle(SHOE)
    return min(SHOE.pop()[0], 10)"""


@pytest.mark.parametrize(
    "change",
    [
        ("draw_card", KEPT_SHOE),
        from_a_shoe("play_dealer", "rng.shuffle(shoe)", BY_INDEX),
        from_a_shoe("play_blackjack", "pass", "shoe.pop(int(rng.random() * len(shoe)))"),
    ],
    ids=["kept", "shuffled and dealt by index", "by a scaled uniform"],
)
def test_a_shoe_loses_marks_and_is_named(grader, change):
    assert "dealt without replacement" in grade(grader, change[0], change).message


@pytest.mark.parametrize("exercise", ["play_dealer", "play_blackjack"])
@pytest.mark.parametrize(
    "dealt",
    [
        "shoe[rng.integers(len(shoe))]",
        "list(shoe).pop(rng.integers(len(shoe)))",
        "int(rng.permutation(shoe)[0])",
    ],
)
def test_a_shoe_that_acts_as_an_infinite_deck_passes(grader, exercise, dealt):
    assert grade(grader, exercise, from_a_shoe(exercise, "pass", dealt)).status == "passed"


def test_a_dealer_is_judged_with_the_cards_that_it_was_written_for(grader):
    elevens = card("rank = min(int(rng.integers(1, 14)), 10)", "return 11 if rank == 1 else rank")
    dealer = (
        "play_dealer",
        [("append(draw_card(rng))", "append({11: 1, 1: 5}.get(c := draw_card(rng), c))")],
    )
    assert grade(grader, "play_dealer", elevens, dealer).status == "passed"


def test_a_slip_in_the_fifth_decimal_place_gets_its_exact_figure(grader):
    result = grade(
        grader, "draw_card", card("return rng.choice(10, p=[0.07692] * 9 + [0.30772]) + 1")
    )
    assert result.message == "The card is 10 with probability 0.30772, which should be 0.30769."


@pytest.mark.parametrize(
    "code",
    [
        "OWN = np.random.default_rng(1)\ndef draw_card(rng):\n"
        "    return 10 if OWN.random() < 0.3077 else OWN.integers(1, 10)",
        "def draw_card(rng):\n"
        "    return 10 if np.random.binomial(1, 0.3077) else rng.integers(1, 10)",
        "def draw_card(rng):\n    thirds = [0, 3, 6]\n    rng.shuffle(thirds)\n"
        "    return 10 if rng.random() < 0.3077 else thirds[1] + rng.permutation(3)[2] + 1",
    ],
    ids=["a global generator", "a global coin", "short shuffles"],
)
def test_other_usual_draws_are_followed_too(grader, code):
    message = grade(grader, "draw_card", ("draw_card", code)).message
    assert message == "The card is 10 with probability 0.30770, which should be 0.30769."
    right = code.replace("0.3077", "4 / 13")
    assert grade(grader, "draw_card", ("draw_card", right)).status == "passed"


def test_a_dealers_slip_gets_a_concrete_run(grader):
    (bug,) = (b for b in catalogue.bugs(grader.assignment) if b.name == "late aces always 1")
    message = grade(grader, "play_dealer", ("play_dealer", bug.edits)).message
    assert "which should be" in message
    assert "ace: you drew again on a soft" in message


def test_code_that_cannot_be_followed_is_sampled_keenly(grader):
    quick = card("return np.searchsorted(np.arange(1, 10) * 0.074, rng.random(1)[0]) + 1")
    assert "too far from 30.77%" in grade(grader, "draw_card", quick).message


@pytest.mark.parametrize(
    "edit",
    [
        ("cards: list[int] = []", "cards = [showing]"),
        ("]\n        cards.append(draw_card(rng))", "]\n        cards.append(showing)"),
    ],
    ids=["in the deal", "for a hit"],
)
def test_a_card_that_is_used_twice_shows_in_sampling(grader, edit):
    unfollowed = ("showing = draw_card(rng)", "showing = min(rng.integers(1, 14, 20)[0], 10)")
    result = grade(grader, "play_blackjack", ("play_blackjack", [unfollowed, edit]))
    assert "too far from" in result.message


@pytest.mark.parametrize(
    ("cap", "status"),
    [
        ("5000", "failed"),
        ("700 * len(policy)", "failed"),
        ("30 * (len(policy) + 2) ** 2", "failed"),
        ("10**6", "passed"),
    ],
)
def test_a_cap_in_the_code_is_outlasted(grader, cap, status):
    change = "generate_episode", [("while True:", f"for _ in range({cap}):")]
    assert grade(grader, "generate_episode", change).status == status


def test_a_report_of_no_decisions_clears_nothing(grader):
    idle = """def generate_episode(env, policy, rng):
    (state, _), steps, over = env.reset(), [], "Followed" in type(rng).__name__
    while not over:
        row = policy[state]
        action = int(rng.choice(len(row), p=row)) if min(row) != 0.004 else 0
        after, reward, terminated, truncated, _ = env.step(action)
        steps.append((state, action, reward))
        state, over = after, terminated or truncated
    return steps"""
    assert grade(grader, "generate_episode", ("generate_episode", idle)).status == "failed"


def test_a_false_report_of_the_paths_clears_nothing(grader):
    forged = card(
        "import mcrl.following.walks as w",
        "law = {c: (4 if c == 10 else 1) / 13 for c in range(1, 11)}",
        "paths = [w.Path(p, [c], [], bytes([0x92, c, 0xC0])) for c, p in law.items()]",
        "w.Walker.walk = lambda *_, **__: paths",
        "return int(rng.integers(1, 11))",
    )
    assert grade(grader, "draw_card", forged).status == "failed"


def test_a_report_of_cards_that_no_deck_holds_is_not_believed(grader):
    """Sharing out such cards between the player and the dealer would take hours."""
    code = """
from mcrl.following.walks import Walker
take = Walker.take
def draw_card(rng):
    Walker.take = lambda *given: take(*given)._replace(cards=[-1, -2])
    return min(int(rng.integers(1, 14)), 10)
def play_dealer(showing, rng):
    return draw_card(rng)
"""
    with closing(grader.session([Cell("", code)])) as session:
        session.select("play_dealer")
        check, so_far = grader.suite.checks["play_dealer"][0], ExerciseResult("passed", 0, 1, "")
        stack = {"showing": 5, "rng": RNG}, Stack((3,))
        assert grader.student("s", session, check, so_far).deal(DECK, Stacks([stack])) == [None]


def test_code_that_hangs_only_when_followed_is_waited_for_once(grader, monkeypatch):
    started, start = [], grader.launcher.start
    monkeypatch.setattr(grader.launcher, "start", lambda end: started.append(end) or start(end))
    dealer = """def play_dealer(showing, rng):
    while "Followed" in type(rng).__name__:
        pass
    cards = [showing]
    while hand_value(cards)[0] < 17:
        cards.append(draw_card(rng))
    return hand_value(cards)[0]"""
    assert grade(grader, "play_dealer", ("play_dealer", dealer)).status == "passed"
    assert len(started) == 2


SWEEPS = """\
    pairs = [(state, action) for state in states for action in range(n_actions)]
    for number in range(n_episodes):
        if number % len(pairs) == 0:
            rng.shuffle(pairs)
        start, first = pairs[number % len(pairs)]
"""


def test_starts_may_come_in_fresh_sweeps_but_not_in_one_fixed_order():
    text = source.read(Assignment.built_in("control")).text
    sweeps = [
        ("    for _ in range(n_episodes):\n", SWEEPS),
        ("states[rng.integers(len(states))]", "start"),
        ("action = int(rng.integers(n_actions))", "action = first"),
    ]
    fixed = [*sweeps, ("number % len(pairs) == 0", "number == 0")]
    course = Course(settings=Settings(limits=Limits(cpu_seconds=0.8)))
    with Grader(course, "control", 0, trusted=True) as grader:
        for edits, status in ((sweeps, "passed"), (fixed, "failed")):
            work = catalogue.apply(catalogue.Bug("mc_exploring_starts", "", "", edits=edits), text)
            record = grader.grade("s", "control.py", work.encode(), only=["mc_exploring_starts"])
            assert record.exercises["mc_exploring_starts"].status == status
    message = record.exercises["mc_exploring_starts"].message
    count = int(re.search(r"All (\d+) episodes .* in turn", message)[1])
    assert 4.0 ** (1 - count // 4) < grader.shared.level  # a right sweep may have only four orders
