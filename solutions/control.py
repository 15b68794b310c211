# %% [markdown]
# # Monte Carlo control
#
# - **You need:** the `prediction` assignment: returns, first-visit means and the rules of
#   blackjack.
# - **Time:** roughly 3 to 4 hours.
# - **Reading:** Sutton & Barto, *Reinforcement Learning: An Introduction*, 2nd edition, sections
#   5.2 to 5.4, and section 4.2 for policy improvement.
#
# Prediction asked how good a policy is. Control looks for a better one, by going back and forth
# between two jobs: estimate the action values $Q(s, a)$ from episodes, and make the policy prefer
# the actions that look best. We need $Q$ rather than $V$, because without a model $V$ cannot say
# where an action leads.
#
# The catch is that an action which is never taken is never measured. You will build two ways to
# keep every action in play, see why the second still improves the policy, and learn blackjack.
#
# The data is plain Python:
#
# - An **episode** is a list of `(state, action, reward)`. The reward follows the action.
# - A **policy** is a dict from state to a tuple of action probabilities.
# - **Q** is a dict from state to one number for each action. In a Q that you return, a state that
#   was never updated may be left out.
# - An **env** has the actions `range(env.action_space.n)` and the list `env.states`.
#   `state, info = env.reset()` starts an episode, and
#   `state, reward, terminated, truncated, info = env.step(action)` moves it on. It is over when
#   `terminated or truncated`. A truncated episode is used as it stands: its returns stop at its
#   last reward.
# - **rng** is a `numpy.random.Generator`.
#
# An action is **greedy** if no action in its state has a higher value. When several tie, any rule
# for choosing among them is right. Your functions may call the ones that come before them.

# %%
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import mcrl
from mcrl.mdp import Episode, Policy, State

QTable = dict[State, list[float]]

# %% [markdown]
# ## 1. ε-greedy policies
#
# With probability $\varepsilon$, pick uniformly among **all** $n$ actions. Otherwise be greedy.
# The uniform pick can land on the greedy action too, so
#
# $$\pi(a \mid s) = \begin{cases} 1 - \varepsilon + \varepsilon / n & \text{for the greedy action}
# \\ \varepsilon / n & \text{for each other action.} \end{cases}$$
#
# **Task.** Return these $n$ probabilities for one state's action values, for any
# $0 \le \varepsilon \le 1$. If actions tie for the best value, give the $1 - \varepsilon$ to one of
# them, or share it among them as you like.
#
# **Example.** `epsilon_greedy([1.0, 5.0, 2.0, 0.0], 0.2)` is `(0.05, 0.85, 0.05, 0.05)`.


# %%
def epsilon_greedy(q_values: Sequence[float], epsilon: float) -> tuple[float, ...]:
    """The probability of each action."""
    ### BEGIN SOLUTION
    n = len(q_values)
    best = max(range(n), key=lambda action: q_values[action])
    probabilities = [epsilon / n] * n
    probabilities[best] += 1 - epsilon
    return tuple(probabilities)
    ### END SOLUTION


# %% [markdown]
# **Task.** Return the policy that is ε-greedy in every state of `q`, and has no other states.
#
# **Example.** `improve_policy({"A": [0.0, 1.0], "B": [-1.0, -2.0]}, 0.5)` is
# `{"A": (0.25, 0.75), "B": (0.75, 0.25)}`.


# %%
def improve_policy(q: Mapping[State, Sequence[float]], epsilon: float) -> Policy:
    """The ε-greedy policy for `q`."""
    ### BEGIN SOLUTION
    return {state: epsilon_greedy(values, epsilon) for state, values in q.items()}
    ### END SOLUTION


# %% [markdown]
# ## 2. Why that is an improvement
#
# A policy is **ε-soft** if it gives every action at least $\varepsilon / n$.
#
# **Theorem.** If $\pi$ is ε-soft and $\pi'$ is ε-greedy for $Q^\pi$, then
# $V^{\pi'}(s) \ge V^\pi(s)$ in every state.
#
# For the proof, take $0 < \varepsilon < 1$ and view $\pi$ as a mixture. With probability
# $\varepsilon$ it picks uniformly, and otherwise it picks action $a$ with some probability $w(a)$.
# Being ε-soft is exactly what keeps each $w(a)$ from being negative, and they add up to 1: they are
# **convex weights**. The new policy has the same uniform part, and puts all the rest on a best
# action. So the two differ only in the last term:
#
# $$\sum_a \pi'(a \mid s)\, Q^\pi(s, a) = \frac{\varepsilon}{n} \sum_a Q^\pi(s, a)
# + (1 - \varepsilon) \max_a Q^\pi(s, a)$$
#
# $$V^\pi(s) = \frac{\varepsilon}{n} \sum_a Q^\pi(s, a)
# + (1 - \varepsilon) \sum_a w(a)\, Q^\pi(s, a)$$
#
# No weighted average exceeds the maximum. One step of $\pi'$ is thus never worse than one of $\pi$,
# and the policy improvement theorem extends that to whole episodes.
#
# Type each answer as ordinary maths in quotes, such as `"(1 - eps)^2 / n"`. Keep numbers exact:
# `"1/3"` and unsimplified arithmetic are fine, but `"0.333"` is another number. The check shows how
# your answer was read, so look there for a missing bracket.
#
# **Task.** An ε-soft policy over `n` actions gives one action the probability `p`. What is that
# action's weight $w$? Use the symbols `p`, `eps` and `n`.
#
# **Example.** For `p` = 0.7, `eps` = 0.2 and `n` = 2, your formula should give 0.75.

# %%
### BEGIN SOLUTION
convex_weight = "(p - eps/n) / (1 - eps)"
### END SOLUTION

# %% [markdown]
# **Task.** An ε-soft policy gives action 0 the probability 1/2, and shares the other half equally
# among the other actions. What is the weight $w$ of **one of those other actions**? Give a number,
# for $\varepsilon = 0.1$ and $n = 4$. If your course gives each student their own numbers, use
# your own $\varepsilon$ and $n$, which `mcrl variant ID` shows for the id that you hand in under.
#
# **Example.** For $\varepsilon = 0.6$ and $n = 3$ it is `"1/8"`.

# %%
### BEGIN SOLUTION
other_action_weight = "(1/6 - 0.1/4) / 0.9"
### END SOLUTION

# %% [markdown]
# **Task.** A state has two actions, whose values under $\pi$ are `q1` > `q2`. The better one has
# the weight `w`. How much does one step of $\pi'$ gain? That is, give
# $\sum_a \pi'(a \mid s)\, Q^\pi(s, a) - V^\pi(s)$ in the symbols `eps`, `w`, `q1` and `q2`.
#
# **Example.** For `eps` = 0.2, `w` = 0.75, `q1` = 3 and `q2` = 1, the gain is 0.4.

# %%
### BEGIN SOLUTION
improvement_gain = "(1 - eps) * (1 - w) * (q1 - q2)"
### END SOLUTION

# %% [markdown]
# ## 3. What an episode says about Q
#
# $Q(s, a)$ is estimated by the mean of the returns that follow the **pair** $(s, a)$, where
#
# $$G_t = R_{t+1} + \gamma\, G_{t+1}, \qquad G_T = 0.$$
#
# Each episode gives a pair at most one return, from the first time that the pair occurs. Another
# action in the same state is another pair, with a first visit of its own.
#
# **Task.** Return a dict from each `(state, action)` of the episode to its first-visit return,
# even where that is 0.
#
# **Example.** With `gamma` = 0.5, the episode `[("A", 0, 1.0), ("A", 1, 2.0), ("A", 0, 4.0)]`
# gives `{("A", 0): 3.0, ("A", 1): 4.0}`.


# %%
def first_visit_returns(episode: Episode, gamma: float) -> dict[tuple[State, int], float]:
    """The return that follows the first visit to each pair."""
    ### BEGIN SOLUTION
    returns = {}
    g = 0.0
    for state, action, reward in reversed(episode):
        g = reward + gamma * g
        returns[state, action] = g  # an earlier visit overwrites a later one
    return returns
    ### END SOLUTION


# %% [markdown]
# ## 4. Exploring starts
#
# A simulator can be put into any state, with `env.reset(options={"state": s})`. If every pair gets
# to open some episodes, the rest of each episode can be purely greedy.
#
# Both learners below update $Q$ in the same way. When an episode is over, each pair in it gets the
# mean of all that pair's first-visit returns so far. If $G$ is the $N$-th of them,
#
# $$Q(s, a) \leftarrow Q(s, a) + \frac{G - Q(s, a)}{N}.$$
#
# **Task.** Start from $Q = 0$, play exactly `n_episodes` episodes, and return $Q$. For each one:
#
# 1. Draw a state uniformly from `env.states`, and an action uniformly. Start with that pair.
# 2. At every later step take a greedy action for the current $Q$, even if you are back in the
#    first state. An action that was never tried has the value 0, and competes with the others.
# 3. When the episode is over, update each pair in it as above.
#
# Learn only from what `reset` and `step` return.
#
# **Example.** Let `gamma` be 1 and the first episode `[("A", 1, 2.0), ("B", 0, -3.0)]`. Then $Q$ is
# `{"A": [0.0, -1.0], "B": [-3.0, 0.0]}`, so the greedy action in B is now 1. If the second episode
# is `[("A", 1, 2.0), ("B", 1, 3.0)]`, $Q$ becomes `{"A": [0.0, 2.0], "B": [-3.0, 3.0]}`.


# %%
def mc_exploring_starts(
    env: Any, n_episodes: int, gamma: float, rng: np.random.Generator
) -> QTable:
    """Q after Monte Carlo control with exploring starts."""
    ### BEGIN SOLUTION
    states, n_actions = env.states, int(env.action_space.n)
    q: QTable = {state: [0.0] * n_actions for state in states}
    counts: dict[tuple[State, int], int] = defaultdict(int)
    for _ in range(n_episodes):
        state, _ = env.reset(options={"state": states[rng.integers(len(states))]})
        action = int(rng.integers(n_actions))
        episode, over = [], False
        while not over:
            next_state, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            state, over = next_state, terminated or truncated
            action = q[state].index(max(q[state]))
        for (state, action), g in first_visit_returns(episode, gamma).items():
            counts[state, action] += 1
            q[state][action] += (g - q[state][action]) / counts[state, action]
    return q
    ### END SOLUTION


# %% [markdown]
# ## 5. ε-soft control
#
# A robot cannot be dropped into any state that we please. It has to start where the world puts
# it, so the exploring must be done by the policy.
#
# **Task.** Start from $Q = 0$, play exactly `n_episodes` episodes, and return $Q$. Begin each with
# a plain `env.reset()`. Draw every action afresh, the first one too, from the ε-greedy
# probabilities for the current $Q$, with the same `epsilon` throughout. Update $Q$ after each
# episode, just as with exploring starts.
#
# **Example.** Let `epsilon` be 0.2 and the first episode `[("A", 0, -1.0)]`, with two actions. Then
# $Q$ is `{"A": [-1.0, 0.0]}`, and throughout the second episode action 1 has probability 0.9 in A.


# %%
def mc_epsilon_soft(
    env: Any, n_episodes: int, gamma: float, epsilon: float, rng: np.random.Generator
) -> QTable:
    """Q after on-policy Monte Carlo control with an ε-greedy policy."""
    ### BEGIN SOLUTION
    n_actions = int(env.action_space.n)
    q: QTable = {state: [0.0] * n_actions for state in env.states}
    counts: dict[tuple[State, int], int] = defaultdict(int)
    for _ in range(n_episodes):
        state, _ = env.reset()
        episode, over = [], False
        while not over:
            action = int(rng.choice(n_actions, p=epsilon_greedy(q[state], epsilon)))
            next_state, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            state, over = next_state, terminated or truncated
        for (state, action), g in first_visit_returns(episode, gamma).items():
            counts[state, action] += 1
            q[state][action] += (g - q[state][action]) / counts[state, action]
    return q
    ### END SOLUTION


# %% [markdown]
# ### Experiment: the wall grid
#
# The **wall grid** is 4×4. A state is `(row, column)`, with row 0 on top, and the actions 0 to 3
# move up, down, left and right. A move off the grid, or into the wall at (1, 1), stays put.
# Episodes run from (0, 0) to (3, 3). Each step pays −1, except that the last pays +9, and $\gamma =
# 0.9$.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import worlds

    grid = envs.wall_grid()
    worlds.grids(
        {
            "An optimal policy": (grid, envs.wall_grid_policy(0.0)),
            "The same, made ε-soft with ε = 0.3": (grid, envs.wall_grid_policy(0.3)),
        }
    )


# %% [markdown]
# The most that ε-soft control can reach is the best **ε-soft** policy, which never stops taking
# random actions. That can cost far more than ε: here, ε = 0.1 lowers the best value of the start
# from 1.219 to 0.615. The figure shows that ceiling, and the exact values of the policies that you
# learn. A run may stay below it for a long time, since its means still hold the returns of its
# early, poor policies.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs import TableEnv, wall_grid
    from mcrl.plots import control as plots
    from mcrl.plots.support import progress, scaled

    grid, learned = wall_grid(), []
    for run, epsilon in enumerate(progress([0.05, 0.1, 0.2, 0.3, 0.4, 0.5] * 2, "Wall grid")):
        env = TableEnv(grid, max_steps=100, seed=run)
        q = mc_epsilon_soft(env, scaled(1000), grid.gamma, epsilon, np.random.default_rng(run))
        learned.append((epsilon, improve_policy(plots.filled(q, grid), epsilon)))
    plots.price_of_exploring(learned)


# %% [markdown]
# ## 6. Learning blackjack (Sutton & Barto's Example 5.3)
#
# A blackjack state is `(sum, showing, usable_ace)`: your sum from 12 to 21, the dealer's card from
# 1 (the ace) to 10, and whether you count an ace as 11. Action 0 sticks and action 1 hits.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    worlds.blackjack()


# %% [markdown]
# To watch the learning, we log the episodes of one long run of `mc_exploring_starts`, and then
# work out what $Q$ was at several moments along the way.
#
# **Task.** `checkpoints` is a strictly increasing list of numbers from 1 to `len(episodes)`.
# Return a list with one Q for each checkpoint $k$: the first-visit means of the first $k$ episodes.
# Each state that has occurred has `n_actions` values, with 0 for an action not yet taken there.
#
# **Example.** `q_history([[("A", 0, 1.0)], [("A", 0, 3.0)], [("A", 1, 5.0)]], [1, 3], 1.0, 2)` is
# `[{"A": [1.0, 0.0]}, {"A": [2.0, 5.0]}]`.


# %%
def q_history(
    episodes: Sequence[Episode], checkpoints: Sequence[int], gamma: float, n_actions: int
) -> list[QTable]:
    """Q as it stood at each checkpoint."""
    ### BEGIN SOLUTION
    q: QTable = defaultdict(lambda: [0.0] * n_actions)
    counts: dict[tuple[State, int], int] = defaultdict(int)
    history, done = [], 0
    for checkpoint in checkpoints:
        for episode in episodes[done:checkpoint]:
            for (state, action), g in first_visit_returns(episode, gamma).items():
                counts[state, action] += 1
                q[state][action] += (g - q[state][action]) / counts[state, action]
        history.append({state: list(values) for state, values in q.items()})
        done = checkpoint
    return history
    ### END SOLUTION


# %% [markdown]
# Against each card of the dealer's, the best policy hits below some sum and sticks from there on.
# A learned policy can be ragged, so we put its boundary just above its **highest** hit.
#
# **Task.** For this `showing` and `usable_ace`, return the lowest sum from 12 to 21 such that the
# greedy action is to stick at that sum and at every higher one. Return 22 if it hits on 21. `q`
# holds all ten of these states, and maybe others.
#
# **Example.** If hitting has the higher value at the sums 12, 13 and 16 only, the result is 17.


# %%
def stick_threshold(q: Mapping[State, Sequence[float]], showing: int, usable_ace: int) -> int:
    """The sum from which the greedy policy always sticks."""
    ### BEGIN SOLUTION
    for total in range(21, 11, -1):
        stick, hit = q[total, showing, usable_ace]
        if hit > stick:
            return total + 1
    return 12
    ### END SOLUTION


# %% [markdown]
# The first figure draws your boundary beside the exact one. Note that the best policy sticks on 17
# against an ace when it has no usable ace. The second shows the greedy policy's **regret**, the
# expected reward that it gives up in each game against the best policy, and the states in which
# the two still disagree.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs import blackjack
    from mcrl.plots import control as plots
    from mcrl.plots.support import scaled

    n_games = scaled(500_000)
    table = plots.Logbook(blackjack(), n_games, seed=0)
    mc_exploring_starts(table, n_games, 1.0, np.random.default_rng(0))
    shares = (1, 2, 5, 10, 20, *range(50, 501, 50))
    moments = sorted({max(1, n_games * share // 500) for share in shares})
    snapshots = q_history(table.episodes, moments, 1.0, 2)
    history = {k: plots.filled(q, blackjack()) for k, q in zip(moments, snapshots, strict=True)}
    plots.boundaries(history, stick_threshold)
    plots.regret_over_time(history)


# %% [markdown]
# **Task.** Does the boundary stop moving, and if so when? Use the figures to answer in three to
# five sentences. Say which states are the hardest to get right and why, and explain how the regret
# compares with the number of mistakes. Write your answer between triple quotes.

# %%
### BEGIN SOLUTION
why_boundary_moves = """
In practice it never stops: after 500,000 episodes a few states next to the boundary still flip.
In those states the two actions are worth almost the same, while a single return is noisy, with a
standard deviation near 1. A mean of N returns is off by about 1/sqrt(N), so a gap of 0.0025 takes
hundreds of thousands of visits to each of the two pairs, and a pair opens one episode in 400.
A wrong choice there costs only the tiny gap, so regret is small long before the boundary is right.
"""
### END SOLUTION
