"""The hidden checks of `control`."""

from functools import partial
from itertools import pairwise

from mcrl_grader.api import (
    Derived,
    Real,
    Student,
    Whole,
    Wrong,
    check,
    difference,
    expect_answer,
    tolerance,
)
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import learner_laws as laws
from mcrl_grader.suites.shared import learner_runs as runs
from mcrl_grader.suites.shared import learner_trace as trace
from mcrl_grader.suites.shared.worlds import CLOSE_PAIRS, COSTS, LETTERS, LUCK, arcade, world
from mcrl_reference.exact import state_values

from . import tables


@check("epsilon_greedy", points=1.5)
def test_one_best_action(student: Student) -> None:
    """With one best action, the probabilities are ε-greedy.

    The uniform pick covers all the actions, the greedy one too. Values may be negative, and
    those that are close are not tied.
    """
    student.verify(tables.one_best, tables.judge_row, returns=tables.Row, cases=24, longest=12)
    epsilons = (1 / 3, 0.00004)  # no rounding or floor leaves these alone
    for epsilon, pair in zip(epsilons, CLOSE_PAIRS, strict=True):
        generate = partial(tables.barely_best, epsilon=epsilon, pair=pair)
        student.verify(generate, tables.judge_row, returns=tables.Row, cases=1, longest=3)


@check("epsilon_greedy", points=0.5)
def test_extreme_epsilons(student: Student) -> None:
    """ε = 0 is purely greedy, and ε = 1 is uniform."""
    for epsilon in (0.0, 1.0):
        generate = partial(tables.one_best, epsilon=epsilon)
        student.verify(generate, tables.judge_row, returns=tables.Row, cases=8, longest=6)


@check("epsilon_greedy", points=1)
def test_ties(student: Student) -> None:
    """With tied actions, the probabilities are still ε-greedy.

    The tied actions have one greedy share between them, not one each.
    """
    student.verify(tables.several_best, tables.judge_row, returns=tables.Row, cases=24, longest=8)


@check("improve_policy", points=1.25)
def test_every_state(student: Student) -> None:
    """The policy is ε-greedy in each state of Q.

    Each state has a greedy action of its own, even one whose values are all 0.
    """
    student.verify(tables.table, tables.judge_policy, returns=tables.Rows, cases=24, longest=9)
    student.verify(tables.close_table, tables.judge_policy, returns=tables.Rows, cases=1, longest=1)


@check("improve_policy", points=0.75)
def test_improvement_theorem(student: Student) -> None:
    """Given an ε-soft policy's exact Q, the new policy is ε-soft and no worse in any state.

    Both policies are evaluated exactly. Is the spare probability on a best action?
    """
    student.for_all(tables.improvements(), partial(expect_improvement, student), cases=3)


def expect_improvement(student: Student, found: list[tables.Improvement]) -> None:
    results = student.call_each([each.case for each in found], tables.Rows)
    for (mdp, case, before), result in zip(found, results, strict=True):
        example = case | {"got": result}
        faults = (tables.soft_fault(row, mdp.n_actions, case["epsilon"]) for row in result.values())
        if fault := tables.states_fault(case, result) or next(filter(None, faults), None):
            raise Wrong(f"This is no ε-soft policy for Q: {fault}", example=example)
        rows = {state: tables.as_tuple(result[state], mdp.n_actions) for state in mdp.states}
        policy = {state: tuple(p / sum(row) for p in row) for state, row in rows.items()}
        for state, value in state_values(mdp, policy).items():
            if value < before[state] - 100 * tolerance():  # rounding adds up over an episode
                message = f"State {state}'s value fell from {before[state]:.6g} to {value:.6g}."
                raise Wrong(message, example=example)


@check("convex_weight", points=0.75)
def test_convex_weight(student: Student) -> None:
    """The formula gives an action's weight.

    Write the action's probability as its uniform part plus its weighted part, and solve.
    """
    soft = Real(0, 1, above="eps / n")
    symbols: dict[str, Real | Whole] = {"p": soft, "eps": Real(0, 1), "n": Whole(2)}
    expect_answer(student.value(), Derived("convex_weight", pi="p", eps="eps", n="n"), symbols)


@check("other_action_weight", points=0.5)
def test_other_action_weight(student: Student) -> None:
    """The number is the weight of one of the other actions.

    Find that action's probability first. Use your own ε and n, and do not round.
    """
    eps, n = student.variant.eps, student.variant.n_actions
    expected = Derived("convex_weight", pi=f"1/{2 * (n - 1)}", eps=eps, n=n)
    expect_answer(student.value(), expected, {})


@check("improvement_gain", points=0.75)
def test_improvement_gain(student: Student) -> None:
    """The formula gives the gain of one ε-greedy step.

    Subtract the lesson's two equations. What is the worse action's weight?
    """
    symbols = {"eps": Real(0, 1), "w": Real(0, 1), "q1": Real(above="q2"), "q2": Real()}
    expected = Derived("improvement_gain", **{name: name for name in symbols})
    expect_answer(student.value(), expected, symbols)


@check("first_visit_returns", points=0.5)
def test_pair_returns(student: Student) -> None:
    """When no state repeats, each pair gets the discounted return that follows it.

    A step's own reward is part of its return, and is not discounted.
    """
    student.verify(tables.no_repeats, tables.judge_returns, cases=24, longest=30)


@check("first_visit_returns", points=0.5)
def test_repeated_pairs(student: Student) -> None:
    """A repeated pair keeps the return from its first visit.

    Another action in the same state is another pair. Going backwards meets the last visit first.
    """
    student.verify(tables.repeats, tables.judge_returns, cases=24, longest=30)
    for gamma, longest in ((0.5, 40), (0.99, 400)):
        generate = partial(tables.far_apart, gamma=gamma)
        student.verify(generate, tables.judge_returns, cases=1, longest=longest)
    steady = partial(tables.far_apart, gamma=0.9999)
    student.past_caps(
        lambda s, size: s.verify(steady, tables.judge_returns, cases=1, longest=size), outlasted=400
    )


@check("mc_exploring_starts", points=0.75)
def test_starts_sample_means(student: Student) -> None:
    """With γ = 1 and no repeated state, Q is the mean of the returns that you saw.

    Begin every call from Q = 0, count each pair on its own, and use only what `step` returns.
    """
    runs.sample_means(student, None)
    runs.many_visits(student, None)


@check("mc_exploring_starts", points=0.5)
def test_starts_discounting(student: Student) -> None:
    """Later rewards are discounted by γ."""
    runs.discounting(student, None)


@check("mc_exploring_starts", points=0.5)
def test_starts_first_visits(student: Student) -> None:
    """Each pair learns from its first visit in an episode.

    Another action in the same state is another pair. Going backwards meets the last visit first.
    """
    runs.first_visits(student, None)


@check("mc_exploring_starts", points=0.25)
def test_starts_truncation(student: Student) -> None:
    """A truncated episode, short or long, is used as it stands."""
    runs.truncation(student, None)


@check("mc_exploring_starts", points=0.25, supporting=True)
def test_starts_episode_count(student: Student) -> None:
    """Exactly `n_episodes` episodes are played."""
    runs.episode_count(student, None)


@check("mc_exploring_starts", points=1, supporting=True, random_tests=4 + laws.START_TESTS)
def test_uniform_starts(student: Student) -> None:
    """Each episode starts afresh, from a uniformly random pair.

    Draw both the state and the first action, and do not give `reset` the same seed every time.
    """
    mdp, _, episodes, _ = runs.learn(
        student, lambda d: arcade(d, dict.fromkeys(range(13)), 7), student.samples(60), 1.0, None
    )
    starts = [episode[0][:2] for episode in episodes]
    states, actions = zip(*starts, strict=True)
    student.expect_law("The first state", states, dict.fromkeys(mdp.states, 1 / 13))
    student.expect_law("The first action", actions, dict.fromkeys(range(7), 1 / 7))
    followed: dict[object, object] = {}
    repeated = []
    for state, following in pairwise(states):
        repeated.append(followed.get(state) == following)
        followed[state] = following
    # The bound is loose so that shuffled sweeps pass too.
    order = "The share of episodes whose first state follows a fixed order"
    student.expect_mean(order, repeated, 0, at_most=0.5)
    lucky = [episode[0][2] % 1 == LUCK for episode in episodes]
    student.expect_mean("The share of first steps that got the higher of two rewards", lucky, 0.5)
    laws.expect_uniform_starts(student)


@check("mc_exploring_starts", points=1, supporting=True, random_tests=laws.GREEDY_TESTS)
def test_greedy_after_the_start(student: Student) -> None:
    """After the first step, every action is greedy for the Q of the episodes before.

    Improve the policy after each episode's update. An untried action competes with the value 0.
    Values that are close are not tied.
    """
    learnings = runs.greedy_runs(student, None)
    for learning in learnings:
        trace.expect_greedy(choice for choice in learning.learner.choices if choice.t)
    runs.near_ties(student, None)
    laws.expect_never_exploring(student, None)
    trace.note_regret(student, learnings[0].mdp, learnings[0].learner)


@check("mc_exploring_starts", points=0.25, supporting=True)
def test_greedy_on_coming_back(student: Student) -> None:
    """Actions are greedy in states that repeat, the first state included.

    Only the action at t = 0 is forced, and Q does not change until the episode is over.
    """
    choices = runs.learn(student, runs.circling, 12, 1.0, None).learner.choices
    trace.expect_greedy(choice for choice in choices if choice.t)


@check("mc_epsilon_soft", points=0.75)
def test_soft_sample_means(student: Student) -> None:
    """With γ = 1 and no repeated state, Q is the mean of the returns that you saw.

    Begin every call from Q = 0, count each pair on its own, and use only what `step` returns.
    """
    runs.sample_means(student, 0.5)
    runs.many_visits(student, 0.0)


@check("mc_epsilon_soft", points=0.5)
def test_soft_discounting(student: Student) -> None:
    """Later rewards are discounted by γ."""
    runs.discounting(student, 0.3)


@check("mc_epsilon_soft", points=0.5)
def test_soft_first_visits(student: Student) -> None:
    """Each pair learns from its first visit in an episode.

    Another action in the same state is another pair. Going backwards meets the last visit first.
    """
    runs.first_visits(student, 0.6)


@check("mc_epsilon_soft", points=0.25)
def test_soft_truncation(student: Student) -> None:
    """A truncated episode, short or long, is used as it stands."""
    runs.truncation(student, 0.1)


@check("mc_epsilon_soft", points=0.25, supporting=True)
def test_soft_episode_count(student: Student) -> None:
    """Exactly `n_episodes` episodes are played."""
    runs.episode_count(student, 0.1)


@check("mc_epsilon_soft", points=0.25, supporting=True, random_tests=1)
def test_natural_starts(student: Student) -> None:
    """Episodes start where the environment puts them.

    Begin each with a plain `env.reset()`: no chosen state, and not the same seed every time.
    """
    mdp, _, episodes, _ = runs.learn(
        student, lambda d: arcade(d, dict.fromkeys(LETTERS), 2), student.samples(16), 1.0, 0.5
    )
    student.expect_law("The first state", [episode[0][0] for episode in episodes], mdp.start)


@check("mc_epsilon_soft", points=0.75, supporting=True, random_tests=1 + laws.GREEDY_TESTS)
def test_soft_extreme_epsilons(student: Student) -> None:
    """With ε = 0 every action is greedy for the Q of the episodes before; with ε = 1, uniform.

    Improve the policy after each episode's update. An untried action competes with the value 0.
    Values that are close are not tied.
    """
    learnings = runs.greedy_runs(student, 0.0)
    for learning in learnings:
        trace.expect_greedy(learning.learner.choices)
    trace.note_regret(student, learnings[0].mdp, learnings[0].learner)
    # With two actions, an exploring step that avoids the greedy one shows at once.
    _, _, episodes, learner = runs.learn(
        student, lambda d: world(d, LETTERS[:2], 2, COSTS, stop=0), student.samples(12), 1.0, 1.0
    )
    trace.expect_exploration_rate(student, learner.choices, [1.0] * len(episodes), " at ε = 1")
    runs.near_ties(student, 0.0)
    laws.expect_never_exploring(student, 0.0)


@check("mc_epsilon_soft", points=0.5, supporting=True, random_tests=2 * trace.RATE_TESTS + 1)
def test_lasting_exploration(student: Student) -> None:
    """Exploring is as common in late episodes as in early ones, and at the first step too.

    ε never changes, and the first action is drawn like any other.
    """
    # With ε = 1 and many actions a greedy one is rare, so even a slight surplus stands out.
    _, _, episodes, learner = runs.learn(
        student, lambda d: arcade(d, {0: 0}, 16, stop=0.4), student.samples(40), 0.0, 1.0
    )
    epsilons, early = [1.0] * len(episodes), len(episodes) // 3
    late = [choice for choice in learner.choices if choice.episode >= early]
    trace.expect_exploration_rate(student, late, epsilons, " in late episodes at ε = 1")
    openings = [episode[0][1] for episode in episodes]
    student.expect_law("The first action at ε = 1", openings, dict.fromkeys(range(16), 1 / 16))
    student.past_caps(partial(laws.expect_lasting, scheduled=False))


@check("mc_epsilon_soft", points=0.75, supporting=True, random_tests=1 + laws.SOFT_TESTS)
def test_exploration_rate(student: Student) -> None:
    """Each step explores afresh with probability ε, and favours none of the non-greedy actions.

    Draw once at each step, even in a state that this episode has already seen. The uniform pick
    covers all the actions, the greedy one too.
    """
    epsilon = 0.4
    _, _, episodes, learner = runs.learn(
        student, lambda d: arcade(d, {0: 0}, 5, stop=1 / 12), student.samples(6), 0.0, epsilon
    )
    epsilons = [epsilon] * len(episodes)
    trace.expect_exploration_rate(student, learner.choices, epsilons, f" at ε = {epsilon}")
    laws.expect_epsilon_greedy(student, scheduled=False)


@check("q_history", points=0.5)
def test_final_q(student: Student) -> None:
    """One checkpoint at the end gives the first-visit means of all the episodes."""
    student.replay(tables.whole_run, tables.history, cases=12, longest=12)


@check("q_history", points=0.5)
def test_earlier_q(student: Student) -> None:
    """Checkpoint k shows Q after exactly the first k episodes.

    Store a copy of Q and of its rows, or later updates will change what you stored.
    """
    student.replay(tables.logged_run, tables.history, cases=20, longest=20)
    caps.replay(student, tables.history, tables.long_run, tables.long_episode, outlasted=0)


def _expect_thresholds(student: Student, *, ragged: bool) -> None:
    cases = student.prepare(lambda draw: tables.boundary_cases(draw, ragged=ragged))
    results = student.call_each([case for case, _ in cases])
    for (case, threshold), result in zip(cases, results, strict=True):
        if problem := difference(threshold, result):
            column = case["showing"], case["usable_ace"]
            rows = {total: case["q"][(total, *column)] for total in tables.SUMS}
            raise Wrong(
                f"For (showing, usable_ace) = {column}: {problem}.",
                example={"[stick, hit] by sum": rows},
            )


@check("stick_threshold", points=0.5)
def test_clean_boundary(student: Student) -> None:
    """A policy that hits below some sum and sticks from there on gives that sum.

    Action 0 sticks. The result is 12 if it never hits, and 22 if it always does.
    """
    _expect_thresholds(student, ragged=False)


@check("stick_threshold", points=0.5)
def test_ragged_boundary(student: Student) -> None:
    """A ragged policy's boundary lies just above its highest hit, however narrowly that wins."""
    _expect_thresholds(student, ragged=True)


@check("why_boundary_moves", points=1)
def test_why_boundary_moves(student: Student) -> None:
    """The answer explains why the boundary keeps moving while the regret is small."""
    student.review(
        "Naming an episode count after which it is stable earns nothing for the first item.",
        items={
            "It does not settle in practice: states next to the boundary, where the two "
            "actions are almost equal, still flip at 500,000 episodes.": 1 / 3,
            "The noise of a mean falls only as one over the square root of the visits, and"
            " stays above such gaps.": 1 / 3,
            "A wrong action there costs only the gap, so the regret is small.": 1 / 3,
        },
    )
