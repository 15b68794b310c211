# %% [markdown]
# # Investigations
#
# - **You need:** the `prediction`, `importance_sampling` and `off_policy` assignments, and how to
#   minimise a function under a constraint. You need not know TD learning.
# - **Time:** roughly 7 to 10 hours. The six parts can be done in any order.
# - **Reading:** Sutton & Barto, *Reinforcement Learning: An Introduction*, 2nd edition, sections
#   5.1, 5.5 and 5.9, and for the last part 6.1 to 6.3.
#
# Until now you were given a formula and wrote its code. Here you are given a goal, and build
# something that meets it: some episodes, a policy, a world, a test. Most tasks have many right
# answers. The grader solves yours exactly, so there is no luck in it.
#
# - Work on paper or in code, as you like. An answer may be typed in or computed, but do any long
#   search once, and then paste in what it found. Six decimal places are always enough.
# - For an answer that is not a function, **the check looks at its form and little else**. Making
#   sure that it is right is part of the task.
# - An **episode** is a non-empty list of steps `(state, action, reward)`, where the reward follows
#   the action. A **policy** is a dict from state to a tuple of action probabilities.
#
# With a target policy $\pi$, a behavior policy $b$ and an episode of $T$ steps, write
#
# $$G_t = \sum_{k=t}^{T-1} \gamma^{k-t} R_{k+1}, \qquad
# \rho_{t:h} = \prod_{k=t}^{h} \frac{\pi(A_k \mid S_k)}{b(A_k \mid S_k)}.$$
#
# A visit at time $t$ has the return $G_t$ and the weight $\rho_{t:T-1}$. For the first step they
# are just $G$ and $\rho$. Over $n$ visits, **ordinary** importance sampling (IS) gives
# $\sum \rho G / n$. **Weighted** IS gives $\sum \rho G / \sum \rho$, or 0 if all the weights are 0.
#
# ## Your puzzle
#
# One number decides all your worlds. Run `mcrl variant ID` in a terminal, or `!mcrl variant ID` in
# a cell, where `ID` is the id that you hand in under. **If it shows a `puzzle` number, put that
# below before you begin**: your answers are judged on that puzzle, whatever this cell says.
#
# The experiments print and draw your worlds, so run them as you reach them. If you work in the
# `.py` file, set `RUN_DEMOS = True` to do that.

# %%
import numpy as np

import mcrl
from mcrl.envs.puzzles import puzzle
from mcrl.envs.witnesses import Input
from mcrl.mdp import Episode, Policy, State

PUZZLE = 0
mine = puzzle(PUZZLE)


# %%
@mcrl.experiment
def _experiment() -> None:
    from pathlib import Path

    from mcrl.checking.packs import course_facts, kit_for

    if not course_facts(kit_for(Path.cwd()))["variants_key"]:
        print("In this course everyone has puzzle 0.")
    elif not mine.number:
        print("WARNING: puzzle 0 is not yours. Set PUZZLE to what `mcrl variant ID` shows.")
    print(f"The worlds below are those of puzzle {mine.number}.")


# %% [markdown]
# ## 1. Find the bug
#
# Each of these three suspects estimates the value of one state, `place`, from its **first visits**.
# They were written for your maze, below, where $\gamma = 1$ and the behavior gives each action the
# probability 0.5. With nothing to go on, the estimate is meant to be 0. Each has one bug, and each
# is right on many inputs. Read them closely, and leave them as they are.


# %%
def suspect_prediction(episodes: list[Episode], place: State) -> float:
    """Meant to be the mean of the first-visit returns of `place`."""
    collected, arrivals = 0.0, 0
    for episode in episodes:
        arrived, score = False, 0.0
        for state, _, reward in episode:
            if state == place:
                arrived, score = True, 0.0
            score += reward
        if arrived:
            collected += score
            arrivals += 1
    return collected / arrivals if arrivals else 0.0


def suspect_ordinary(episodes: list[Episode], place: State, target: Policy) -> float:
    """Meant to be the first-visit ordinary IS estimate for `place`."""
    collected, arrivals = 0.0, 0
    for episode in episodes:
        score, rho = 0.0, 0.0  # there is no weight until `place` is reached
        for state, action, reward in episode:
            if state == place and rho == 0:
                score, rho = 0.0, 1.0
            score += reward
            rho *= 2 * target[state][action]
        if rho > 0:
            collected += rho * score
            arrivals += 1
    return collected / arrivals if arrivals else 0.0


def suspect_weighted(episodes: list[Episode], place: State, target: Policy) -> float:
    """Meant to be the first-visit weighted IS estimate for `place`."""
    collected, shares = 0.0, 0.0
    for episode in episodes:
        score, rho, score_on_arrival = 0.0, 1.0, None
        for state, action, reward in episode:
            if state == place and score_on_arrival is None:
                score_on_arrival = score
            score += reward
            rho *= 2 * target[state][action]
        if score_on_arrival is not None:
            collected += rho * (score - score_on_arrival)
            shares += rho
    return collected / shares if shares else 0.0


# %% [markdown]
# A good bug report has the smallest input that shows the bug. Yours must come from your **maze**,
# `mine.maze`. Episodes begin in A. Each action has one outcome, and the behavior,
# `mine.maze_behavior`, picks either action with probability 0.5. The target is `mine.maze_target`.
# In code, `mine.maze.transitions[state][action]` lists `(probability, next_state, reward)`, where
# a next state of `None` ends the episode.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.maze(mine)


# %% [markdown]
# A **witness** is a list of whole episodes of your maze, on which a suspect's value for at least
# one state is not what it is meant to be. Its size is its total number of steps, and may be up to
# 40. A witness earns half of the points, and one of the smallest possible size earns them all.
#
# **Example** of the form, from another maze. It has two episodes, and its size is 5:
#
# ```python
# [[("A", 1, 4), ("C", 0, 2)], [("A", 0, 7), ("F", 1, 1), ("C", 0, 2)]]
# ```
#
# **Task.** Give a smallest witness against `suspect_prediction`.

# %%
### BEGIN SOLUTION
prediction_witness = [[("A", 0, 9), ("D", 1, 4), ("F", 0, 5), ("C", 0, 1), ("D", 0, 1)]]
### END SOLUTION

# %% [markdown]
# **Task.** Give a smallest witness against `suspect_ordinary`.

# %%
### BEGIN SOLUTION
ordinary_witness = [
    [("A", 0, 9), ("D", 0, 1)],
    [("A", 0, 9), ("D", 1, 4), ("F", 0, 5), ("C", 1, 7), ("B", 1, 5)],
]
### END SOLUTION

# %% [markdown]
# **Task.** Give a smallest witness against `suspect_weighted`.

# %%
### BEGIN SOLUTION
weighted_witness = [
    [("A", 0, 9), ("D", 1, 4), ("F", 0, 5), ("C", 1, 7), ("B", 1, 5)],
    [("A", 1, 9), ("E", 0, 7), ("F", 0, 5), ("C", 1, 7), ("B", 0, 1), ("C", 1, 7), ("B", 1, 5)],
]
### END SOLUTION

# %% [markdown]
# These cells say whether your episodes can happen in your maze, and what each suspect makes of
# them. Compare that with the values that you work out yourself.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.try_suspect(mine.maze, prediction_witness, suspect_prediction)


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.try_suspect(mine.maze, ordinary_witness, suspect_ordinary, mine.maze_target)


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.try_suspect(mine.maze, weighted_witness, suspect_weighted, mine.maze_target)


# %% [markdown]
# ## 2. Write the tests
#
# Now you cannot see the code. The grader has 23 estimators that claim to be **every-visit weighted
# IS**: $V(s) = \sum \rho_{t:T-1} G_t \,/ \sum \rho_{t:T-1}$, where both sums are over all visits to
# $s$ in all the episodes. $V(s)$ is 0 if there is no such visit, or if all their weights are 0.
#
# - Five are right, and are written in different ways. Their values are within $10^{-8}$ of the
#   exact ones. A state with no weight may be absent from their dict, or be there with the value 0.
# - Eighteen have one bug each. Some go wrong on almost any input, and others only on a special or
#   an extreme one. Each can be made to err by more than 0.001, with at most 3 actions, 20 episodes
#   or 50 steps in an episode, and with weights that are 0 or from $10^{-12}$ to $10^{6}$.
#
# **Task.** Write a function that tells them apart. It is called in two ways.
#
# 1. First, once, with `trials = []`. Return a list of the **inputs** that you want run. Each is a
#    dict of `"episodes"`, `"target"`, `"behavior"` and `"gamma"`.
# 2. Then, for each estimator, with a list of pairs `(input, V)`: your inputs in your order, each
#    with the dict that this estimator returned. Return `True` to accept it and `False` to reject
#    it. Do not use `assert`. The verdict must depend on the trials alone.
#
# Work out the right V from each `input`, and do not type it in: the check has no estimator to run
# on your inputs, so it tries your verdicts on stored trials, whose inputs are its own.
#
# You earn an equal share for each wrong estimator whose error shows on your inputs and that you
# reject. **If you reject a right one, you earn nothing.**
#
# The episodes need not come from any world, but the behavior must be able to take their actions.
# Both policies list the same states, with the same actions in each. The limits are 20 inputs, 600
# steps in all, 100 states, 10 actions, rewards from −1000 to 1000, $0 \le \gamma \le 1$, and
# weights that are 0 or from $10^{-100}$ to $10^{100}$.
#
# **Example** of the form. Its input catches very little, and `agrees` is yours to write:
#
# ```python
# if not trials:
#     even = {"A": (0.5, 0.5)}
#     return [{"episodes": [[("A", 0, 3.0)]], "target": even, "behavior": even, "gamma": 0.9}]
# return all(agrees(given, values) for given, values in trials)
# ```


# %%
def vet_estimator(trials: list[tuple[Input, dict[State, float]]]) -> list[Input] | bool:
    """With no trials, the inputs to run. Otherwise, whether the estimator is right."""
    ### BEGIN SOLUTION
    if not trials:
        target: Policy = dict.fromkeys("AB", (0.75, 0.25, 0.0))
        behavior: Policy = dict.fromkeys("AB", (0.25, 0.5, 0.25))
        likelier: Episode = [("A", 0, 1.0)]
        rarer: Episode = [("B", 1, -1.0)]
        barred: Episode = [("A", 2, 1.0)]
        unpaid: Episode = [("A", 1, 0.0)]
        batches = [([likelier + rarer * 40], 1.0)]
        batches.append(([likelier * 12], 0.5))
        batches.append(([barred + rarer + rarer], 0.0))
        batches.append(([likelier] * 12 + [unpaid], 1.0))
        return [Input(episodes=e, target=target, behavior=behavior, gamma=g) for e, g in batches]
    for given, values in trials:
        totals = dict.fromkeys(given["target"], 0.0)
        masses = totals.copy()
        for episode in given["episodes"]:
            gain, weight = 0.0, 1.0
            for state, action, reward in reversed(episode):
                gain = reward + given["gamma"] * gain
                weight *= given["target"][state][action] / given["behavior"][state][action]
                totals[state] += weight * gain
                masses[state] += weight
        for state, mass in masses.items():
            if abs(values.get(state, 0.0) - (totals[state] / mass if mass else 0.0)) > 1e-6:
                return False
    return True
    ### END SOLUTION


# %% [markdown]
# ## 3. Design a behavior policy
#
# Importance sampling is not only a way to make do with another policy's episodes. A behavior that
# is chosen for the purpose can estimate $V^\pi$ with **less** variance than $\pi$ itself.
#
# In your **casino**, `mine.casino`, episodes begin in the lobby, A. There you take a small sum, or
# go to table B or C and play once. Only the last step pays, and $\gamma = 1$. The target is
# `mine.casino_target`.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.casino(mine)


# %% [markdown]
# **Task.** Give a behavior policy under which the variance of $\rho G$, for one episode, is at most
# **1.02 times** the least that any behavior achieves. Within 1.10 times earns half of the points.
# Every action needs a probability above 0.
#
# **Example** of the form: `{"A": (0.2, 0.3, 0.5), "B": (0.6, 0.2, 0.2), "C": (0.1, 0.1, 0.8)}`.

# %%
### BEGIN SOLUTION
good_behavior = {"A": (0.62, 0.12, 0.26), "B": (0.91, 0.07, 0.02), "C": (0.31, 0.56, 0.13)}
### END SOLUTION

# %% [markdown]
# Here are simulated runs of ordinary IS under the target, and under your behavior. Both are
# unbiased, and yours should tend to lie closer together. A simulation of this size is too rough to
# tell 1.02 from 1.10.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.compare_behaviors(mine, good_behavior)


# %% [markdown]
# ## 4. Break two rules of thumb
#
# "Weighted IS beats ordinary IS" and "per-decision IS lowers the variance" are good advice, but
# they are not theorems. Build a world against each.
#
# A **world** is a dict with the state `"A"`, where episodes begin, and `"B"` and `"C"` if you want
# them. Each state has two actions. Each action has one or two outcomes
# `(probability, next_state, reward)`. The next state is `None`, which ends the episode, or comes
# later in the alphabet. Rewards are from −1000 to 1000, and $\gamma = 1$.
#
# ```python
# {
#     "A": [[(1.0, "B", 2.0)], [(0.5, "B", 0.0), (0.5, None, 4.0)]],  # action 0, then action 1
#     "B": [[(1.0, None, 1.0)], [(1.0, None, 3.0)]],
# }
# ```
#
# You do not choose the policies. In every state the target's probabilities are `mine.target_row`,
# and the behavior's are `mine.behavior_row`. **To earn any points, a world must have $V^\pi(A)$
# within 0.01 of `mine.value`.**


# %%
@mcrl.experiment
def _experiment() -> None:
    print(f"target_row = {mine.target_row}, behavior_row = {mine.behavior_row}")
    print(f"value = {mine.value}, n_episodes = {mine.n_episodes}")


# %% [markdown]
# The **mean squared error** of an estimate $\hat V$ is $\mathbb{E}_b[(\hat V - V^\pi(A))^2]$.
#
# **Task.** Give a world in which, after `mine.n_episodes` episodes, the mean squared error of
# ordinary IS is at most **a tenth** of that of weighted IS, which must not be 0. If it is smaller,
# but by less than that, you earn half of the points.

# %%
### BEGIN SOLUTION
ordinary_wins = {"A": [[(1.0, None, 1.084)], [(1.0, None, 7.588)]]}
### END SOLUTION


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.compare_estimators(mine, ordinary_wins, "weighted", mine.n_episodes)


# %% [markdown]
# **Per-decision** IS gives each reward only the ratios up to its own action. For one episode it is
# $\sum_k \rho_{0:k} R_{k+1}$, in place of $\rho G$.
#
# **Task.** Give a world with **no negative reward** in which, for one episode, the variance of
# per-decision IS is above 0 and at least **ten times** that of ordinary IS. With a negative reward
# you earn three quarters of the points. If the variance is larger, but by less than ten times, you
# earn half.

# %%
### BEGIN SOLUTION
per_decision_loses = {
    "A": [[(1.0, "B", 0.4336)], [(1.0, "C", 3.0352)]],
    "B": [[(1.0, None, 0.0)], [(1.0, None, 2.6016)]],
    "C": [[(1.0, None, 0.0)], [(1.0, None, 18.2112)]],
}
### END SOLUTION


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.compare_estimators(mine, per_decision_loses, "per-decision", 1)


# %% [markdown]
# ## 5. How many episodes?
#
# Episodes cost time or money, so plan for the fewest that give the accuracy you need. Both answers
# here are whole numbers, for the worlds exactly as they are given. Too few earn nothing. Too many
# earn half of the points if the excess is within 1%, rounded up.
#
# **Task.** In the casino of part 3, let the behavior be **uniform**: each action has probability
# 1/3. Give the least $n$ for which ordinary IS, after $n$ episodes, has a root mean squared error
# $\sqrt{\mathbb{E}_b[(\hat V - V^\pi(A))^2]}$ of at most 0.1.

# %%
### BEGIN SOLUTION
episodes_for_casino = 11084
### END SOLUTION

# %% [markdown]
# Now go back to the **loop** of `importance_sampling`. There is one state, and $\gamma = 1$.
# **Right** ends the episode with reward 0. **Left** loops back with probability $p$ and reward 0,
# and otherwise ends the episode with reward +1. The target always goes left, so its value is 1. The
# behavior goes left with probability $b$. Here $p$ is `mine.loop_probability` and $b$ is
# `mine.behavior_left`: use these. The numbers of the same names that `mcrl variant` prints belong
# to that assignment.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    print(f"p = {mine.loop_probability}, b = {mine.behavior_left}")
    worlds.left_or_right()


# %% [markdown]
# The variance of $\rho G$ is infinite, so no argument from it can work.
#
# **Task.** Give the least $n$ for which first-visit **weighted** IS, after $n$ episodes, is within
# 0.1 of the true value with a probability of at least 0.999.

# %%
### BEGIN SOLUTION
episodes_for_loop = 191
### END SOLUTION

# %% [markdown]
# ## 6. Monte Carlo against one-step bootstrapping
#
# Monte Carlo moves $V(S_t)$ towards the whole return. **TD(0)** moves it towards one reward plus
# its own estimate of the next state, which is called **bootstrapping**. At each step their errors
# are
#
# $$\text{Monte Carlo: } G_t - V(S_t), \qquad \text{TD: } R_{t+1} + \gamma V(S_{t+1}) - V(S_t),$$
#
# where $V(S_{t+1})$ is 0 at an episode's last step. To compare them on the same data, use **batch
# updating**: add up each state's errors over every step of every episode, move its value by a small
# multiple of that sum, and repeat. Each method settles on the one $V$ for which **every state's
# errors add up to 0**. The actions play no part.
#
# **Example**, with $\gamma = 0.5$:
#
# ```python
# episodes = [[("X", 0, 1.0), ("Y", 0, 2.0), ("X", 0, 4.0)], [("Y", 0, 0.0)]]
# ```
#
# Monte Carlo settles on $V(X) = 3.5$ and $V(Y) = 2$. TD settles on $V(X) = 44/15$ and
# $V(Y) = 26/15$.
#
# **Task.** Return the V on which batch Monte Carlo settles, as a dict over the visited states.


# %%
def batch_monte_carlo(episodes: list[Episode], gamma: float) -> dict[State, float]:
    """The V for which each state's Monte Carlo errors add up to 0."""
    ### BEGIN SOLUTION
    targets: dict[State, list[float]] = {}
    for episode in episodes:
        rest = 0.0
        for state, _, reward in reversed(episode):
            rest = reward + gamma * rest
            targets.setdefault(state, []).append(rest)
    return {state: sum(seen) / len(seen) for state, seen in targets.items()}
    ### END SOLUTION


# %% [markdown]
# **Task.** Return the V on which batch TD(0) settles, as a dict over the visited states, to six
# decimal places or better. States may recur, and $0 \le \gamma \le 1$. Any way of finding it is
# right. If you iterate, go on until the values settle: that can take thousands of sweeps.


# %%
def batch_td(episodes: list[Episode], gamma: float) -> dict[State, float]:
    """The V for which each state's TD errors add up to 0."""
    ### BEGIN SOLUTION
    states = list({state: None for episode in episodes for state, _, _ in episode})
    matrix, paid = np.zeros((len(states), len(states))), np.zeros(len(states))
    for episode in episodes:
        for t, (state, _, reward) in enumerate(episode):
            row = states.index(state)
            matrix[row, row] += 1
            paid[row] += reward
            if t + 1 < len(episode):
                matrix[row, states.index(episode[t + 1][0])] -= gamma
    return {state: np.linalg.solve(matrix, paid)[row] for row, state in enumerate(states)}
    ### END SOLUTION


# %% [markdown]
# ### Experiment: a random walk
#
# Five states lie in a row. Episodes begin in the middle and step left or right with equal
# probability until they leave the row, which pays 1 on the right and 0 on the left. On average TD
# tends to be the closer here, but not on every batch.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.race(batch_monte_carlo, batch_td)


# %% [markdown]
# ### Data on which each is the closer
#
# Your **chain**, `mine.chain`, has one action, 0, and $\gamma = 1$. An episode may begin in A or
# in B.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.chain(mine)


# %% [markdown]
# Build two batches: lists of whole episodes of your chain, each list with at most 40 steps in all.
# They must be possible, but need not be likely. In each task, a batch on which the named method is
# the closer to the true $V(A)$, but which misses one of the two margins, earns half of the points.
#
# **Task.** Give a batch on which TD's $V(A)$ is within 0.05 of the true value, and Monte Carlo's is
# off by at least 0.5.

# %%
### BEGIN SOLUTION
td_closer = [[("A", 0, 9), ("B", 0, 8)], [("A", 0, 11)]] + [[("B", 0, 21)]] * 4
### END SOLUTION

# %% [markdown]
# **Task.** Give a batch on which Monte Carlo's $V(A)$ is within 0.05 of the true value, and TD's is
# off by at least 0.5.

# %%
### BEGIN SOLUTION
monte_carlo_closer = (
    [[("A", 0, 9), ("B", 0, 21)]] * 4
    + [[("A", 0, 9), ("B", 0, 8)], [("B", 0, 8)]]
    + [[("A", 0, 11)]] * 5
)
### END SOLUTION


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.try_batch(mine.chain, td_closer, batch_monte_carlo, batch_td)


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import investigations as plots

    plots.try_batch(mine.chain, monte_carlo_closer, batch_monte_carlo, batch_td)


# %% [markdown]
# **Task.** In a few sentences between triple quotes: what does TD assume that Monte Carlo does not,
# and why does that tend to help? Describe a problem on which Monte Carlo would be the closer
# however many episodes you collected. A person marks this answer.

# %%
### BEGIN SOLUTION
why_td_differs = """
TD assumes that the states are Markov: what follows B does not depend on how B was reached. It can
then use every visit to B for A too, and the larger sample lowers its variance. Suppose instead that
B names two rooms that look alike, a rich one behind A and a poor one where other episodes begin. TD
mixes the two into its value of A for ever, while Monte Carlo averages what really followed A.
"""
### END SOLUTION
