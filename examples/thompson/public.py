import numpy as np
from bandits import GaussianBandit

from mcrl.public import Call, Calls, Exercise, Figure, Maths, Probe

NUMBERS = {"noise_variance": [4, *range(5, 40)]}


def spread_of_draws(agent_class):
    agent, rng = agent_class(1, 3.0, 1.0), np.random.default_rng(0)
    spread = np.std([agent.sample(0, rng) for _ in range(300)])
    return "about 3" if 2 < spread < 4.5 else "far below 3" if spread <= 2 else "far above 3"


def arms_chosen(agent_class):
    agent, rng = agent_class(3, 1.0, 1.0), np.random.default_rng(0)
    agent.update(0, 0.5)
    return sorted({int(agent.choose(rng)) for _ in range(200)})


def favourite_arm(agent_class):
    bandit = GaussianBandit([0, 5, 0], 1.0)
    bandit.reset(seed=0)
    arms = list(agent_class(3, 5.0, 1.0).play(bandit, 200, np.random.default_rng(0)))
    return "mostly arm 1" if arms.count(1) > 120 else "often another arm"


EXERCISES = [
    Exercise(
        "ThompsonAgent",
        probes=[
            Call(
                "A reward moves its own arm's posterior",
                n_arms=2,
                prior_sd=3.0,
                noise_sd=4.0,
                calls=Calls().do("update", 0, 5.0).ask("posterior", 0).ask("posterior", 1),
            ),
            Probe("Draws spread as the prior does", spread_of_draws, shows="300 at prior_sd = 3"),
            Probe("Every arm has a chance", arms_chosen, shows="the arms in 200 choices"),
            Probe("It finds the best arm", favourite_arm, shows="200 steps with means 0, 5 and 0"),
        ],
        hints=("All that matters of an arm is how many rewards it gave, and their sum.",),
    ),
    Maths("posterior_variance", symbols=("n",), hints=("Start from the precision.",)),
    Figure("regret_figure", hints=("A step's regret is the best mean less the pulled arm's.",)),
]
