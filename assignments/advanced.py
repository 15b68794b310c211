# %% [markdown]
# # Advanced estimators, confidence bounds and a racetrack
#
# **How to work**
#
# 1. Replace each `NotImplementedError` line and each `None` with your answer, and keep the names.
#    Your own helpers and prints are welcome.
# 2. `mcrl watch advanced.py` checks on every save, and has hints. README.md says how to set it up.
# 3. Experiments are ours, and carry no marks. To see them, set `RUN_DEMOS = True` below and run
#    `python advanced.py`. Each is skipped until the answers that it needs are written.
# 4. Run `mcrl ready advanced.py`. Hand in **this one file**, under that name.
#
# There are 50 points in all. The checks that you see carry no marks: hidden checks on more inputs
# do. Answers may import the standard library and `gymnasium`, `mcrl`, `numpy`, `scipy`, `sympy`,
# but no other file of yours. You may use `IPython`, `matplotlib`, `tqdm` to look at things; under
# the grader they do nothing.

# %%
# Set this to True to run the experiments and plots along with this file.
RUN_DEMOS = False

# %% [markdown]
# - **You need:** the ideas of the four earlier assignments, but none of their code.
# - **Time:** roughly 6 to 8 hours.
# - **Reading:** Sutton & Barto, *Reinforcement Learning: An Introduction*, 2nd edition, sections
#   5.7 to 5.9. The other methods are named below with their authors, and all that you need of them
#   is here.
#
# Importance sampling has one great weakness: a product of many ratios is wildly noisy. You will
# build four estimators that tame it, and a bound that says how far an estimate can be trusted.
# Then you will return to control, and teach a car to race.
#
# The data is plain Python:
#
# - An **episode** is a non-empty list of `(state, action, reward)`. The reward follows the action.
# - A **policy** is a dict from state to a tuple of action probabilities. The `behavior` $b$ made
#   the episodes, and it covers the `target` $\pi$.
# - **V** is a dict from state to a number, and **Q** one from state to a number for each action.
#
# Expect any $0 \le \gamma \le 1$, with $0^0 = 1$, and also hundreds of steps, repeated states,
# ratios of 0, and weights (products of ratios) from 1e-30 to 1e6. Your functions may call the ones
# that come before.
#
# The examples use these policies and episodes, with $\gamma = 0.5$:
#
# ```python
# target = {"A": (0.75, 0.25), "B": (1.0, 0.0)}
# behavior = {"A": (0.5, 0.5), "B": (0.5, 0.5)}
# long = [("A", 0, 2.0), ("B", 0, 7.0)]  # its ratios are 1.5 and 2
# short = [("A", 1, 6.0)]  # its ratio is 0.5
# ```

# %%
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import mcrl
from mcrl.mdp import Episode, Policy, State

V = dict[State, float]
Q = dict[State, list[float]]
Car = tuple[int, int, int, int]

# %% [markdown]
# ## 1. Tails
#
# All our estimators are first-visit. To them, an episode that visits $s$ is just its **tail**: the
# steps from its first visit to $s$ to its end. So we restart the clock at that visit. A tail has
# the steps $(S_k, A_k, R_{k+1})$ for $k = 0, \dots, T - 1$, with $S_0 = s$, and
#
# $$\rho_k = \frac{\pi(A_k \mid S_k)}{b(A_k \mid S_k)}, \qquad
# \rho_{0:k} = \rho_0\, \rho_1 \cdots \rho_k.$$
#
# **Task** (`first_visit_tails`, 2 points).
# Return a dict from each visited state to the list of its tails, in the episodes' order.
#
# **Example.** `first_visit_tails([long, short])` is
# `{"A": [long, short], "B": [[("B", 0, 7.0)]]}`.

# %%
def first_visit_tails(episodes: Sequence[Episode]) -> dict[State, list[Episode]]:
    """For each state, what follows its first visit in each episode that has one."""
    raise NotImplementedError

# %% [markdown]
# ## 2. Weighted per-decision importance sampling
#
# Per-decision IS (Precup, Sutton and Singh) gives each reward only the ratios that came before it.
# Weighted IS divides by the total weight instead of the count. The two ideas can be joined in
# several ways, and not all of them converge to $V^\pi$. Ours takes **one weighted mean for each
# time step**, over the state's tails $i = 1, \dots, n$:
#
# $$V(s) = \sum_{k \ge 0} \gamma^k\,
# \frac{\sum_i \rho^i_{0:k}\, R^i_{k+1}}{\sum_i \rho^i_{0:k}}.$$
#
# **A tail that has ended still counts.** At every later $k$ it keeps its last weight
# $\rho^i_{0:T-1}$ and has the reward 0. That keeps every denominator on the same scale, which is
# why the estimate converges. Without the finished tails, a reward that only rare long episodes
# reach would count as if every episode got it.
#
# **Task** (`weighted_per_decision_is`, 6 points).
# Return this V for every visited state. A time step whose total weight is 0 adds 0.
#
# **Example.** For `[long, short]`, state A has (1.5·2 + 0.5·6) / (1.5 + 0.5) = 3 at $k = 0$, and
# (3·7 + 0.5·0) / (3 + 0.5) = 6 at $k = 1$, so its value is 3 + 0.5·6. The result is
# `{"A": 6.0, "B": 7.0}`.

# %%
def weighted_per_decision_is(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> V:
    """First-visit V, from one weighted mean of rewards for each time step."""
    raise NotImplementedError

# %% [markdown]
# ## 3. Discounting-aware importance sampling
#
# At $\gamma = 0$ the return is the first reward, yet ordinary IS multiplies it by every later
# ratio. Sutton & Barto (section 5.8) avoid this by reading the discount as a chance of stopping.
# A tail is cut after $h$ steps with the share
#
# $$p_h = (1 - \gamma)\, \gamma^{h-1} \text{ for } h < T, \qquad p_T = \gamma^{T-1},$$
#
# and then earns the **flat**, undiscounted sum $\bar G_h = R_1 + \dots + R_h$. The shares add up
# to 1, and $\sum_h p_h \bar G_h$ is the usual return. Each $\bar G_h$ needs only $h$ ratios:
#
# $$N = \sum_{h=1}^{T} p_h\, \rho_{0:h-1}\, \bar G_h, \qquad
# D = \sum_{h=1}^{T} p_h\, \rho_{0:h-1}.$$
#
# **Task** (`flat_sums`, 3 points).
# Return the pair $(N, D)$ for one tail.
#
# **Example.** For `long`, both shares are 0.5, the weights are 1.5 and 3, and the flat sums are 2
# and 9. The result is `(15.0, 2.25)`. For `short` it is `(3.0, 0.5)`.

# %%
def flat_sums(tail: Episode, target: Policy, behavior: Policy, gamma: float) -> tuple[float, float]:
    """N and D for one tail."""
    raise NotImplementedError

# %% [markdown]
# **Task** (`discounting_aware_is`, 3 points).
# Return the ordinary estimate $V(s) = \sum_i N_i / n$ over the $n$ tails of each visited
# state. It is unbiased, and at $\gamma = 1$ it is ordinary IS.
#
# **Example.** `[long, short]` gives `{"A": 9.0, "B": 14.0}`.

# %%
def discounting_aware_is(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> V:
    """First-visit V by ordinary discounting-aware importance sampling."""
    raise NotImplementedError

# %% [markdown]
# **Task** (`weighted_discounting_aware_is`, 3 points).
# Return the weighted estimate $V(s) = \sum_i N_i / \sum_i D_i$ for each visited state,
# or 0 where $\sum_i D_i = 0$. At $\gamma = 1$ it is weighted IS.
#
# **Example.** `[long, short]` gives 18 / 2.75 ≈ 6.545 for A, and 7 for B.

# %%
def weighted_discounting_aware_is(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> V:
    """First-visit V by weighted discounting-aware importance sampling."""
    raise NotImplementedError

# %% [markdown]
# ## 4. The doubly robust estimator
#
# Suppose that we have a guess $\hat Q$ at the target's action values, and so also a guess
# $\hat V(s) = \sum_a \pi(a \mid s)\, \hat Q(s, a)$. The doubly robust estimator (Jiang and Li)
# starts from the guess, and uses the ratios only to correct its error. From $X_T = 0$ backwards,
#
# $$X_k = \hat V(S_k) + \rho_k \left(R_{k+1} + \gamma X_{k+1} - \hat Q(S_k, A_k)\right).$$
#
# Under $b$ the mean of $\rho_k \hat Q(S_k, A_k)$ is $\hat V(S_k)$, so the guess cancels on average.
# The estimate is **unbiased for any model** that was fixed before the episodes were seen. A good
# model lowers the variance, a bad one can raise it, and $\hat Q = 0$ gives per-decision IS.
#
# **Task** (`doubly_robust`, 6 points).
# Return the mean of $X_0$ over each visited state's tails. `model` is $\hat Q$, and holds
# every state of the policies.
#
# **Example.** Let `model` be `{"A": (4.0, 8.0), "B": (6.0, 1.0)}`, so that $\hat V$ is 5 in A and 6
# in B. For `[long]`, $X_1$ = 6 + 2·(7 − 6) = 8 and $X_0$ = 5 + 1.5·(2 + 4 − 4) = 8. The result is
# `{"A": 8.0, "B": 8.0}`.

# %%
def doubly_robust(
    episodes: Sequence[Episode],
    target: Policy,
    behavior: Policy,
    gamma: float,
    model: Mapping[State, Sequence[float]],
) -> V:
    """First-visit V from a model, corrected by importance sampling."""
    raise NotImplementedError

# %% [markdown]
# ## 5. The estimators side by side
#
# Run an estimator on $m$ separate batches, and let $\bar v$ be the mean of its estimates $v_j$. Its
# mean squared error about the true value $v$ splits exactly into bias² + variance, where
#
# $$\text{bias} = \bar v - v, \qquad \text{variance} = \frac{1}{m} \sum_j (v_j - \bar v)^2, \qquad
# \text{MSE} = \frac{1}{m} \sum_j (v_j - v)^2.$$
#
# **Task** (`error_split`, 2 points).
# Return `(bias, variance, MSE)` for one or more estimates.
#
# **Example.** `error_split([1.0, 3.0], 5.0)` is `(-3.0, 1.0, 10.0)`.

# %%
def error_split(estimates: Sequence[float], truth: float) -> tuple[float, float, float]:
    """The bias, the variance and the mean squared error."""
    raise NotImplementedError

# %% [markdown]
# We compare them on a road with a slow and a fast lane, for ever longer journeys. The behavior
# steers at random, and the target mostly steers for the fast lane. Ordinary, weighted and
# per-decision IS are special cases of yours, so `with_special_cases` adds them to the figure.

# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    worlds.road()

# %% [markdown]
# The exact variance of ordinary IS grows with every step, although the discount makes late steps
# matter less and less. Measured points scatter, but these are the tendencies on long journeys. The
# weighted estimators accept a bias and get far less variance. The doubly robust one has no bias and
# does well with only a rough model. Being aware of the discount helps ordinary IS here but tends to
# hurt weighted IS, whose flat sums can be far larger than any return. So take this as one problem,
# and not as a general ranking.

# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import advanced as plots
    from mcrl.plots import road
    from mcrl.plots.support import progress, scaled

    errors = {}
    for horizon in progress(road.HORIZONS, "Horizons"):
        journey = road.Journey(horizon)
        estimators = journey.with_special_cases(
            weighted_per_decision_is,
            discounting_aware_is,
            weighted_discounting_aware_is,
            doubly_robust,
        )
        batches = journey.batches(scaled(400))
        errors[horizon] = {
            name: error_split([estimate(batch) for batch in batches], journey.truth)
            for name, estimate in estimators.items()
        }
    plots.errors_by_horizon(errors, len(batches))

# %% [markdown]
# ## 6. High-confidence evaluation
#
# Before a new policy is let loose, we want a number that its value exceeds with probability at
# least $1 - \delta$. Weighted returns have a huge range, which ruins the usual bounds. Thomas,
# Theocharous and Ghavamzadeh **cap** them: $Y_i = \min(X_i, c)$. Capping can only lower the mean,
# so a lower bound for $Y$ holds for $X$ too. For $n \ge 2$ independent samples $X_i \ge 0$, the
# empirical Bernstein inequality then gives
#
# $$L = \bar Y - \sqrt{\frac{2\, s^2 \ln(2 / \delta)}{n}} - \frac{7\, c \ln(2 / \delta)}{3 (n - 1)},
# \qquad s^2 = \frac{1}{n - 1} \sum_i (Y_i - \bar Y)^2,$$
#
# and $P(L > E[X]) \le \delta$. That property is called coverage (of the mean, this time). It is
# cheap on its own, since $-\infty$ has it too: a useful bound is also **tight**. A low cap throws
# away too much of the mean, and a high one pays in the last term. Choose $c$ before looking at
# these samples, or the guarantee is lost.
#
# **Task** (`lower_bound`, 5 points).
# Return $L$, for `cap` $= c > 0$ and $0 < \delta < 1$. If it is negative, leave it so.
#
# **Example.** With `cap` = 4, the samples `[0.0, 2.0, 10.0]` become 0, 2 and 4, so $\bar Y = 2$ and
# $s^2 = 4$. For `delta` = 0.1, $L$ ≈ 2 − 2.826 − 13.980 ≈ −14.81. Three samples prove nothing.

# %%
def lower_bound(samples: Sequence[float], cap: float, delta: float) -> float:
    """A number that is above the samples' true mean with probability at most `delta`."""
    raise NotImplementedError

# %% [markdown]
# Now let each **whole episode** give one sample, from its discounted return $G_0$. Returns can be
# negative, so we measure them from a known `floor`, below which no return can fall:
#
# $$X_i = \rho^i_{0:T-1} \left(G^i_0 - \text{floor}\right).$$
#
# This is ordinary IS for the shifted return, so the mean of $X$ is the target's expected return
# minus the floor.
#
# **Task** (`value_bound`, 3 points).
# For two or more episodes, return $\text{floor} + L$, where $L$ is the lower bound from
# these $X_i$. The cap applies to the $X_i$.
#
# **Example.** With `floor` = −1, `[long, short]` has the samples 3·6.5 = 19.5 and 0.5·7 = 3.5. For
# `cap` = 4 and `delta` = 0.1 the result is about −1 − 24.82 = −25.82.

# %%
def value_bound(
    episodes: Sequence[Episode],
    target: Policy,
    behavior: Policy,
    gamma: float,
    floor: float,
    cap: float,
    delta: float,
) -> float:
    """A lower bound on the target's expected return."""
    raise NotImplementedError

# %% [markdown]
# A **safe improvement** replaces the current policy, whose value is `baseline`, only by one that
# is shown to be better. With $m$ candidates there are $m$ chances to be fooled, so each bound gets
# $\delta / m$. The chance of choosing a policy that is worse than the baseline is then at most
# $\delta$.
#
# **Task** (`safe_improvement`, 3 points).
# There are $m \ge 1$ candidates. With each as the target, work out `value_bound` at
# $\delta / m$. If the highest is above `baseline`, return that candidate's index in the list.
# Otherwise return `None`. You will meet no ties, between two bounds or with the baseline.
#
# **Example.** If three candidates have the bounds 1.2, 2.5 and 1.9, the result is 1 for a baseline
# of 1, and `None` for a baseline of 3.

# %%
def safe_improvement(
    episodes: Sequence[Episode],
    candidates: Sequence[Policy],
    behavior: Policy,
    gamma: float,
    floor: float,
    cap: float,
    delta: float,
    baseline: float,
) -> int | None:
    """The index of the candidate to switch to, or None to keep the current policy."""
    raise NotImplementedError

# %% [markdown]
# On the left, a low cap tends to prove something early but never reaches the true value, and a high
# cap needs more data. A bound below 0 is off the figure. On the right, the decision is to change
# nothing until the evidence is in, which a short run may never supply.

# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import advanced as plots
    from mcrl.plots import road
    from mcrl.plots.importance_sampling import random_walks
    from mcrl.plots.support import scaled

    trip = road.Journey(road.SHORT)
    walks = random_walks(trip.mdp, scaled(20_000), seed=0)
    sizes = sorted({max(2, len(walks) // 2**halvings) for halvings in range(10)})
    policies = [trip.steering(share) for share in road.CANDIDATES]
    setting = (trip.behavior, road.GAMMA, 0.0)
    bounds = {
        cap: {n: value_bound(walks[:n], trip.target, *setting, cap, 0.05) for n in sizes}
        for cap in (5.0, 15.0, 100.0)
    }
    choices = {
        n: safe_improvement(walks[:n], policies, *setting, 20.0, 0.05, trip.baseline) for n in sizes
    }
    plots.confidence(bounds, choices)

# %% [markdown]
# ## 7. Control with a decaying ε
#
# With a fixed ε, on-policy control can at best reach the best ε-soft policy. If ε falls towards 0,
# that ceiling rises to the optimum. It must fall slowly, or some actions are hardly ever tried.
#
# **Task** (`mc_decaying_epsilon`, 5 points).
# `epsilons` is a non-empty list of any numbers from 0 to 1. Start from $Q = 0$, play one
# episode for each of them in turn, and return $Q$. States that were never updated may be left out.
#
# 1. Begin with a plain `state, info = env.reset()`. Call
#    `state, reward, terminated, truncated, info = env.step(action)` until the episode is
#    `terminated or truncated`.
# 2. At every step, with **this episode's** probability ε pick uniformly among all
#    `env.action_space.n` actions. Otherwise take a greedy one for the current $Q$, by any tie rule.
# 3. When the episode is over, update $Q$, so that $Q(s, a)$ is the plain mean of the returns that
#    followed the pair's first visit in each episode so far.
#
# **Example.** Let `epsilons` be `[1.0, 0.5, 0.0]`, with two actions. The first episode is wholly
# random. In the second, a state's one greedy action has probability 0.75. The third is greedy.

# %%
def mc_decaying_epsilon(
    env: Any, epsilons: Sequence[float], gamma: float, rng: np.random.Generator
) -> Q:
    """Q after on-policy Monte Carlo control, with one ε for each episode."""
    raise NotImplementedError

# %% [markdown]
# The figure shows the returns earned **while learning** on the wall grid, with each schedule's
# exact ceiling. As in `control`, each step there pays −1, except that the last pays +9, and $\gamma
# = 0.9$.

# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import advanced as plots
    from mcrl.plots import worlds
    from mcrl.plots.support import progress, scaled

    grid, n_episodes = envs.wall_grid(), scaled(2000)
    worlds.grids({"The wall grid, and an optimal policy": (grid, envs.wall_grid_policy(0.0))})
    schedules = {
        "ε = 0.3": [0.3] * n_episodes,
        "ε = 0.1": [0.1] * n_episodes,
        "ε falls from 0.5 to 0": np.linspace(0.5, 0, n_episodes).tolist(),
    }
    learners = {}
    for name, schedule in progress(list(schedules.items()), "Schedules"):
        learners[name] = [envs.RecordingEnv(grid, max_steps=50, seed=run) for run in range(10)]
        for run, recorder in enumerate(learners[name]):
            mc_decaying_epsilon(recorder, schedule, grid.gamma, np.random.default_rng(run))
    plots.returns_while_learning(schedules, learners)

# %% [markdown]
# ## 8. The racetrack
#
# This is Sutton & Barto's Exercise 5.12, on tracks of our own. A track is a list of equally long
# strings, with row 0 on top: `.` is road, `#` grass, `S` the start and `F` the finish. A car is
# `(row, column, up, right)`. It stands on a `.` or an `S`, and its speeds `up` and `right` run from
# 0 to 4. An acceleration is a pair of changes to `(up, right)`, each −1, 0 or 1.
#
# One rule differs from the book's. There, a car may stand still on the start line. Ours never may:
# on the start line too, a move that would leave both speeds at 0 goes one cell up.

# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import races

    races.tracks()

# %% [markdown]
# **Task** (`move_car`, 5 points).
# Make one move.
#
# 1. Add the acceleration to the speeds, and clip each to the range 0 to 4. A car may not stand
#    still: if both are now 0, `up` becomes 1.
# 2. With the new speeds, let $m = \max(\text{up}, \text{right})$. The car passes through these $m$
#    cells, for $k = 1, \dots, m$. Note that halves round **up**, unlike in Python's `round`.
#
# $$\left(\text{row} - \left\lfloor \frac{k \cdot \text{up}}{m} + \frac12 \right\rfloor,\;
# \text{column} + \left\lfloor \frac{k \cdot \text{right}}{m} + \frac12 \right\rfloor\right)$$
#
# 3. Take them in order. At the first that is an `F`, grass, or outside the track, stop: return
#    `"finish"` for an `F`, and `"crash"` for the other two.
# 4. If there is none, return the car at the last cell, with its new speeds.
#
# **Example.** On `["...F", "..##", "S.##"]`, the car `(2, 0, 1, 1)` with the acceleration `(1, 0)`
# passes (1, 1) and (0, 1), and becomes `(0, 1, 2, 1)`. With `(0, 1)` it passes (1, 1) and then
# (1, 2), so the result is `"crash"`.

# %%
def move_car(track: Sequence[str], car: Car, acceleration: tuple[int, int]) -> Car | str:
    """The car after one move, or "finish" or "crash"."""
    raise NotImplementedError

# %% [markdown]
# `envs.racetrack(track, move_car)` turns your function into an MDP. Each step costs 1. One time in
# ten the wheels slip, and the acceleration is (0, 0) whatever you chose. After a crash the car is
# put at rest on a random `S`, and the race goes on.
#
# Off-policy control learns only from the greedy end of an episode. With nine actions, a random
# driver rarely has one of any length. So we learn in **rounds**: each has a fixed behavior that is
# close to the greedy policy so far, and the tables are carried from round to round. $C(s, a)$ is
# the total weight that a pair has had.
#
# **Task** (`control_round`, 4 points).
# `q` and `c` hold a row for every state. Take the episodes in order, and read each one
# backwards from $G = 0$ and $W = 1$. At every step $(S, A, R)$, repeats included:
#
# 1. $G \leftarrow R + \gamma G$, and $C(S, A) \leftarrow C(S, A) + W$.
# 2. $Q(S, A) \leftarrow Q(S, A) + \frac{W}{C(S, A)} \left(G - Q(S, A)\right)$.
# 3. If $A$ is not greedy for the updated $Q(S, \cdot)$, by any tie rule, go to the next episode.
# 4. $W \leftarrow W / b(A \mid S)$.
#
# Return the pair of tables $(Q, C)$, with all the states. Rows may be given to you as tuples.
# You may copy the tables or change them in place.
#
# **Example.** Let `q` be `{"A": (1.0, 5.0), "B": (3.0, 0.0)}` and `c` be
# `{"A": (2.0, 1.0), "B": (1.0, 0.0)}`. In `[long]`, with `behavior` and $\gamma$ as at the top, B's
# step has $G = 7$ and $W = 1$, and its action stays greedy. A's step then has $G = 5.5$ and
# $W = 2$. So $Q$ is `{"A": [3.25, 5.0], "B": [5.0, 0.0]}` and $C$ is
# `{"A": [4.0, 1.0], "B": [2.0, 0.0]}`.

# %%
def control_round(
    episodes: Sequence[Episode],
    behavior: Policy,
    gamma: float,
    q: Mapping[State, Sequence[float]],
    c: Mapping[State, Sequence[float]],
) -> tuple[Q, Q]:
    """Q and C after one more round of off-policy control."""
    raise NotImplementedError

# %% [markdown]
# $Q$ starts far below any real return, so that an action which has been tried beats those that
# have not. The figure draws your greedy policy's routes, without slips, beside the exact optimum's.
# The dots are where the car stands, and the last is the nearest finish cell; a cross is a crash.
# A route that looks as short can still be worse, if one slip on it ends in the grass.

# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl import envs
    from mcrl.plots import races
    from mcrl.plots.importance_sampling import random_walks
    from mcrl.plots.support import progress, scaled

    racers = {}
    for name, track in races.TRACKS.items():
        race = envs.racetrack(track, move_car)
        q: Q = {state: [-1000.0] * race.n_actions for state in race.states}
        c: Q = {state: [0.0] * race.n_actions for state in race.states}
        for number, epsilon in enumerate(progress(np.geomspace(1, 0.2, scaled(30)).tolist(), name)):
            driver = races.driver(race, q, epsilon)
            laps = random_walks(race, scaled(1000), number, driver)
            q, c = control_round(laps, driver, race.gamma, q, c)
        racers[name] = q
    races.routes(racers, move_car)
