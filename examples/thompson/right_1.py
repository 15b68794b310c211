"""Draws in another order, some of it from the bandit's own generator."""

from dataclasses import dataclass

import numpy as np
from bandits import GaussianBandit
from matplotlib import pyplot


@dataclass
class ThompsonAgent:
    n_arms: int
    prior_sd: float
    noise_sd: float

    def __post_init__(self):
        self.counts, self.sums = np.zeros((2, self.n_arms))

    def update(self, arm, reward):
        self.counts[arm] += 1
        self.sums[arm] += reward
        return self

    def posterior(self, arm):
        weight = self.counts[arm] + (self.noise_sd / self.prior_sd) ** 2
        return np.array([self.sums[arm] / weight, self.noise_sd / np.sqrt(weight)])

    def sample(self, arm, rng):
        mean, sd = self.posterior(arm)
        return mean - sd * rng.standard_normal()

    def choose(self, rng):
        return max(reversed(range(self.n_arms)), key=lambda arm: self.sample(arm, rng))

    def play(self, bandit, n_steps, rng):
        bandit.reset(seed=int(rng.integers(2**62)))
        arms = np.zeros(n_steps, dtype=int)
        for t in range(n_steps):
            arms[t] = self.choose(bandit.np_random)
            _, reward, *_ = bandit.step(action=arms[t])
            self.update(arms[t], reward)
        return arms


posterior_variance = "1/(n/4 + 1)"


def regret_figure():
    arms = ThompsonAgent(3, 1, 1).play(
        GaussianBandit([0, 0.5, 1], 1), 200, np.random.default_rng(3)
    )
    pyplot.plot(np.cumsum(1 - arms / 2))
    pyplot.xlabel("$t$")
    pyplot.ylabel("regret")
    pyplot.savefig("regret.png")
    pyplot.show()
