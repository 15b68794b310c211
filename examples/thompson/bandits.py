"""The environment of the assignment on Thompson sampling."""

import gymnasium


class GaussianBandit(gymnasium.Env):
    """An arm pays its mean plus normal noise. There is one state, 0, and no episode ever ends."""

    def __init__(self, means, noise_sd):
        self._means, self._noise_sd = list(means), noise_sd
        self.action_space = gymnasium.spaces.Discrete(len(means))
        self.observation_space = gymnasium.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.np_random.normal(self._means[action], self._noise_sd), False, False, {}
