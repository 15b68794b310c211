# %% [markdown]
# # Monte Carlo prediction
#
# - **You need:** Python lists and dicts, means and expectations, and what a policy and a return
#   are. Section 6 takes one derivative.
# - **Time:** roughly 4 to 5 hours.
# - **Reading:** Sutton & Barto, *Reinforcement Learning: An Introduction*, 2nd edition,
#   section 5.1.
#
# How good is a policy, when nobody tells you how the world works? Play it, note what follows each
# state, and take the average. The value of a state is an expected return,
#
# $$V^\pi(s) = \mathbb{E}_\pi[G_t \mid S_t = s],$$
#
# and a sample mean estimates an expectation. Dynamic programming needs every transition
# probability to find this number. Here the environment rolls the dice for us, so all we need is
# episodes that end.
#
# You will write three estimators, build a blackjack table to try them on, and then find out what
# their numbers mean. The data is the same throughout:
#
# | Name | What it is |
# |---|---|
# | state | an int, a str or a tuple of ints |
# | episode | a non-empty list of `(state, action, reward)`; the reward follows the action |
# | policy | a dict from each state to its action probabilities, such as `{"A": (0.25, 0.75)}` |
# | V | a dict from state to value; a state that was never visited is absent, or holds 0 |
# | `gamma` | the discount, from 0 to 1 with both ends included |
# | `rng` | a `numpy.random.Generator`; draw from it in any way and any order |
#
# Every call starts afresh: keep nothing from one call to the next. A function may call those
# above it.

# %%
from collections.abc import Sequence
from typing import Any

import numpy as np

import mcrl

State = int | str | tuple[int, ...]
Episode = list[tuple[State, int, float]]
Policy = dict[State, tuple[float, ...]]
Values = dict[State, float]

# %% [markdown]
# ## 1. Returns and episodes
#
# The return from time $t$ adds up the rewards still to come, each discounted by its delay:
#
# $$G_t = R_{t+1} + \gamma R_{t+2} + \dots + \gamma^{T-t-1} R_T = R_{t+1} + \gamma G_{t+1},
# \qquad G_T = 0.$$
#
# **Task.** `rewards[t]` is $R_{t+1}$. Return the list $[G_0, \dots, G_{T-1}]$, in time order.
#
# **Examples.** `discounted_returns([1, 2, 4], 0.5)` is `[3, 4, 4]`, and
# `discounted_returns([0, 1], 0.5)` is `[0.5, 1]`.


# %%
def discounted_returns(rewards: Sequence[float], gamma: float) -> list[float]:
    """G_t for every t, in time order."""
    ### BEGIN SOLUTION
    returns = []
    g = 0.0
    for reward in reversed(rewards):
        g = reward + gamma * g
        returns.append(g)
    return returns[::-1]
    ### END SOLUTION


# %% [markdown]
# Step through an episode with your own function. Change the episode or `gamma`, and run it again.


# %%
@mcrl.experiment
def _experiment() -> object:
    from mcrl.plots import stepping

    episode: Episode = [("A", 0, 1), ("B", 1, 0), ("A", 1, -2), ("C", 0, 8)]
    gamma = 0.5
    yours = discounted_returns([reward for _, _, reward in episode], gamma)
    return stepping.returns(episode, gamma, yours)


# %% [markdown]
# Experience comes from a Gymnasium environment, through two calls:
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# ```
#
# **Task.** Play one whole episode from `env.reset()`, and return it. At each step draw the action
# $A_t \sim \pi(\cdot \mid S_t)$: action `a` has probability `policy[state][a]`. Record the state
# in which the action was taken. Stop as soon as `terminated` or `truncated` is true, keeping that
# last step, and not before. Do not reset with a fixed seed, or all episodes share their luck.
#
# **Example.** The environment starts in `"A"`. You draw action 1, which pays 0 and leads to `"B"`.
# You draw action 0, which pays 5 and terminates. Return `[("A", 1, 0), ("B", 0, 5)]`.


# %%
def generate_episode(env: Any, policy: Policy, rng: np.random.Generator) -> Episode:
    """One whole episode of `policy` in `env`."""
    ### BEGIN SOLUTION
    episode: Episode = []
    state, _ = env.reset()
    while True:
        action = int(rng.choice(len(policy[state]), p=policy[state]))
        next_state, reward, terminated, truncated, _ = env.step(action)
        episode.append((state, action, reward))
        if terminated or truncated:
            return episode
        state = next_state
    ### END SOLUTION


# %% [markdown]
# ## 2. Three ways to average
#
# A state may occur several times in one episode. **First-visit** prediction keeps only the return
# from its earliest occurrence. Different episodes are independent, so these returns are
# independent draws with mean $V^\pi(s)$: their average is unbiased, and its error shrinks like
# $1/\sqrt{n}$.
#
# This section's examples all use $\gamma = 0.5$ and these two episodes, whose returns are 3, 4, 4
# and 8:
#
# ```python
# [[("A", 0, 1), ("B", 0, 2), ("A", 0, 4)], [("A", 0, 8)]]
# ```
#
# **Task.** Return V, where $n(s)$ episodes contain $s$ and episode $i$ first meets it at $t_i$:
#
# $$V(s) = \frac{1}{n(s)} \sum_{i} G^{(i)}_{t_i}.$$
#
# **Example.** First visits give A the returns 3 and 8, so V is `{"A": 5.5, "B": 4}`.


# %%
def first_visit_prediction(episodes: Sequence[Episode], gamma: float) -> Values:
    """The mean of each state's first-visit returns."""
    ### BEGIN SOLUTION
    values: Values = {}
    counts: dict[State, int] = {}
    for episode in episodes:
        returns = discounted_returns([reward for _, _, reward in episode], gamma)
        seen = set()
        for t, (state, _, _) in enumerate(episode):
            if state not in seen:
                seen.add(state)
                counts[state] = counts.get(state, 0) + 1
                old = values.get(state, 0.0)
                values[state] = old + (returns[t] - old) / counts[state]
    return values
    ### END SOLUTION


# %% [markdown]
# **Every-visit** prediction keeps the return from each occurrence. Returns from one episode share
# their later rewards, and a long episode supplies more of them. The mean still converges to
# $V^\pi(s)$, but it can be biased on the way, as section 5 shows.
#
# **Task.** Return V, pooling all $N(s)$ visits to $s$ in all episodes, each with the same weight:
#
# $$V(s) = \frac{1}{N(s)} \sum_{i} \; \sum_{t \,:\, S^{(i)}_t = s} G^{(i)}_t.$$
#
# **Example.** A now has the returns 3, 4 and 8, so V is `{"A": 5, "B": 4}`.


# %%
def every_visit_prediction(episodes: Sequence[Episode], gamma: float) -> Values:
    """The mean of the returns from all visits of all episodes."""
    ### BEGIN SOLUTION
    totals: Values = {}
    counts: dict[State, int] = {}
    for episode in episodes:
        returns = discounted_returns([reward for _, _, reward in episode], gamma)
        for t, (state, _, _) in enumerate(episode):
            totals[state] = totals.get(state, 0.0) + returns[t]
            counts[state] = counts.get(state, 0) + 1
    return {state: totals[state] / counts[state] for state in totals}
    ### END SOLUTION


# %% [markdown]
# A running mean moves toward the $n$-th return by $1/n$ of the gap. Replace $1/n$ by a **constant
# step size** $\alpha$ and old returns fade, which suits a world or a policy that changes:
#
# $$V(S_t) \leftarrow V(S_t) + \alpha \, [G_t - V(S_t)], \qquad 0 < \alpha \le 1.$$
#
# **Task.** Start every value at 0. Take the episodes in order, and update each state once for each
# episode that contains it, with its first-visit return. Return the final V.
#
# **Example.** With $\alpha = 0.5$, A goes from 0 to 1.5 and then to 4.75, and V is
# `{"A": 4.75, "B": 2}`.


# %%
def constant_alpha_prediction(episodes: Sequence[Episode], gamma: float, alpha: float) -> Values:
    """V from 0, after one constant-step update at each first visit."""
    ### BEGIN SOLUTION
    values: Values = {}
    for episode in episodes:
        returns = discounted_returns([reward for _, _, reward in episode], gamma)
        seen = set()
        for t, (state, _, _) in enumerate(episode):
            if state not in seen:
                seen.add(state)
                old = values.get(state, 0.0)
                values[state] = old + alpha * (returns[t] - old)
    return values
    ### END SOLUTION


# %% [markdown]
# ## 3. A blackjack table
#
# Working out blackjack's transition probabilities is tedious, but dealing a hand is easy. That is
# where Monte Carlo is at its best. You will build the game in four steps.
#
# Write the rules yourself. The kit has its own game, `mcrl.envs.blackjack`, for the exact values in
# the figures. An answer that uses it or its tables **earns nothing** in these four tasks.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    worlds.blackjack()


# %% [markdown]
# The deck is infinite, so draws are independent. Its 13 ranks are equally likely: the ace counts
# 1, the ranks 2 to 10 count their number, and the jack, queen and king count 10.
#
# **Task.** Return what one random card counts, as an integer from 1 to 10:
#
# $$P(1) = \dots = P(9) = \tfrac{1}{13}, \qquad P(10) = \tfrac{4}{13}.$$
#
# **Example.** Of 1,300 calls, about 100 return 7 and about 400 return 10.


# %%
def draw_card(rng: np.random.Generator) -> int:
    """One card from an infinite deck. The ace is 1."""
    ### BEGIN SOLUTION
    return min(int(rng.integers(1, 14)), 10)
    ### END SOLUTION


# %% [markdown]
# An ace counts 11 instead of 1 whenever that keeps the hand at 21 or less. The ace is then
# *usable*, and the hand is *soft*. A later card can push it back down to 1.
#
# **Task.** `cards` lists one or more cards from 1 to 10. Return `(total, usable_ace)`: the hand's
# total, and whether an ace counts 11 in it. In a bust hand, one above 21, every ace counts 1.
#
# **Examples.** `[1, 6]` gives `(17, True)`, `[1, 6, 9]` gives `(16, False)`, `[1, 1]` gives
# `(12, True)`, and `[10, 9, 1, 5]` gives `(25, False)`.


# %%
def hand_value(cards: Sequence[int]) -> tuple[int, bool]:
    """The hand's total, and whether an ace counts 11 in it."""
    ### BEGIN SOLUTION
    total = sum(cards)
    if 1 in cards and total + 10 <= 21:
        return total + 10, True
    return total, False
    ### END SOLUTION


# %% [markdown]
# The dealer has no choices: draw while the total is below 17, then stand. That includes standing
# on a soft 17.
#
# **Task.** The dealer holds the one card `showing`, from 1 to 10. Draw the rest of the hand, and
# return its final total: 17 to 21, or above 21 when bust.
#
# **Examples.** Showing an ace, the dealer draws a 6 and stands: return 17. Showing a 5, the dealer
# draws an ace (soft 16), a 10 (hard 16) and an 8: return 24.


# %%
def play_dealer(showing: int, rng: np.random.Generator) -> int:
    """The dealer's final total, which is above 21 when bust."""
    ### BEGIN SOLUTION
    cards = [showing]
    while True:
        cards.append(draw_card(rng))
        total, _ = hand_value(cards)
        if total >= 17:
            return total
    ### END SOLUTION


# %% [markdown]
# **Task.** Play one hand under `policy`, and return it as an episode.
#
# 1. Deal the dealer one card, face up. Deal the player cards until the total is 12 or more. No
#    card can bust a lower total, so these hits are automatic and are not steps of the episode.
# 2. The state is `(total, showing, usable_ace)`, with a total from 12 to 21. Draw an action from
#    `policy[state]`, which is `(P(stick), P(hit))`: **0 sticks, 1 hits**. The policy decides in
#    every state, even at 21.
# 3. A hit adds a card. If the player is bust, the step pays −1 and the hand is over. Otherwise it
#    pays 0, and the player decides again.
# 4. After a stick the dealer plays, and the hand is over. The step pays +1 if the dealer is bust
#    or has the lower total, 0 for equal totals, and −1 otherwise.
#
# A *natural*, an ace and a ten as the first two cards, is a 21 like any other for either side: it
# gets no bonus and ties with every other 21. `usable_ace` may be a bool, or 0 or 1.
#
# **Example.** The dealer shows a 10. The player is dealt a 4, a 3 and an ace, hits and gets a 10,
# then sticks. The dealer ends on 20. Return
# `[((18, 10, True), 1, 0), ((18, 10, False), 0, -1)]`.


# %%
def play_blackjack(policy: Policy, rng: np.random.Generator) -> Episode:
    """One hand of blackjack under `policy`."""
    ### BEGIN SOLUTION
    showing = draw_card(rng)
    cards: list[int] = []
    total = 0
    while total < 12:
        cards.append(draw_card(rng))
        total, usable_ace = hand_value(cards)
    episode: Episode = []
    while True:
        state = (total, showing, usable_ace)
        if rng.random() < policy[state][0]:
            dealer = play_dealer(showing, rng)
            if dealer > 21 or total > dealer:
                reward = 1.0
            elif total == dealer:
                reward = 0.0
            else:
                reward = -1.0
            return [*episode, (state, 0, reward)]
        cards.append(draw_card(rng))
        total, usable_ace = hand_value(cards)
        if total > 21:
            return [*episode, (state, 1, -1.0)]
        episode.append((state, 1, 0.0))
    ### END SOLUTION


# %% [markdown]
# ## 4. The value of sticking on 20 (Sutton & Barto's Example 5.1)
#
# To watch an estimate settle, photograph it during one long run, along with how much data each
# state has had.
#
# **Task.** `checkpoints` is a strictly increasing list of episode counts, each from 1 to
# `len(episodes)`. Return a list with one pair `(V, N)` for each checkpoint $n$. `V` is the
# first-visit estimate from the first $n$ episodes, and `N[s]` is how many of those episodes
# contain `s`. A state not yet seen is absent from both, or holds 0.
#
# **Example.** With the episodes of section 2, $\gamma = 0.5$ and the checkpoints `[1, 2]`:
#
# ```python
# [({"A": 3, "B": 4}, {"A": 1, "B": 1}), ({"A": 5.5, "B": 4}, {"A": 2, "B": 1})]
# ```


# %%
def value_snapshots(
    episodes: Sequence[Episode], gamma: float, checkpoints: Sequence[int]
) -> list[tuple[Values, dict[State, int]]]:
    """First-visit values and visit counts after each checkpoint's number of episodes."""
    ### BEGIN SOLUTION
    snapshots = []
    counts: dict[State, int] = {}
    done = 0
    for n in checkpoints:
        for episode in episodes[done:n]:
            for state in dict.fromkeys(state for state, _, _ in episode):
                counts[state] = counts.get(state, 0) + 1
        done = n
        snapshots.append((first_visit_prediction(episodes[:n], gamma), dict(counts)))
    return snapshots
    ### END SOLUTION


# %% [markdown]
# Now evaluate the policy that sticks on 20 or 21 and hits on everything else, with your own
# simulator and $\gamma = 1$. The exact values beside yours come from solving the game's model.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs import stick_on
    from mcrl.plots.prediction import plot_errors, plot_surfaces
    from mcrl.plots.support import progress, scaled

    rng, policy = np.random.default_rng(0), stick_on(20)
    counts = [scaled(10_000), scaled(500_000)]
    hands = [play_blackjack(policy, rng) for _ in progress(range(counts[-1]), "Dealing")]
    snapshots = value_snapshots(hands, 1.0, counts)
    plot_surfaces(snapshots, counts)
    plot_errors(snapshots, counts)


# %% [markdown]
# Things to see:
#
# - The exact surface jumps at 20, where the policy stops hitting. Even so, a 20 is worth only 0.15
#   against an ace, and at most 0.79.
# - Below 20 a usable ace helps, because the next card cannot bust you. At 20 and 21 the policy
#   takes no card, so the two exact surfaces are equal there.
# - The usable-ace estimates tend to be rougher, since those states are rare. A state's typical
#   error follows its own number of visits, and no state learns from its neighbours.
#
# Are the states below 20 bad, or is the policy bad in them? Write $V^*$ for the value under the
# best possible play.
#
# **Task.** Set `poor_state` to any state in which sticking on 20 gives up at least one whole stake:
# $V^*(s) - V^\pi(s) \ge 1$. Reason it out, or estimate other policies with your code: $V^*$ is at
# least the value of each of them. If you simulate, do so in a scratch cell or file, and **paste the
# resulting state** here as plain numbers. A simulation on this line would have to run again under
# the grader's time limit.
#
# **Example of the form.** `poor_state = (21, 5, False)`. Its gap is 0, so it does not qualify.

# %%
### BEGIN SOLUTION
poor_state = (19, 8, False)
### END SOLUTION

# %% [markdown]
# **Task.** In three or four sentences, say what $V^\pi(s)$ measures, why it is negative at most
# totals from 12 to 19 although the policy "chose" to hit there, and whether more episodes would
# change that. Write `what_v_evaluates = """..."""`. A person marks this answer.

# %%
### BEGIN SOLUTION
what_v_evaluates = """
V^pi(s) is the expected return from s when this one fixed policy makes every later decision, wise
or not. Sticking only on 20 keeps hitting on totals such as 18 and 19, which usually busts, so the
values are low even where better play would win. More episodes only bring the estimate closer to
those same numbers. Raising them takes a different policy, which is the job of control.
"""
### END SOLUTION

# %% [markdown]
# ## 5. Where every-visit goes astray
#
# No state repeats within a hand of blackjack, so first-visit and every-visit agree there. To
# separate them you need a world of your own. With the policy fixed, there are no actions to
# choose, and each state just lists its outcomes as `(probability, next_state, reward)`. A next
# state of `None` ends the episode.
#
# **Task.** Set `every_visit_witness` to a dict of the form below. One episode is played from
# `"state"`, and $\hat V$ is the every-visit estimate of that state's value. Its bias must be
# noticeable, $|\mathbb{E}[\hat V] - V| \ge 0.1$, and `"bias"` must say whether
# $\mathbb{E}[\hat V]$ is too `"low"` or too `"high"`. The grader solves your world exactly.
#
# Use at most 8 states with at most 8 outcomes each, and rewards from −100 to 100. From every
# state, episodes must end, within 10,000 steps on average.
#
# **Example of the form.** This world has no bias, so it does not qualify:
#
# ```python
# every_visit_witness = {
#     "transitions": {"A": [(0.5, "B", 1), (0.5, None, 0)], "B": [(1.0, None, 2)]},
#     "gamma": 1.0,
#     "state": "A",
#     "bias": "high",
# }
# ```

# %%
### BEGIN SOLUTION
every_visit_witness = {
    "transitions": {"A": [(0.75, "A", 1), (0.25, None, 0)]},
    "gamma": 1.0,
    "state": "A",
    "bias": "low",
}
### END SOLUTION

# %% [markdown]
# Here are your two estimators in your own world, averaged over many runs. Does the gap go the way
# that you said, and what do more episodes do to it?


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.envs.bias_witness import read_witness
    from mcrl.plots.prediction import plot_bias
    from mcrl.plots.support import scaled

    world, _, _ = read_witness(every_visit_witness)
    plot_bias(world, scaled(1_000), first_visit_prediction, every_visit_prediction)


# %% [markdown]
# ## 6. Averaging is gradient descent
#
# Treat one state's table entry $V$ as a parameter, with the loss
# $L(V) = \tfrac12 \mathbb{E}_\pi[(G - V)^2]$. Suppose that the return is $G_1$ with probability
# $p$, and $G_2$ otherwise. One step of gradient descent moves $V$ to
#
# $$V - \alpha \, \frac{d}{dV} \, \frac{p (G_1 - V)^2 + (1 - p)(G_2 - V)^2}{2}.$$
#
# **Task.** Set `gradient_step` to your working: a list of strings in `V`, `alpha`, `p`, `G1` and
# `G2`. Each line is an expression equal to this formula, and the last has no derivative left. Write
# a derivative as `diff(expression, V)`, and any side calculation as `"name = ..."`. A final line
# alone earns at most half of the points.
#
# An update that is a gradient step on average is *stochastic* gradient descent. When you have your
# result, ask whether you have already written such an update.
#
# **Example of the form.** Working for another problem: `["diff(V^2 + 3*V, V)", "2*V + 3"]`.

# %%
### BEGIN SOLUTION
gradient_step = [
    "V - alpha * diff((p * (G1 - V)^2 + (1 - p) * (G2 - V)^2) / 2, V)",
    "V - alpha * (-p * (G1 - V) - (1 - p) * (G2 - V))",
    "p * (V + alpha * (G1 - V)) + (1 - p) * (V + alpha * (G2 - V))",
]
### END SOLUTION

# %% [markdown]
# ## 7. A bias worked out exactly
#
# Find your own world for section 5 before you read on.
#
# Simulation only estimates a mean. In a small enough world you can calculate it. Take one state and
# $\gamma = 1$. With probability $p$ it loops back to itself and pays $r$; otherwise the episode
# ends and pays 0.


# %%
@mcrl.experiment
def _experiment() -> None:
    from mcrl.plots import worlds

    worlds.self_loop()


# %% [markdown]
# Let an episode have $K$ loops. After $n$ episodes with $S$ loops in all, there are $S + n$ visits.
# You may use these facts, where $K$ belongs to any one of the episodes:
#
# $$\mathbb{E}[K] = \frac{p}{1-p}, \qquad
# \mathbb{E}[K(K+1) \mid S] = \frac{2S(S+n)}{n(n+1)}.$$
#
# **Task.** Set `every_visit_bias` to the bias $\mathbb{E}[\hat V_n] - V$ of the every-visit
# estimate after $n$ episodes, as a closed formula in `p`, `r` and `n`. Type it as ordinary maths in
# quotes. The check shows how it was read, so look there for a missing bracket.
#
# **Example of the form.** `every_visit_bias = "r * p^2 / (n + 3)"`, which is not the answer.

# %%
### BEGIN SOLUTION
every_visit_bias = "-r * p / ((1 - p) * (n + 1))"
### END SOLUTION

# %% [markdown]
# ## 8. What Monte Carlo buys, and what it costs
#
# Every estimate here was built from real returns, never from another estimate. The strengths and
# the weaknesses both come from that.
#
# | It buys | It costs |
# |---|---|
# | No model, and no bias with first visits | Nothing is learned until an episode ends |
# | A state's accuracy depends on its own visits alone | Rare states get no help from others |
# | The states need not be Markov | A return carries the noise of every later step |
# | Episodes can be played in parallel | A long run of right moves must happen whole to be seen |
#
# Temporal-difference methods make the opposite trade: they learn from estimates after every step,
# and accept bias for less variance. First, though, the `control` assignment uses returns to
# improve a policy.
