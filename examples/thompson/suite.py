import numpy as np
from bandits import GaussianBandit
from scipy.special import ndtr

from mcrl_grader.api import RNG, Calls, Given, Number, Whole, check, difference, expect_answer

PRIOR_SD, NOISE_SD = 1.5, 2.0
AGENT = {"n_arms": 2, "prior_sd": PRIOR_SD, "noise_sd": NOISE_SD}
HISTORY = [(0, 3.0), (0, 1.0), (0, 2.5), (1, -1.0)]


class Beliefs:
    """The reference, which takes in one reward at a time."""

    def __init__(self, n_arms, prior_sd, noise_sd):
        self.noise_sd, self.arms = noise_sd, [(0.0, prior_sd)] * n_arms

    def update(self, arm, reward):
        mean, sd = self.arms[arm]
        gain = sd**2 / (sd**2 + self.noise_sd**2)
        self.arms[arm] = mean + gain * (reward - mean), sd * (1 - gain) ** 0.5

    def posterior(self, arm):
        return self.arms[arm]

    def chance_of_arm_0(self):
        (mean_0, sd_0), (mean_1, sd_1) = self.arms
        return ndtr((mean_0 - mean_1) / np.hypot(sd_0, sd_1))


def after_history():
    calls, beliefs = Calls(), Beliefs(**AGENT)
    for arm, reward in HISTORY:
        calls.do("update", arm, reward)
        beliefs.update(arm, reward)
    return calls, beliefs


def updates_and_questions(draw):
    n_arms, calls = draw.integer(1, 4), Calls()
    for _ in range(draw.integer(1, draw.size)):
        calls.do("update", draw.integer(0, n_arms - 1), draw.integer(-12, 12) / 4)
        calls.ask("posterior", draw.integer(0, n_arms - 1))
    sds = {"prior_sd": draw.choice([1, 0.5, 3]), "noise_sd": draw.choice([2, 1, 0.25])}
    return {"n_arms": n_arms, **sds, "calls": calls}


@check("ThompsonAgent", points=4)
def test_posterior(student):
    """Each arm's posterior follows from that arm's rewards.

    Precisions add up, and the second number is a standard deviation.
    """
    student.replay(updates_and_questions, Beliefs, longest=50)


@check("ThompsonAgent", points=2, random_tests=1)
def test_sample(student):
    """`sample` draws from the posterior."""
    calls, beliefs = after_history()
    calls.ask("sample", 0, RNG)
    results = student.sample(student.samples(2000), **AGENT, calls=calls, returns=tuple[Number])
    mean, sd = beliefs.posterior(0)
    student.expect_law("Draws for arm 0", [x for (x,) in results], lambda x: ndtr((x - mean) / sd))


@check("ThompsonAgent", points=2, random_tests=1)
def test_choose(student):
    """An arm is chosen with the probability that it is the best."""
    calls, beliefs = after_history()
    calls.ask("choose", RNG)
    results = student.sample(student.samples(2000), **AGENT, calls=calls, returns=tuple[Number])
    chance = beliefs.chance_of_arm_0()
    student.expect_law("The arm", [arm for (arm,) in results], {0: chance, 1: 1 - chance})


@check("ThompsonAgent", points=4, random_tests=1)
def test_play(student):
    """`play` chooses each arm by Thompson sampling, and learns from what it pays."""
    bandit = Given(GaussianBandit, [1.0, -0.5], NOISE_SD)
    calls = Calls().ask("play", bandit, 12, RNG).ask("posterior", 0).ask("posterior", 1)
    pulled, chances = [], []
    for run in student.drive(student.samples(50), **AGENT, calls=calls):
        assert [call.method for call in run.calls[:1]] == ["reset"], "Reset the bandit first."
        steps = [step for episode in run.episodes for step in episode.transitions]
        assert len(steps) == 12, f"Of 12 steps asked for, {len(steps)} were taken."
        beliefs = Beliefs(**AGENT)
        for step in steps:
            pulled.append(step.action == 0)
            chances.append(beliefs.chance_of_arm_0())
            beliefs.update(step.action, step.reward)
        arms, *posteriors = run.value
        problem = difference([step.action for step in steps], arms)
        assert not problem, f"The result is not the arms that were pulled: {problem}."
        problem = difference(beliefs.arms, posteriors)
        assert not problem, f"The posteriors do not follow from the rewards: {problem}."
    student.expect_mean("The share of pulls of arm 0", pulled, chances)


@check("posterior_variance", points=2)
def test_variance(student):
    """The variance is one over the precision."""
    noise = student.variant.noise_variance
    expect_answer(student.value(), f"1 / (1 + n / ({noise}))", {"n": Whole(0, 50)})


@check("regret_figure", points=3)
def test_figure(student):
    """The figure shows regret that grows ever more slowly."""
    student.review_figure(items={"The curve rises and flattens.": 2 / 3, "Axes are named.": 1 / 3})
