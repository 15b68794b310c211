# %% [markdown]
# # Thompson sampling
# Each arm of a bandit pays its unknown mean plus normal noise of standard deviation $\sigma$. Our
# prior for each mean is normal, around 0 with standard deviation $\sigma_0$. After $n$ rewards
# with the sum $s$, the posterior is normal with precision $\tau = 1/\sigma_0^2 + n/\sigma^2$ and
# mean $s / (\sigma^2 \tau)$.
#
# Thompson sampling draws one mean from each arm's posterior, and pulls the arm with the largest.

# %%
import matplotlib.pyplot as plt
import numpy as np
from bandits import GaussianBandit

# %% [markdown]
# **Task.** Write the agent's methods.


# %%
class ThompsonAgent:
    def __init__(self, n_arms, prior_sd, noise_sd):
        ### BEGIN SOLUTION
        self.prior_sd = prior_sd
        self.noise_sd = noise_sd
        self.rewards = [[] for _ in range(n_arms)]
        ### END SOLUTION

    def update(self, arm, reward):
        """Take in one reward."""
        ### BEGIN SOLUTION
        self.rewards[arm].append(reward)
        ### END SOLUTION

    def posterior(self, arm):
        """The mean and the standard deviation of the posterior for this arm's mean."""
        ### BEGIN SOLUTION
        precision = 1 / self.prior_sd**2 + len(self.rewards[arm]) / self.noise_sd**2
        return sum(self.rewards[arm]) / self.noise_sd**2 / precision, precision**-0.5
        ### END SOLUTION

    def sample(self, arm, rng):
        """One draw from this arm's posterior."""
        ### BEGIN SOLUTION
        return rng.normal(*self.posterior(arm))
        ### END SOLUTION

    def choose(self, rng):
        """The arm to pull next."""
        ### BEGIN SOLUTION
        return np.argmax([self.sample(arm, rng) for arm in range(len(self.rewards))])
        ### END SOLUTION

    def play(self, bandit, n_steps, rng):
        """Reset the bandit, and then choose, pull and update `n_steps` times. Return the arms."""
        ### BEGIN SOLUTION
        bandit.reset()
        arms = []
        for _ in range(n_steps):
            arms.append(self.choose(rng))
            self.update(arms[-1], bandit.step(arms[-1])[1])
        return arms
        ### END SOLUTION


# %% [markdown]
# **Task.** Let $\sigma_0 = 1$ and $\sigma^2 = 4$, or your own `noise_variance` if `mcrl variant`
# gives you one. What is an arm's posterior variance after `n` rewards?

# %%
### BEGIN SOLUTION
posterior_variance = "4 / (4 + n)"
### END SOLUTION

# %% [markdown]
# **Task.** Plot your agent's cumulative regret over 200 steps of
# `GaussianBandit([0, 0.5, 1], 1)`. Seed your generator and the bandit, and label the axes.


# %%
def regret_figure():
    """The matplotlib figure."""
    ### BEGIN SOLUTION
    means = np.array([0, 0.5, 1])
    bandit = GaussianBandit(means, 1)
    bandit.reset(seed=1)
    arms = ThompsonAgent(3, 1, 1).play(bandit, 200, np.random.default_rng(0))
    figure, axes = plt.subplots()
    axes.plot(np.cumsum(means.max() - means[arms]))
    axes.set(xlabel="Step", ylabel="Cumulative regret")
    return figure
    ### END SOLUTION


# %%
regret_figure()
plt.show()
