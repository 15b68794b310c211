# %% [markdown]
# # Off-policy learning: shorter ratios, and control
#
# - **You need:** the ideas of the `control` and `importance_sampling` assignments, but none of
#   their code; and conditional expectation.
# - **Time:** roughly 3 to 4 hours.
# - **Reading:** Sutton & Barto, *Reinforcement Learning: An Introduction*, 2nd edition, sections
#   5.7 and 5.9.
#
# A product of many ratios is the weak point of importance sampling. Here you shorten the product,
# measure on two grids what that buys, and then use logged episodes to improve a policy.
#
# - An **episode** is a non-empty list of `(state, action, reward)`. Step $t$ holds
#   $(S_t, A_t, R_{t+1})$, and $T$ is the number of steps.
# - A **policy** is a dict from a state to a tuple with one probability for each action. The
#   behavior $b$ chose the actions, and the target $\pi$ is the policy that we ask about.
# - One step's ratio is $\rho_k = \pi(A_k \mid S_k) / b(A_k \mid S_k)$, and $\rho_{t:k}$ is the
#   product $\rho_t \cdots \rho_k$, both ends included.
#
# Expect any $\gamma$ from 0 to 1, hundreds of steps, repeated states, ratios of 0, and weights
# from $10^{-30}$ to $10^6$.

# %%
import mcrl
from mcrl.mdp import Episode, Policy, State

# %% [markdown]
# ## 1. Per-decision importance sampling
#
# Ordinary importance sampling multiplies every reward by the ratios of all the steps up to the end
# of the episode, even steps that came after the reward was paid. The *per-decision* return gives
# each reward only the ratios of the actions that led to it:
#
# $$\tilde G_t = \sum_{k=t}^{T-1} \gamma^{k-t} \, \rho_{t:k} \, R_{k+1}$$
#
# **Task.** Return a dict from each visited state to the plain mean of $\tilde G_t$ over the
# episodes that visit it, where $t$ is the time of the episode's *first* visit. An episode with
# $\tilde G_t = 0$ counts like any other.
#
# **Example.** Take `[("A", 0, 1), ("B", 1, 4)]` with $\gamma = 0.5$, $\rho_0 = 2$ and
# $\rho_1 = 0.5$. Then $V(B) = 0.5 \cdot 4 = 2$, and
# $V(A) = 2 \cdot 1 + 0.5 \cdot (2 \cdot 0.5) \cdot 4 = 4$. If $\rho_1$ were 0, $V(A)$ would still
# be 2, where ordinary importance sampling would give 0. Now add to the first example an episode
# `[("A", 1, 5)]` whose ratio is 0. The result is `{"A": 2.0, "B": 2.0}`: $V(A)$ is the mean of 4
# and 0, and B has still been visited in one episode only.


# %%
def per_decision_is(
    episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
) -> dict[State, float]:
    """The first-visit, per-decision estimate of the target's V."""
    ### BEGIN SOLUTION
    samples: dict[State, list[float]] = {}
    for episode in episodes:
        from_first_visit = {}
        corrected = 0.0
        for state, action, reward in reversed(episode):
            ratio = target[state][action] / behavior[state][action]
            corrected = ratio * (reward + gamma * corrected)
            from_first_visit[state] = corrected
        for state, sample in from_first_visit.items():
            samples.setdefault(state, []).append(sample)
    return {state: sum(found) / len(found) for state, found in samples.items()}
    ### END SOLUTION


# %% [markdown]
# ## 2. Why a ratio may be cut short
#
# Dropping factors from an unbiased estimator needs an excuse. Start with an episode of two steps,
# each with two actions.
#
# | Step | $\pi$ of the first action | $b$ of the first action | Reward |
# |---|---|---|---|
# | 0 | `pi0` | `b0` | `x` for the first action, `y` for the second |
# | 1 | `pi1` | `b1` | not needed |
#
# The first reward, with the whole episode's ratio, has the mean $E_b[\rho_0 \rho_1 R_1]$. Summed
# over the four trajectories, that is
#
# ```
#   b0*b1 * (pi0/b0) * (pi1/b1) * x
# + b0*(1-b1) * (pi0/b0) * ((1-pi1)/(1-b1)) * x
# + (1-b0)*b1 * ((1-pi0)/(1-b0)) * (pi1/b1) * y
# + (1-b0)*(1-b1) * ((1-pi0)/(1-b0)) * ((1-pi1)/(1-b1)) * y
# ```
#
# **Task.** Simplify this sum until none of `b0`, `b1` and `pi1` is left. Give your working as a
# list of strings, each an expression that equals the sum, with your result last. For example,
# working that removes `c` from `c*(x/c) + y` could be `["(c/c)*x + y", "x + y"]`. A final line
# alone, or straight after a copy of the sum, earns at most half of the points.

# %%
### BEGIN SOLUTION
cut_short_working = [
    "pi0*pi1*x + pi0*(1-pi1)*x + (1-pi0)*pi1*y + (1-pi0)*(1-pi1)*y",
    "(pi0*x + (1-pi0)*y) * (pi1 + (1-pi1))",
    "pi0*x + (1-pi0)*y",
]
### END SOLUTION

# %% [markdown]
# **Task.** Now take any MDP, a behavior that covers the target, and steps $t \le k < T$. In three
# to five sentences, explain why $E_b[\rho_{t:T-1} R_{k+1}] = E_b[\rho_{t:k} R_{k+1}]$. Say what is
# independent of what, given what. Take care: a reward and the later ratios need not be independent.
# Write your answer between triple quotes; a person marks it.

# %%
### BEGIN SOLUTION
why_cut_short = """
Given the state S_j, the action A_j is drawn from b independently of all earlier states, actions and
rewards. So given the whole history up to S_j, the ratio of step j has the mean sum_a b * pi / b,
which is 1 by coverage, whichever state S_j is. For j > k, that history fixes the reward R_{k+1} and
all the earlier ratios. Conditioning on it and working back from the last step therefore replaces
each ratio after step k by 1.
"""
### END SOLUTION

# %% [markdown]
# ## 3. Which states are hard?
#
# The answer depends on the details, so here they are. Both grids are 4 × 4, a state is
# `(row, column)` with row 0 on top, and a move off the grid stays put. The wall grid also has a
# wall at (1, 1). The behavior is uniform over the four moves, the target is optimal and
# deterministic, and the estimates are first-visit. A state's *distance* is the number of steps that
# the target takes from it to the end.
#
# | Grid | Rewards | $\gamma$ | Among equally good moves | Episodes start |
# |---|---|---|---|---|
# | Corner: ends at (0, 0) or (3, 3) | −1 a step | 1 | up, down, left, right | in any state alike |
# | Wall: ends at (3, 3) | −1 a step, but +9 for the last | 0.9 | down, then right | at (0, 0) |
#
# The target takes the first of the equally good moves, in the order listed.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import off_policy as plots
    from mcrl.plots import worlds

    worlds.grids(
        {f"{name}: the target": (grid.mdp, grid.target) for name, grid in plots.grids().items()}
    )


# %% [markdown]
# We repeat the whole experiment in $M$ independent *runs*, and look at each run after several
# numbers of episodes, its *checkpoints*. The mean squared error of state $s$ at checkpoint $c$ is
#
# $$\mathrm{MSE}_c(s) = \frac{1}{M} \sum_{m=1}^{M} \big(\hat V_{m,c}(s) - V^\pi(s)\big)^2$$
#
# **Task.** `estimates[m][c]` is the table $\hat V_{m,c}$, and every run has the same number of
# checkpoints. Return a dict from each state of `truth` to the list of its errors, one for each
# checkpoint. A state that a table lacks has the estimate 0 there. Ignore a table's other states.
#
# **Example.** Two runs of two checkpoints, `[[{}, {"A": 1}], [{"A": 4}, {"A": 2}]]`, with
# `truth = {"A": 2}` give `{"A": [4.0, 0.5]}`.


# %%
def mse_by_state(
    estimates: list[list[dict[State, float]]], truth: dict[State, float]
) -> dict[State, list[float]]:
    """Each state's mean squared error over the runs, at each checkpoint."""
    ### BEGIN SOLUTION
    curves: dict[State, list[float]] = {}
    for state, value in truth.items():
        curves[state] = []
        for checkpoint in range(len(estimates[0])):
            errors = [run[checkpoint].get(state, 0.0) - value for run in estimates]
            curves[state].append(sum(error**2 for error in errors) / len(errors))
    return curves
    ### END SOLUTION


# %% [markdown]
# The kit supplies the ordinary and the weighted estimates for these two grids. The figure shows
# each state's exact error as a curve, with your measurements as dots. For far states even 100 runs
# often leave the dots well off the curves, since the error hangs on rare episodes.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs import uniform_policy
    from mcrl.plots import off_policy as plots
    from mcrl.plots.importance_sampling import random_walks
    from mcrl.plots.support import progress, scaled

    checkpoints = [scaled(count) for count in (10, 100, 1000)]
    errors = {}
    for name, grid in plots.grids().items():
        runs = []
        for seed in progress(range(scaled(100)), name):
            walks = random_walks(grid.mdp, checkpoints[-1], seed, uniform_policy(grid.mdp))
            runs.append([plots.estimates(grid, walks[:count]) for count in checkpoints])
        errors[name] = {
            "ordinary": mse_by_state([[both[0] for both in run] for run in runs], grid.values),
            "weighted": mse_by_state([[both[1] for both in run] for run in runs], grid.values),
        }
    plots.mse_curves(errors, checkpoints)


# %% [markdown]
# A logarithmic axis squeezes the worst states together. Here are the same exact errors on a linear
# one, for the worst state at each distance.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import off_policy as plots

    plots.worst_states()


# %% [markdown]
# **Task.** A tempting rule says that the farther a state is from the end, the larger its error. Use
# the exact errors to say, in four to six sentences, on which grid the rule holds and why, and why
# it fails on the other, for each of the two estimators. It helps to ask how often a state at
# distance $d$ gets a weight other than 0, and how large that weight and its return then are. Write
# your answer between triple quotes; a person marks it.

# %%
### BEGIN SOLUTION
why_worst_states = """
From distance d the behavior follows the target to the end with probability 4^-d, and the weight is
then 4^d and the return exactly V. So one ordinary sample has the variance V^2 (4^d - 1), while the
weighted estimate is wrong by V until the first such episode and exact afterwards. On the corner
grid |V| = d grows with the distance too, so the rule holds for both. On the wall grid V shrinks
with the distance, enough to make ordinary IS worst at distance 5 rather than 6. Weighted IS is at
first worst near the goal, where V is large, and its worst state moves outward as the nearer states
get their first matching episode.
"""
### END SOLUTION

# %% [markdown]
# ## 4. Do shorter ratios lower the variance?
#
# Both the ordinary and the per-decision estimator are unbiased, so their variances decide between
# them. Over $M \ge 2$ runs whose estimates have the mean $\bar V(s)$, the sample variance is
#
# $$\frac{1}{M - 1} \sum_{m=1}^{M} \big(\hat V_m(s) - \bar V(s)\big)^2$$
#
# **Task.** `estimates[m]` is the table $\hat V_m$. Return a dict from each of `states` to its
# sample variance. Again, a state that a table lacks has the estimate 0 there, so a state that is in
# no table has the variance 0. Ignore a table's other states.
#
# **Example.** `[{"A": 2}, {}, {"A": 4}]` with `states = ["A"]` gives `{"A": 4.0}`.


# %%
def variance_by_state(
    estimates: list[dict[State, float]], states: list[State]
) -> dict[State, float]:
    """The sample variance of each state's estimate over the runs."""
    ### BEGIN SOLUTION
    variances = {}
    for state in states:
        values = [table.get(state, 0.0) for table in estimates]
        mean = sum(values) / len(values)
        variances[state] = sum((value - mean) ** 2 for value in values) / (len(values) - 1)
    return variances
    ### END SOLUTION


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs import uniform_policy
    from mcrl.plots import off_policy as plots
    from mcrl.plots.importance_sampling import random_walks
    from mcrl.plots.support import progress, scaled

    per_run, spreads = scaled(500), {}
    for name, grid in plots.grids().items():
        behavior = uniform_policy(grid.mdp)
        whole, cut_short = [], []
        for seed in progress(range(scaled(100)), name):
            walks = random_walks(grid.mdp, per_run, seed, behavior)
            whole.append(plots.estimates(grid, walks)[0])
            cut_short.append(per_decision_is(walks, grid.target, behavior, grid.mdp.gamma))
        spreads[name] = {
            "ordinary": variance_by_state(whole, grid.mdp.states),
            "per-decision": variance_by_state(cut_short, grid.mdp.states),
        }
    plots.variances(spreads, per_run)


# %% [markdown]
# Your dots scatter, so read the exact marks. On the corner grid the shorter ratios help: at
# distance 3, the variance of one episode's estimate falls from 567 to 123. On the wall grid they
# hurt: at the start it **rises** from 6,088 to 106,923, about 17-fold. It does the same for an
# ε-soft target with ε = 0.1.
#
# The reason is cancellation. On the target's path the discounted −1s take away most of the final
# +9, and ordinary importance sampling weights only the small remainder. The per-decision return
# gives the +9 the whole product of ratios and the −1s much less, so they no longer offset it.
# Cutting the ratios short keeps the mean, and promises nothing about the variance.
#
# ## 5. Off-policy control
#
# Now let the target be greedy in the current $Q$, so that it improves as $Q$ does. A greedy target
# gives its action the probability 1, so a step's ratio is $1 / b$ if the action is greedy and 0
# if it is not. One ratio of 0 wipes out the weight of every earlier step.
#
# **Task.** Start every $Q(s, a)$ at `q0` and every total weight $C(s, a)$ at 0. Take the episodes
# in order. For each, set $G = 0$ and $W = 1$, and go through *every* step from the last to the
# first:
#
# 1. $G \leftarrow R_{t+1} + \gamma G$
# 2. $C(S_t, A_t) \leftarrow C(S_t, A_t) + W$
# 3. $Q(S_t, A_t) \leftarrow Q(S_t, A_t) + \frac{W}{C(S_t, A_t)} \big(G - Q(S_t, A_t)\big)$
# 4. If $A_t$ is not the greedy action of $S_t$ in the $Q$ that you have *just updated*, go on to
#    the next episode. Actions that were never tried compete too, with the value `q0`. Break ties
#    as you like.
# 5. $W \leftarrow W / b(A_t \mid S_t)$
#
# Return a dict from each state to a list with one value for each action; `behavior[state]` tells
# you how many there are. A state that was never updated may be left out.
#
# **Example.** Take two equally likely actions, $\gamma = 1$ and `q0 = 0.0`.
#
# | Episode | What happens |
# |---|---|
# | `[("A", 0, 1), ("B", 1, 2)]` | $Q(B, 1) = 2$ is greedy. $Q(A, 0) = 3$, with weight 2. |
# | `[("A", 0, 6)]` | $Q(A, 0) = (2 \cdot 3 + 1 \cdot 6) / 3 = 4$ |
# | `[("A", 1, 9), ("B", 0, 1)]` | $Q(B, 0) = 1$ is not greedy, so $A$ learns nothing. |
#
# The result is `{"A": [4.0, 0.0], "B": [1.0, 2.0]}`.


# %%
def off_policy_control(
    episodes: list[Episode], behavior: Policy, gamma: float, q0: float
) -> dict[State, list[float]]:
    """Q for a greedy target, by every-visit weighted importance sampling."""
    ### BEGIN SOLUTION
    q = {state: [q0] * len(row) for state, row in behavior.items()}
    totals = {state: [0.0] * len(row) for state, row in behavior.items()}
    for episode in episodes:
        gain, weight = 0.0, 1.0
        for state, action, reward in reversed(episode):
            row, total = q[state], totals[state]
            gain = reward + gamma * gain
            total[action] += weight
            row[action] += weight / total[action] * (gain - row[action])
            if row[action] < max(row):
                break
            weight /= behavior[state][action]
    return q
    ### END SOLUTION


# %% [markdown]
# A pair's first update overwrites `q0`, so you might think that `q0` cannot matter. But it decides
# which action is greedy. On the corner grid every return is negative, so with `q0 = 0` an untried
# action always looks best. An episode's last move gets the value −1, loses to the untried moves,
# and ends the backward pass. No other move is ever updated, so a *right* program stalls for ever.
# With `q0 = -100` a tried action beats the untried ones, and the values spread outward from the
# corners. The plot counts the states whose greedy moves are all optimal. Even an untouched table
# scores two, because every move is optimal at (1, 2) and at (2, 1).


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs import corner_grid, uniform_policy
    from mcrl.plots import off_policy as plots
    from mcrl.plots.importance_sampling import random_walks
    from mcrl.plots.support import scaled

    grid = corner_grid()
    behavior = uniform_policy(grid)
    walks = random_walks(grid, scaled(1000), 0, behavior)
    sizes = sorted({scaled(count) for count in (3, 10, 20, 50, 100, 200, 500, 1000)})
    learned = {
        q0: [off_policy_control(walks[:count], behavior, grid.gamma, q0) for count in sizes]
        for q0 in (0.0, -100.0)
    }
    plots.control_progress(learned, sizes)


# %% [markdown]
# ## 6. How much of an episode is used?
#
# The algorithm learns only from the greedy tail of an episode, and from the one step before it.
#
# **Task.** Every state has $n$ actions. The behavior is ε-greedy around the target's action: with
# probability ε it picks uniformly among *all* $n$ actions, and otherwise it takes the greedy one.
# Suppose that no update changes which action is greedy, and that every episode has exactly $T$
# steps. What is the expected number of updates to $Q$ in one episode?
#
# Use ε = 0.1 and $n = 4$, unless `mcrl variant YOUR_ID` gives you your own `eps` and `n_actions`.
# Answer with a closed form in `T`, with no sum left in it and no rounding, as a string such as
# `"2*T + 0.5^T"`. As a check, $T = 1$ must give 1. Then see what your formula does as $T$ grows:
# that limit is the case for methods that learn from single steps.

# %%
### BEGIN SOLUTION
expected_updates = "(1 - 0.925^T) / 0.075"
### END SOLUTION
