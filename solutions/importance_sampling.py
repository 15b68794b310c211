# %% [markdown]
# # Importance sampling
#
# - **You need:** the `prediction` assignment, ε-greedy policies from `control`, variance,
#   independence and geometric series.
# - **Time:** roughly 5 to 7 hours.
# - **Reading:** Sutton & Barto, *Reinforcement Learning: An Introduction*, 2nd edition, sections
#   5.5 and 5.6.
#
# You have episodes from one policy and a question about another. The **behavior** policy $b$
# chose the actions; the **target** policy $\pi$ is the one whose values you want. Averaging the
# returns as they stand would estimate $V^b$. In this assignment you reweight them to estimate
# $V^\pi$, prove that this works, and measure what it costs.
#
# - An **episode** is a non-empty list of steps `(state, action, reward)`. The reward is the one
#   that follows the action. With $T$ steps, the return is
#   $G_t = R_{t+1} + \gamma R_{t+2} + \dots + \gamma^{T-t-1} R_T$, for $0 \le \gamma \le 1$.
# - A **policy** is a dict from state to a tuple of action probabilities, so $\pi(a \mid s)$ is
#   `target[s][a]`. The two policies list the same states, in any order, and every state has the
#   same actions.
# - A **maths answer** is a string such as `"1 + 2*x^2"`, in the symbols that its task lists. Give
#   exact numbers: unsimplified arithmetic is fine, but a rounded decimal is not. The check shows
#   how your answer was read, so look there for a missing bracket.
# - Tasks that say **your numbers** give the defaults. If your course gives each student their
#   own, `mcrl variant ID` shows yours, where `ID` is the id that you hand in under.
#
# A function may call those above it. The worked examples all use this data, with $\gamma = 0.5$:
#
# ```python
# target   = {"A": (0.75, 0.25), "B": (1.0, 0.0)}
# behavior = {"A": (0.5, 0.5),   "B": (0.25, 0.75)}
# e1 = [("A", 0, 2.0), ("B", 0, 4.0), ("A", 1, 8.0)]
# e2 = [("A", 1, 1.0), ("B", 1, 6.0)]
# ```
#
# | Episode | $\pi / b$ at each step | $G_t$ at each step |
# |---|---|---|
# | `e1` | 1.5, 4, 0.5 | 6, 8, 8 |
# | `e2` | 0.5, 0 | 4, 6 |

# %%
import statistics

import mcrl
from mcrl.mdp import Episode, Policy, State

# %% [markdown]
# ## 1. Coverage
#
# No weight can stand in for an action that never occurs. The behavior **covers** the target if
#
# $$\pi(a \mid s) > 0 \implies b(a \mid s) > 0 \quad \text{for every } s \text{ and } a.$$
#
# **Task.** Return whether coverage holds. Any probability above 0 counts, however small.
#
# **Example.** `covers(target, behavior)` is `True`. `covers(behavior, target)` is `False`, because
# of action 1 in state B.


# %%
def covers(target: Policy, behavior: Policy) -> bool:
    """Whether the behavior can take every action that the target can."""
    ### BEGIN SOLUTION
    for state, row in target.items():
        for action, chance in enumerate(row):
            if chance > 0 and behavior[state][action] == 0:
                return False
    return True
    ### END SOLUTION


# %% [markdown]
# ## 2. The importance ratio
#
# The weight of the return $G_t$ says how much likelier the rest of the episode is under $\pi$ than
# under $b$. It has one factor for each action from time $t$ on:
#
# $$\rho_{t:T-1} = \prod_{k=t}^{T-1} \frac{\pi(A_k \mid S_k)}{b(A_k \mid S_k)}$$
#
# In every function from here on, coverage holds and each action in an episode has $b > 0$. Other
# actions may have $b = 0$. A weight may be 0, as small as $10^{-30}$ or as large as $10^6$.
#
# **Task.** Return the list of $\rho_{t:T-1}$ for $t = 0, \dots, T-1$.
#
# **Example.** `e1` gives `[3.0, 2.0, 0.5]`, and `e2` gives `[0.0, 0.0]`.


# %%
def importance_ratios(episode: Episode, target: Policy, behavior: Policy) -> list[float]:
    """The ratio from each step to the end of the episode, in time order."""
    ### BEGIN SOLUTION
    ratios = []
    weight = 1.0
    for state, action, _ in reversed(episode):
        weight *= target[state][action] / behavior[state][action]
        ratios.append(weight)
    return ratios[::-1]
    ### END SOLUTION


# %% [markdown]
# Step through `e1` with your own function. Then change an action, and run it again.


# %%
@mcrl.experiment
def _experiment() -> object:
    from mcrl.plots import stepping

    target: Policy = {"A": (0.75, 0.25), "B": (1.0, 0.0)}
    behavior: Policy = {"A": (0.5, 0.5), "B": (0.25, 0.75)}
    episode: Episode = [("A", 0, 2.0), ("B", 0, 4.0), ("A", 1, 8.0)]
    yours = importance_ratios(episode, target, behavior)
    return stepping.weights(episode, target, behavior, yours)


# %% [markdown]
# ### Why no model is needed
#
# Take an episode of two steps. The target takes its two actions with probabilities `pi1` and
# `pi2`, and the behavior with `b1` and `b2`. The environment makes its two moves with
# probabilities `p1` and `p2`, whoever is acting.
#
# **Task.** Give your working as a list of strings, one expression a line. First write the episode's
# probability under $\pi$ divided by its probability under $b$. End with a line that needs no model.
# Symbols: `pi1`, `pi2`, `b1`, `b2`, `p1`, `p2`. Write any side calculation as `"name = ..."`. A
# final line alone earns at most half of the points.
#
# **Example** of the form: `["(x*y + x)/x", "y + 1"]`.

# %%
### BEGIN SOLUTION
ratio_working = ["(pi1*p1*pi2*p2) / (b1*p1*b2*p2)", "(pi1*pi2) / (b1*b2)"]
### END SOLUTION

# %% [markdown]
# ### Where coverage is used
#
# Sum over the endings $\tau$ that can follow a visit to $s$. The ratio turns each one's
# probability under $b$ into its probability under $\pi$:
#
# $$\mathbb{E}_b[\rho G] = \sum_{\tau:\, P_b(\tau) > 0} P_b(\tau) \frac{P_\pi(\tau)}{P_b(\tau)}
# G(\tau) = \sum_{\tau:\, P_b(\tau) > 0} P_\pi(\tau)\, G(\tau)$$
#
# With coverage, this is $V^\pi(s)$. Find what happens to that last step without it.
#
# **Task.** An episode is one choice among three actions, which return `G1`, `G2` and `G3`. The
# target takes them with probabilities `pi1`, `pi2` and `pi3`, and the behavior with `b1`, `b2` and
# 0. All but that 0 are positive. Give the bias $\mathbb{E}_b[\rho G] - V^\pi$, using whichever of
# these symbols you need.

# %%
### BEGIN SOLUTION
coverage_bias = "-pi3 * G3"
### END SOLUTION

# %% [markdown]
# ### Break it yourself
#
# Episodes of this MDP begin in A, and $\gamma = 1$:
#
# | State | Action 0 | Action 1 |
# |---|---|---|
# | A | reward 0, and the episode ends | reward 0, and on to B |
# | B | reward +2, and the episode ends | reward −2, and the episode ends |


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    worlds.fork()


# %% [markdown]
# **Task.** Find two policies for which $\mathbb{E}_b[\rho_{0:T-1} G_0]$ differs from $V^\pi(A)$
# by at least 0.1, in either direction. Any such pair is right. Not every gap in coverage will do.
#
# **Example** of the form, which has no bias:
#
# ```python
# coverage_witness = {
#     "target": {"A": (0.5, 0.5), "B": (0.9, 0.1)},
#     "behavior": {"A": (0.5, 0.5), "B": (0.5, 0.5)},
# }
# ```

# %%
### BEGIN SOLUTION
coverage_witness = {
    "target": {"A": (0.2, 0.8), "B": (0.5, 0.5)},
    "behavior": {"A": (0.5, 0.5), "B": (1.0, 0.0)},
}
### END SOLUTION

# %% [markdown]
# **Task.** In a few sentences between triple quotes: why may the target be deterministic while the
# behavior is soft, but not the other way round? Name the term of $\rho$ at fault, and say what you
# would see if you ran the estimator anyway. A person marks this answer.

# %%
### BEGIN SOLUTION
why_soft_behavior = """
A deterministic target only puts zeros in numerators: those episodes get weight 0, as they should.
A deterministic behavior has b(a|s) = 0 for an action that the target takes, so pi(a|s)/b(a|s) is
undefined. That action is never sampled, so nothing divides by zero and no error appears. Its
episodes are simply absent from the sum, and the estimate converges to the wrong value.
"""
### END SOLUTION

# %% [markdown]
# ## 3. Ordinary importance sampling
#
# Suppose that $n$ of the episodes visit $s$. From the **first** visit in each, take the return
# $G^{(i)} = G_t$ and the weight $\rho^{(i)} = \rho_{t:T-1}$, and average their products:
#
# $$V(s) = \frac{1}{n} \sum_{i=1}^{n} \rho^{(i)} G^{(i)}$$
#
# By the sum above, this is unbiased at every $n$. An episode of weight 0 still counts in $n$. When
# $\pi = b$ every weight is 1, and you are back at on-policy prediction.
#
# **Task.** Return V as a dict. A state that no episode visits may be absent or hold 0.
#
# **Example.** `[e1, e2]` gives $V(A) = (3 \cdot 6 + 0 \cdot 4) / 2 = 9$ and
# $V(B) = (2 \cdot 8 + 0 \cdot 6) / 2 = 8$.


# %%
def ordinary_is(
    episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
) -> dict[State, float]:
    """First-visit V: the sum of the weighted returns, divided by their number."""
    ### BEGIN SOLUTION
    totals: dict[State, float] = {}
    counts: dict[State, int] = {}
    for episode in episodes:
        first = {}
        gain, weight = 0.0, 1.0
        for state, action, reward in reversed(episode):
            gain = reward + gamma * gain
            weight *= target[state][action] / behavior[state][action]
            first[state] = weight * gain  # an earlier visit replaces a later one
        for state, term in first.items():
            totals[state] = totals.get(state, 0.0) + term
            counts[state] = counts.get(state, 0) + 1
    return {state: totals[state] / counts[state] for state in totals}
    ### END SOLUTION


# %% [markdown]
# ## 4. Weighted importance sampling
#
# The estimate 9 is above both returns that it came from. Dividing by the total weight cures that:
#
# $$V(s) = \frac{\sum_{i=1}^{n} \rho^{(i)} G^{(i)}}{\sum_{i=1}^{n} \rho^{(i)}}$$
#
# Once any weight is positive, this lies between the smallest and the largest return seen. The
# price is a bias at finite $n$. Weighted IS is usually the better choice, but not on every problem.
#
# **Task.** Return first-visit V as a dict. While a state's total weight is exactly 0, its value is
# 0; such a state, or one never visited, may be absent.
#
# **Example.** `[e1, e2]` gives $V(A) = (3 \cdot 6 + 0 \cdot 4) / (3 + 0) = 6$ and $V(B) = 8$.
# `[e2]` alone gives 0 for both.


# %%
def weighted_is(
    episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
) -> dict[State, float]:
    """First-visit V: the sum of the weighted returns, divided by the sum of the weights."""
    ### BEGIN SOLUTION
    totals: dict[State, float] = {}
    masses: dict[State, float] = {}
    for episode in episodes:
        first = {}
        gain, weight = 0.0, 1.0
        for state, action, reward in reversed(episode):
            gain = reward + gamma * gain
            weight *= target[state][action] / behavior[state][action]
            first[state] = (weight, gain)  # an earlier visit replaces a later one
        for state, (weight, gain) in first.items():
            totals[state] = totals.get(state, 0.0) + weight * gain
            masses[state] = masses.get(state, 0.0) + weight
    return {state: totals[state] / mass if mass > 0 else 0.0 for state, mass in masses.items()}
    ### END SOLUTION


# %% [markdown]
# ### After one episode, and after many
#
# An episode is one choice between two actions, which return `G1` and `G2`. The target takes the
# first with probability `pi`, and the behavior with probability `b`. Both lie strictly between 0
# and 1. Use whichever of these four symbols you need.
#
# **Task.** Give the expected value of the weighted estimate after **one** episode of the behavior,
# as a single expression. It helps to work out first, on paper, the estimate after each action.

# %%
### BEGIN SOLUTION
one_episode_mean = "b*G1 + (1 - b)*G2"
### END SOLUTION

# %% [markdown]
# **Task.** Divide the top and the bottom of the weighted estimate by $n$, and apply the law of
# large numbers to each. Give the estimate's limit as $n \to \infty$, in the same symbols.

# %%
### BEGIN SOLUTION
weighted_limit = "pi*G1 + (1 - pi)*G2"
### END SOLUTION

# %% [markdown]
# ## 5. Action values, one update at a time
#
# A weighted mean needs no stored returns. Keep each pair's total weight $C$, starting from 0, and
# for each return $G$ of weight $W > 0$:
#
# $$C(s, a) \leftarrow C(s, a) + W, \qquad
# Q(s, a) \leftarrow Q(s, a) + \frac{W}{C(s, a)} \big(G - Q(s, a)\big)$$
#
# $Q(s, a)$ takes its first action as given, so only the **later** actions need correcting. The
# weight of $G_t$ is $W = \rho_{t+1:T-1}$, which is 1 at the last step.
#
# **Task.** Return Q, starting from 0 and using **every** visit, as a dict from state to a list with
# one number for each action. A pair that gets no weight stays at 0, and a state that gets none may
# be absent.
#
# **Example.** The weights are 2, 0.5, 1 in `e1` and 0, 1 in `e2`, so `[e1, e2]` gives
# `{"A": [6.0, 8.0], "B": [8.0, 6.0]}`. Q(B, 1) is learned although the target never takes it.


# %%
def incremental_weighted_is(
    episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
) -> dict[State, list[float]]:
    """Every-visit Q by weighted importance sampling."""
    ### BEGIN SOLUTION
    q = {state: [0.0] * len(row) for state, row in target.items()}
    mass = {state: [0.0] * len(row) for state, row in target.items()}
    for episode in episodes:
        gain, weight = 0.0, 1.0
        for state, action, reward in reversed(episode):
            gain = reward + gamma * gain
            mass[state][action] += weight
            q[state][action] += weight / mass[state][action] * (gain - q[state][action])
            weight *= target[state][action] / behavior[state][action]
            if weight == 0:
                break
    return q
    ### END SOLUTION


# %% [markdown]
# ## 6. How many episodes really count?
#
# When a few weights dwarf the rest, the other episodes might as well not have been played. This is
# **weight degeneracy**. The effective sample size is $n$ for $n$ equal weights, and close to 1 when
# a single weight dominates:
#
# $$\mathrm{ESS} = \frac{\left(\sum_i w_i\right)^2}{\sum_i w_i^2}$$
#
# **Task.** Return it for a non-empty list of weights, none negative. Return 0 if all are 0.
#
# **Example.** `[3.0, 1.0, 0.0]` gives $16 / 10 = 1.6$.


# %%
def effective_sample_size(weights: list[float]) -> float:
    """The number of equally weighted samples that these weights are worth."""
    ### BEGIN SOLUTION
    squares = sum(weight**2 for weight in weights)
    return sum(weights) ** 2 / squares if squares > 0 else 0.0
    ### END SOLUTION


# %% [markdown]
# **Task.** For a non-empty list of weights, none negative, return a tuple of four numbers:
#
# 1. the median, which for an even count is the mean of the middle two;
# 2. the largest weight;
# 3. the fraction of the weights that are strictly below `threshold`;
# 4. the fraction of the total weight that the `top` largest hold, or 0 if the total is 0. Here
#    `top` is from 1 to the number of weights.
#
# **Example.** `weight_summary([1.0, 6.0, 0.0, 3.0], 1.0, 2)` gives `(2.0, 6.0, 0.25, 0.9)`.


# %%
def weight_summary(
    weights: list[float], threshold: float, top: int
) -> tuple[float, float, float, float]:
    """The median, the largest, the fraction below `threshold`, and the share of the `top` few."""
    ### BEGIN SOLUTION
    ranked = sorted(weights, reverse=True)
    total = sum(ranked)
    negligible = sum(weight < threshold for weight in ranked) / len(ranked)
    share = sum(ranked[:top]) / total if total > 0 else 0.0
    return statistics.median(ranked), ranked[0], negligible, share
    ### END SOLUTION


# %% [markdown]
# ### Experiment: the wall grid
#
# The wall grid is 4×4, with a wall at (1, 1). Episodes run from (0, 0) to (3, 3). Each step pays
# −1, except that the last pays +9, and $\gamma = 0.9$. The target is ε-greedy, with
# $\varepsilon = 0.1$, around "down if you can, otherwise right". The behavior picks among the four
# moves uniformly, and takes 60.4 steps on average. $V^\pi$ at the start is 0.558; $V^b$ is −8.87.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import worlds

    grid = envs.wall_grid()
    worlds.grids(
        {
            "The target": (grid, envs.wall_grid_policy(0.1)),
            "The behavior": (grid, envs.uniform_policy(grid)),
        }
    )


# %% [markdown]
# About nine episodes in ten weigh under $10^{-6}$. In a run of 10,000, the heaviest ten usually
# hold most of the weight.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import importance_sampling as plots
    from mcrl.plots.support import scaled

    grid = envs.wall_grid()
    target, behavior = envs.wall_grid_policy(0.1), envs.uniform_policy(grid)
    walks = plots.random_walks(grid, scaled(10_000), seed=0)
    weights = [importance_ratios(walk, target, behavior)[0] for walk in walks]
    summary = weight_summary(weights, 1e-6, min(10, len(walks)))
    plots.degeneracy(weights, summary, effective_sample_size(weights))


# %% [markdown]
# Here are your three estimators on the same episodes. They tend to do best close to the goal, where
# few ratios are multiplied.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import importance_sampling as plots
    from mcrl.plots.support import scaled

    grid = envs.wall_grid()
    target, behavior = envs.wall_grid_policy(0.1), envs.uniform_policy(grid)
    walks = plots.random_walks(grid, scaled(10_000), seed=0)
    plots.values(
        ordinary_is(walks, target, behavior, grid.gamma),
        weighted_is(walks, target, behavior, grid.gamma),
        incremental_weighted_is(walks, target, behavior, grid.gamma),
    )


# %% [markdown]
# ## 7. One run proves little
#
# To see how far an estimate can be trusted, follow it as the episodes arrive, and then repeat the
# whole run many times.
#
# **Task.** All the episodes begin in the same state. Only that first visit counts, so each episode
# gives one weight, $\rho_{0:T-1}$, and one return, $G_0$. Return a list with one pair
# `(ordinary, weighted)` for each episode: the two estimates of that state's value from the episodes
# up to and including it. The weighted one is 0 while the total weight is 0. Keep running sums,
# because the experiments below pass 100,000 episodes.
#
# **Example.** `[e2, e1]` gives `[(0.0, 0.0), (9.0, 6.0)]`.


# %%
def running_estimates(
    episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
) -> list[tuple[float, float]]:
    """The ordinary and the weighted estimate of the start state's value after each episode."""
    ### BEGIN SOLUTION
    estimates = []
    total = mass = 0.0
    for count, episode in enumerate(episodes, 1):
        gain, weight = 0.0, 1.0
        for state, action, reward in reversed(episode):
            gain = reward + gamma * gain
            weight *= target[state][action] / behavior[state][action]
        total += weight * gain
        mass += weight
        estimates.append((total / count, total / mass if mass > 0 else 0.0))
    return estimates
    ### END SOLUTION


# %% [markdown]
# **Task.** `runs` holds $m \ge 2$ results of `running_estimates`, all of one length. For each $n$
# in `sizes`, in the order given, take every run's estimates after $n$ episodes, and find the
# standard deviation across the runs. Divide by $m$, not by $m - 1$:
#
# $$\sigma = \sqrt{\frac{1}{m} \sum_{j=1}^{m} (x_j - \bar{x})^2}$$
#
# Return a list with one pair `(ordinary σ, weighted σ)` for each entry of `sizes`. A size is from
# 1 to the length of a run.
#
# **Example.** The runs `[[(0, 0), (9, 6)], [(4, 2), (3, 5)]]` with the sizes `[1, 2]` give
# `[(2.0, 1.0), (3.0, 0.5)]`.


# %%
def spread_table(
    runs: list[list[tuple[float, float]]], sizes: list[int]
) -> list[tuple[float, float]]:
    """For each number of episodes, the standard deviation of each estimator across the runs."""
    ### BEGIN SOLUTION
    table = []
    for size in sizes:
        ordinary = [run[size - 1][0] for run in runs]
        weighted = [run[size - 1][1] for run in runs]
        table.append((statistics.pstdev(ordinary), statistics.pstdev(weighted)))
    return table
    ### END SOLUTION


# %% [markdown]
# ### Experiment: thirty runs on the wall grid
#
# Thirty runs are few, so another seed can change the picture. These are the tendencies.
#
# - Ordinary IS is unbiased, but its exact spread hangs on a few rare episodes. With few episodes,
#   the spread that you measure may be far below it or well above.
# - With few episodes, weighted IS sits below the truth on average, by about 2.3 at 100 episodes. A
#   spread says nothing of that bias. There, its spread is the smaller about two times in three.
# - At 10,000 episodes weighted IS tends to be a little ahead, though thirty runs can show the
#   reverse. On-policy sampling is far ahead of both.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import importance_sampling as plots
    from mcrl.plots.support import progress, scaled

    grid = envs.wall_grid()
    target, behavior = envs.wall_grid_policy(0.1), envs.uniform_policy(grid)
    sizes = [scaled(100), scaled(1_000), scaled(10_000)]
    runs = [
        running_estimates(plots.random_walks(grid, sizes[-1], seed), target, behavior, grid.gamma)
        for seed in progress(range(30), "Runs")
    ]
    plots.spread(runs, sizes, spread_table(runs, sizes))


# %% [markdown]
# ## 8. Where the variance comes from
#
# Consider one step with $n$ actions. The behavior is uniform. The target is ε-greedy: it gives
# $1 - \varepsilon + \varepsilon/n$ to one action, and $\varepsilon/n$ to each of the others. Let
# $\rho$ be that step's ratio. Any function $f$ of it has the mean
#
# $$\mathbb{E}_b[f(\rho)] = \sum_a b(a)\, f\!\left(\frac{\pi(a)}{b(a)}\right).$$
#
# **Example.** With two actions and $\varepsilon = 0.2$ the ratios are 1.8 and 0.2, so
# $\mathbb{E}_b[\rho^3] = 0.5 \cdot 1.8^3 + 0.5 \cdot 0.2^3 = 2.92$.
#
# **Task.** Give $\mathbb{E}_b[\rho]$. You may use the symbols `eps` and `n`.

# %%
### BEGIN SOLUTION
step_mean = "1"
### END SOLUTION

# %% [markdown]
# **Task.** Give $\mathbb{E}_b[\rho^2]$ in the symbols `eps` and `n`.

# %%
### BEGIN SOLUTION
step_second_moment = "1 + (n - 1)*(1 - eps)^2"
### END SOLUTION

# %% [markdown]
# **Task.** Give $\mathbb{E}_b[\rho^2]$ as an exact number, for **your numbers**: `eps` = 0.1 and
# `n_actions` = 4 by default.

# %%
### BEGIN SOLUTION
step_moment_value = "3.43"
### END SOLUTION

# %% [markdown]
# **Task.** An episode has exactly $T$ such steps, whatever the actions, and $W$ is the product of
# their ratios. Give $\mathbb{E}_b[W^2]$ in the symbol `T`, for **your numbers**: `eps` = 0.1 and
# `n_actions` = 4 by default.

# %%
### BEGIN SOLUTION
horizon_second_moment = "3.43^T"
### END SOLUTION

# %% [markdown]
# ### A formula that does not apply
#
# That growth is the **curse of horizon**. It comes from correcting a whole return: a method that
# looks only one step ahead needs at most one ratio. A deterministic target is no cure, since a
# single action that it would not take then makes the weight 0.
#
# But put the wall grid's average length, $T = 60$, into the formula with the default numbers, and
# you get about $10^{32}$. The grid's exact $\mathbb{E}_b[W^2]$ is 1750.34.
#
# **Task.** Give the largest weight $W = \rho_{0:T-1}$ that an episode of the wall grid can have, as
# an exact number or a power. Everyone uses $\varepsilon = 0.1$ and four actions here. The target's
# preferred move always leads one step closer to the goal.

# %%
### BEGIN SOLUTION
largest_weight = "3.7^6"
### END SOLUTION

# %% [markdown]
# **Task.** In a few sentences between triple quotes: which assumption of the formula fails on the
# wall grid, and why does that make the true value so much smaller? A person marks this answer.

# %%
### BEGIN SOLUTION
why_not_exponential = """
The formula needs a length that is fixed whatever the actions are. Here the actions decide it.
Nearly all of 3.43^60 comes from episodes with some 60 preferred moves, but six in a row already
end the episode. Each further preferred move must be paid for by another move, and the two multiply
the weight by 0.37. So long episodes are light, and no weight is above 3.7^6.
"""
### END SOLUTION

# %% [markdown]
# ## 9. Infinite variance (Sutton & Barto's Example 5.5)
#
# There is one state, and $\gamma = 1$. **Right** ends the episode with reward 0. **Left** loops
# back with probability $p$ and reward 0, and otherwise ends the episode with reward +1. The target
# always goes left, so its value is 1. The behavior goes left with probability $b$.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    worlds.left_or_right()


# %% [markdown]
# Split the second moment by the number of loops, $k = 0, 1, 2, \dots$:
#
# $$\mathbb{E}_b[(\rho G)^2] = \sum_{k=0}^{\infty} \; \sum_{\tau \text{ with } k \text{ loops}}
# P_b(\tau)\, \big(\rho(\tau)\, G(\tau)\big)^2$$
#
# The step that ends an episode is not a loop, even if it goes left.
#
# **Task.** Give what the episodes with exactly $k$ loops add, which is the inner sum, in the symbol
# `k`. Use **your numbers**: $p$ = `loop_probability` = 0.9 and $b$ = `behavior_left` = 0.5 by
# default.

# %%
### BEGIN SOLUTION
loop_term = "0.2 * 1.8^k"
### END SOLUTION

# %% [markdown]
# **Task.** The series is geometric, so it diverges when each term is at least as large as the one
# before. Give term $k + 1$ divided by term $k$, in the symbols `p` and `b`. Then see for yourself
# that your numbers make the variance infinite.

# %%
### BEGIN SOLUTION
loop_growth = "p / b"
### END SOLUTION

# %% [markdown]
# **Task.** Weighted IS is 0 here until an episode of positive weight arrives. Give its value just
# after the first such episode, which had $k$ loops. Use whichever of `p`, `b` and `k` you need.

# %%
### BEGIN SOLUTION
weighted_loop_estimate = "1"
### END SOLUTION

# %% [markdown]
# ### Experiment: ten lurching runs
#
# With the default numbers, ordinary IS tends to sag while it waits for a long run of loops, and to
# leap when one comes. Its mean is finite, so it does converge with probability 1, but very slowly.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import importance_sampling as plots
    from mcrl.plots.support import progress, scaled

    loop = envs.infinite_variance()
    target, behavior = envs.infinite_variance_policy(), envs.uniform_policy(loop)
    runs = [
        running_estimates(plots.random_walks(loop, scaled(100_000), seed), target, behavior, 1.0)
        for seed in progress(range(10), "Runs")
    ]
    plots.lurching(runs)
