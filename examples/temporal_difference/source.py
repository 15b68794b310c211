# %% [markdown]
# # Temporal-difference learning
# Monte Carlo waits for a return. TD moves an estimate after every step, by a step size $\alpha$,
# towards the reward plus the discounted estimate of what follows.
#
# Nothing follows a step that **terminates**, so its target is the reward alone. A step that is
# only **truncated** ends the episode, but its target still has the next state's estimate.
#
# Every table starts at 0, and every episode starts with `env.reset()`.

# %%
import numpy as np


def epsilon_greedy_action(values, epsilon, rng):
    """With probability `epsilon` any action, and otherwise one of the best."""
    if rng.random() < epsilon:
        return int(rng.integers(len(values)))
    return int(np.argmax(values))


# %% [markdown]
# **Task.** Evaluate a policy by TD(0), whose target is $R + \gamma V(S')$.


# %%
def td_zero(env, policy, n_episodes, alpha, gamma, rng):
    """V, as a dict. `policy[state]` holds the probability of each action."""
    ### BEGIN SOLUTION
    v = dict.fromkeys(env.states, 0.0)
    for _ in range(n_episodes):
        state, _ = env.reset()
        while True:
            action = rng.choice(env.action_space.n, p=policy[state])
            after, reward, terminated, truncated, _ = env.step(action)
            ahead = 0.0 if terminated else v[after]
            v[state] += alpha * (reward + gamma * ahead - v[state])
            if terminated or truncated:
                break
            state = after
    return v
    ### END SOLUTION


# %% [markdown]
# **Task.** SARSA acts ε-greedily in its current Q. Its target is $R + \gamma Q(S', A')$, where
# $A'$ is the action that it takes next, or would have taken had the episode not been truncated.


# %%
def sarsa(env, n_episodes, alpha, gamma, epsilon, rng):
    """Q, as a dict from each state to one number for each action."""
    ### BEGIN SOLUTION
    q = {state: np.zeros(env.action_space.n) for state in env.states}
    for _ in range(n_episodes):
        state, _ = env.reset()
        action = epsilon_greedy_action(q[state], epsilon, rng)
        while True:
            after, reward, terminated, truncated, _ = env.step(action)
            following = epsilon_greedy_action(q[after], epsilon, rng)
            ahead = 0.0 if terminated else q[after][following]
            q[state][action] += alpha * (reward + gamma * ahead - q[state][action])
            if terminated or truncated:
                break
            state, action = after, following
    return q
    ### END SOLUTION


# %% [markdown]
# **Task.** Q-learning acts in the same way, but its target is $R + \gamma \max_a Q(S', a)$.


# %%
def q_learning(env, n_episodes, alpha, gamma, epsilon, rng):
    """Q, as a dict from each state to one number for each action."""
    ### BEGIN SOLUTION
    q = {state: np.zeros(env.action_space.n) for state in env.states}
    for _ in range(n_episodes):
        state, _ = env.reset()
        while True:
            action = epsilon_greedy_action(q[state], epsilon, rng)
            after, reward, terminated, truncated, _ = env.step(action)
            ahead = 0.0 if terminated else max(q[after])
            q[state][action] += alpha * (reward + gamma * ahead - q[state][action])
            if terminated or truncated:
                break
            state = after
    return q
    ### END SOLUTION
