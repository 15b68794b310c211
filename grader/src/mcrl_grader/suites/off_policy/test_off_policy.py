"""Hidden checks of per-decision importance sampling, off-policy control and their experiments."""

from collections.abc import Callable
from contextlib import suppress
from math import isinf

import numpy as np

from mcrl.envs import corner_grid, uniform_policy
from mcrl_grader.api import (
    AnyState,
    Case,
    Derived,
    Draw,
    Number,
    Real,
    Student,
    Whole,
    Wrong,
    check,
    difference,
    expect_answer,
    expect_working,
)
from mcrl_grader.suites.shared import caps, extremes, strategies, tails
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_grader.suites.shared.extremes import LONG_EPISODE, LONG_LOG
from mcrl_grader.suites.shared.regrets import regret_of
from mcrl_reference import estimators, moments
from mcrl_reference.simulation import Simulator

from . import runs

# The learning run behind the note on regret.
EPISODES, LAST_STEPS, LOW_Q0 = 150, 3, -100.0


def with_future(generate: Callable[[Draw], Case]) -> Callable[[Draw], Case]:
    """γ = 0 has its own check, so that a slip there costs no other."""

    def generated(draw: Draw) -> Case:
        case = generate(draw)
        return case | {"gamma": case["gamma"] or 0.8}

    return generated


per_decision = cases.to_rounding(estimators.per_decision_is)


@check("per_decision_is", points=1, supporting=True)
def test_on_policy(student: Student) -> None:
    """When the target is the behavior, the estimates are first-visit means of the returns.

    Every ratio is 1 here, so look at the discounting and at which visit you use.
    """
    student.replay(with_future(cases.on_policy), per_decision, cases=8, longest=12)


@check("per_decision_is", points=2)
def test_one_episode(student: Student) -> None:
    """In one episode, each reward carries the ratios from the first visit up to its own step.

    Write out which ratios multiply each reward of a two-step episode.
    """
    student.replay(with_future(cases.single), per_decision, cases=16, longest=12)


@check("per_decision_is", points=2)
def test_several_episodes(student: Student) -> None:
    """A state's estimate is the plain mean over the episodes that visit it.

    Divide by the number of those episodes, whatever their weights.
    """
    student.replay(with_future(cases.soft), per_decision, cases=12, longest=12)


@check("per_decision_is", points=2)
def test_zero_ratios(student: Student) -> None:
    """A zero ratio removes the rewards from its step on, and nothing else.

    Earlier rewards still count, so does the episode, and a later first visit starts afresh.
    """
    student.replay(with_future(cases.with_zeros), per_decision, cases=24, longest=16)
    student.replay(with_future(cases.many), per_decision, cases=8, longest=16)


@check("per_decision_is", points=1)
def test_extreme_weights(student: Student) -> None:
    """Weights from 1e-30 to 1e6 are used as they are.

    Do not clip or round a weight, treat a small one as 0, or add a constant to a denominator.
    """
    student.replay(with_future(extremes.one_rare_action), per_decision, cases=2, longest=1)
    student.replay(with_future(cases.heavy), per_decision, cases=6, longest=12)
    student.replay(extremes.late_and_light, extremes.to_own_size, cases=4, longest=12)


@check("per_decision_is", points=1)
def test_extreme_discounts(student: Student) -> None:
    """At γ = 0 only the first reward counts, and at any other γ every reward does.

    Do not divide by γ, take 0 to mean "no γ given", or stop once the discount is small.
    """
    student.replay(extremes.no_future, per_decision, cases=3, longest=3)
    student.replay(extremes.distant_reward, extremes.to_own_size, cases=1, longest=80)


@check("per_decision_is", points=1)
def test_long_inputs(student: Student) -> None:
    """Every step of a long episode counts, and so does every episode of a long log.

    Do not cap the number of steps or of episodes.
    """
    student.replay(extremes.long_episode, extremes.to_own_size, cases=1, longest=LONG_EPISODE)
    student.replay(extremes.long_log, extremes.to_own_size, cases=1, longest=LONG_LOG)
    caps.replay(student, extremes.to_own_size, caps.steady_episode, extremes.long_log)


def enumerated(draw: Draw) -> list[tuple[list[tuple[float, Case]], float, float]]:
    """Every batch from two tiny MDPs, with the variance and mean square of the start's estimate."""
    found = []
    for n_states, n in ((3, 1), (2, 2)):
        tiny = cases.tiny(draw, n_states)
        one = moments.per_decision_moments(tiny.mdp, tiny.target, tiny.behavior)[cases.START]
        found.append((tiny.outcomes(n), one.variance / n, one.mean**2 + one.variance / n))
    return found


def start_moments(student: Student, outcomes: list[tuple[float, Case]]) -> tuple[float, float]:
    """The exact mean of the start state's estimate, and of its square."""
    mean, square = student.expectation(
        outcomes,
        lambda v: [v.get(cases.START, 0.0), v.get(cases.START, 0.0) ** 2],
        dict[AnyState, Number],
    )
    return mean, square


def expect_moment(name: str, wanted: float, got: float, square: float) -> None:
    if problem := difference(wanted, got, scale=1 + square):
        raise Wrong(
            f"The {name} of your estimate for the start state, over everything that can "
            f"happen in a tiny MDP: {problem}."
        )


@check("per_decision_is", points=1)
def test_unbiased(student: Student) -> None:
    """Over all the episodes of a tiny MDP, the estimate's mean is exactly the target's value.

    A reward needs the ratio of every action that led to it, its own included.
    """

    def is_unbiased(problem: tuple[float, list[tuple[float, Case]]]) -> None:
        value, outcomes = problem
        expect_moment("mean", value, start_moments(student, outcomes)[0], value**2)

    problems = strategies.tiny_problem().map(
        lambda tiny: (tiny.value(tiny.target), tiny.outcomes())
    )
    student.for_all(problems, is_unbiased, cases=3)


@check("per_decision_is", points=1)
def test_variance(student: Student) -> None:
    """Over the same kind of MDP, its variance is exactly that of the per-decision estimator.

    The ratios of later steps keep the mean but change the variance. Leave them out.
    """
    for outcomes, variance, square in student.prepare(enumerated):
        mean, got = start_moments(student, outcomes)
        expect_moment("variance", variance, got - mean**2, square)


@check("cut_short_working", points=2)
def test_cut_short_working(student: Student) -> None:
    """Each line equals the sum, and the last has no b0, b1 or pi1.

    Cancel within each term first, then collect the terms that share a reward.
    """
    first = (("b0", "pi0", "x"), ("(1-b0)", "(1-pi0)", "y"))
    second = (("b1", "pi1"), ("(1-b1)", "(1-pi1)"))
    terms = [
        f"{b}*{later_b}*({pi}/{b})*({later_pi}/{later_b})*{reward}"
        for b, pi, reward in first
        for later_b, later_pi in second
    ]
    expect_working(
        student.value(),
        start=" + ".join(terms),
        result=Derived("cut_short_mean", pi1="pi0", b1="b0", pi2="pi1", b2="b1", R1="x", R2="y"),
        symbols=dict.fromkeys(("pi0", "b0", "pi1", "b1"), Real(0, 1)) | dict.fromkeys("xy", Real()),
        start_is_given=True,
    )


@check("why_cut_short", points=2)
def test_why_cut_short(student: Student) -> None:
    """The answer names the conditional independence that lets the later ratios go."""
    student.review(
        "Saying that the reward and the later ratios are simply independent earns only the "
        "second item.",
        items={
            "Given its state, a later action is independent of the history, the reward included.": 1
            / 2,
            "So each later ratio has conditional mean 1 (by coverage), and drops out by "
            "iterated expectation.": 1 / 2,
        },
    )


@check("mse_by_state", points=1)
def test_mse(student: Student) -> None:
    """Each state has one error for each checkpoint: the mean over the runs of a squared error.

    Square each run's own error before you average.
    """
    student.replay(runs.full_runs, runs.mse, cases=12, longest=110)
    caps.replay_summary(student, runs.mse, runs.many_runs, runs.many_checkpoints)


@check("mse_by_state", points=1)
def test_mse_with_gaps(student: Student) -> None:
    """A run that has no estimate for a state counts, with the estimate 0.

    Go through the states of `truth`, not those of a table.
    """
    student.replay(runs.runs_with_gaps, runs.mse, cases=16, longest=12)


@check("why_worst_states", points=2)
def test_why_worst_states(student: Student) -> None:
    """The answer explains the ranking of the states on both grids, for both estimators."""
    student.review(
        items={
            "A weight of $4^d$ arrives with probability $4^{-d}$, and on the corner grid "
            "$|V|$ grows with $d$, so distance ranks the errors there.": 1 / 2,
            "The error also scales with $V^2$, which falls with $d$ on the wall grid. So "
            "ordinary IS is worst at distance 5, and weighted IS's worst state moves "
            "outward as episodes accumulate.": 1 / 2,
        },
    )


@check("variance_by_state", points=1)
def test_sample_variance(student: Student) -> None:
    """Each state gets the sample variance of its estimates.

    Measure from the mean of the runs, and look again at the divisor in the task.
    """
    student.replay(runs.full_tables, runs.variances, cases=12, longest=110)
    caps.replay_summary(student, runs.variances, runs.many_tables)


@check("variance_by_state", points=1)
def test_sample_variance_with_gaps(student: Student) -> None:
    """A run that has no estimate for a state counts, with the estimate 0.

    Every state has as many values as there are runs.
    """
    student.replay(runs.tables_with_gaps, runs.variances, cases=16, longest=12)
    shape = dict[AnyState, Number]
    student.verify(runs.unseen_state, runs.state_left_out, returns=shape, cases=1, longest=1)


@check("off_policy_control", points=1)
def test_single_steps(student: Student) -> None:
    """After one-step episodes, a tried action holds its mean reward and the others hold q0.

    The first update of a pair must replace q0 altogether.
    """
    student.replay(tails.single_steps, tails.reference, cases=12, longest=6)


@check("off_policy_control", points=2)
def test_one_tail(student: Student) -> None:
    """Along one greedy episode, each pair gets its discounted return.

    Read the episode from its end, and update a pair before you ask whether it is greedy.
    """
    student.replay(tails.one_tail, tails.reference, cases=10, longest=3)


@check("off_policy_control", points=3)
def test_weights(student: Student) -> None:
    """Every visit counts, weighted by 1/b for each later action of its episode.

    The weight starts afresh in each episode, but a pair's total weight carries over.
    """
    student.replay(tails.mixed_weights, tails.reference, cases=12, longest=3)


@check("off_policy_control", points=2)
def test_early_exit(student: Student) -> None:
    """An action that is not greedy is updated, and the steps before it are not.

    Leave only that episode, and only after the update.
    """
    student.replay(tails.early_exits, tails.reference, cases=8, longest=4)
    student.replay(tails.each_rival, tails.reference, cases=2, longest=5)


@check("off_policy_control", points=2)
def test_greedy_after_update(student: Student) -> None:
    """Whether an action is greedy is judged on the Q that has just been updated.

    One update can win an action the first place, or lose it.
    """
    student.replay(tails.changes_of_mind, tails.reference, cases=6, longest=3)
    student.replay(tails.near_ties, tails.reference, cases=2, longest=2)


@check("off_policy_control", points=2)
def test_untried_actions(student: Student) -> None:
    """An action that was never tried holds q0, and can be the greedy one.

    Compare with all of the state's actions, not only those that you have seen.
    """
    student.replay(tails.untried_rivals, tails.reference, cases=8, longest=3)


@check("off_policy_control", points=2)
def test_long_tails(student: Student) -> None:
    """Long logs, and greedy tails of hundreds of steps with weights up to 1e6, are used in full.

    Do not cap the weight, the number of steps or the number of episodes.
    """
    student.replay(tails.long_tails, tails.reference, cases=4, longest=LONG_EPISODE)
    student.replay(tails.long_log, tails.reference, cases=1, longest=LONG_LOG, past_caps=True)
    caps.replay(student, tails.reference, tails.undiscounted_tail)


@check("off_policy_control", points=2)
def test_any_log(student: Student) -> None:
    """Q is right after any episodes, taken in order, at any γ from 0 to 1.

    Follow the five steps of the task by hand on the example shown.
    """
    student.replay(tails.no_future, tails.reference, cases=2, longest=1)
    student.replay(tails.anything, tails.reference, cases=24, longest=20)
    with suppress(Wrong):
        note_regret(student)


def corner_log(draw: Draw) -> Case:
    mdp = corner_grid()
    behavior = uniform_policy(mdp)
    batch = Simulator(mdp, behavior).batch(EPISODES, np.random.default_rng(draw.seed()))
    endings = [steps[-LAST_STEPS:] for steps in batch.to_episodes()]
    return {"episodes": endings, "behavior": behavior, "gamma": mdp.gamma, "q0": LOW_Q0}


def note_regret(student: Student) -> None:
    """Ties and luck decide this figure, so it carries no marks."""
    shape = dict[AnyState, list[Number] | dict[int, Number]]
    q, mdp = student.call(returns=shape, **student.prepare(corner_log)), corner_grid()
    greedy = {}
    for state in mdp.states:
        row = q.get(state, {})
        known = row if isinstance(row, dict) else dict(enumerate(row))
        values = [known.get(action, LOW_Q0) for action in range(mdp.n_actions)]
        greedy[state] = values.index(max(values))
    regret = regret_of(student, mdp, greedy)
    outcome = (
        "does not yet reach a corner from every state"
        if isinf(regret)
        else f"has an exact regret of {regret:.3f} steps an episode"
    )
    student.note(
        f"From the last {LAST_STEPS} steps of {EPISODES} random walks on the corner grid, with "
        f"q0 = {LOW_Q0:g}, your greedy policy {outcome}. This carries no marks."
    )


@check("expected_updates", points=2)
def test_expected_updates(student: Student) -> None:
    """The formula gives the expected number of updates in an episode of T steps.

    A step is updated when all the later actions are greedy. Exploring can pick the greedy one too.
    """
    numbers = student.variant
    wanted = Derived("expected_updates", eps=numbers.eps, n=numbers.n_actions)
    expect_answer(student.value(), wanted, {"T": Whole(1)})
