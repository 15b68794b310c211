"""In these worlds no draw changes the result, so every right solution gives the same one."""

import numpy as np

from mcrl.envs import TableEnv
from mcrl.mdp import MDP, Outcome
from mcrl.public import Exercise, Probe

LINE = MDP({"A": ((Outcome(1, "B", 1),),), "B": ((Outcome(1, None, 4),),)}, {"A": 1})
LOOP = MDP({"A": ((Outcome(1, "A", 2),),)}, {"A": 1})
FORK = MDP(
    {
        "A": ((Outcome(1, "B", 0),), (Outcome(1, "B", 0),)),
        "B": ((Outcome(1, None, 8),), (Outcome(1, None, -8),)),
    },
    {"A": 1},
)


def on_one_action(learn):
    """`learn(function, env)` runs three episodes with α = γ = 0.5."""
    return [
        Probe(
            "A step that terminates has only its reward",
            lambda function: learn(function, TableEnv(LINE)),
            shows="3 episodes of A, B and the end, which pay 1 and 4; α = γ = 0.5",
        ),
        Probe(
            "A truncated step still bootstraps",
            lambda function: learn(function, TableEnv(LOOP, max_steps=2)),
            shows="3 episodes that stay in A, pay 2 a step and are cut off after 2; α = γ = 0.5",
        ),
    ]


def evaluate(td_zero, env):
    return td_zero(env, dict.fromkeys(env.states, (1.0,)), 3, 0.5, 0.5, np.random.default_rng(0))


def control(learner, env):
    return learner(env, 3, 0.5, 0.5, 0.1, np.random.default_rng(0))


def value_of_the_fork(learner):
    q = learner(TableEnv(FORK), 600, 0.05, 1.0, 1.0, np.random.default_rng(0))
    return "near the best action's, 8" if min(q["A"][0], q["A"][1]) > 6 else "well below 8"


def at_the_fork(claim):
    return Probe(claim, value_of_the_fork, shows="Q of A, when B then pays 8 or -8, at ε = 1")


EXERCISES = [
    Exercise(
        "td_zero",
        probes=on_one_action(evaluate),
        hints=("Update inside the loop over steps.", "Only `terminated` removes V(S')."),
    ),
    Exercise(
        "sarsa",
        probes=[*on_one_action(control), at_the_fork("Q is that of the policy that it follows")],
        hints=("Choose the first action before the loop over steps.",),
    ),
    Exercise(
        "q_learning",
        probes=[*on_one_action(control), at_the_fork("Q is that of the greedy policy")],
        hints=("The next action plays no part in the target.",),
    ),
]
