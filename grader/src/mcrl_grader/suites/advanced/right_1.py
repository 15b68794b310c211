"""A simulated right submission: numpy arrays, logs of ratios, random ties and edits in place."""

from collections import defaultdict

import numpy as np


def first_visit_tails(episodes):
    tails = defaultdict(list)
    for episode in episodes:
        firsts = {episode[t][0]: t for t in reversed(range(len(episode)))}
        for state, t in firsts.items():
            tails[state].append(tuple(episode[t:]))
    return tails


def arrays(tail, target, behavior):
    chances = np.array([(target[s][a], behavior[s][a]) for s, a, _ in tail])
    with np.errstate(divide="ignore"):
        logs = np.log(chances)
    return np.exp(np.cumsum(logs[:, 0] - logs[:, 1])), np.array([step[2] for step in tail])


def weighted_per_decision_is(episodes, target, behavior, gamma):
    v = defaultdict(float)
    for state, tails in first_visit_tails(episodes).items():
        top, bottom = np.zeros((2, max(len(tail) for tail in tails)))
        for tail in tails:
            w, r = arrays(tail, target, behavior)
            top[: len(w)] += w * r
            bottom[: len(w)] += w
            bottom[len(w) :] += w[-1]
        used = np.flatnonzero(bottom)
        v[state] = np.sum(gamma**used * top[used] / bottom[used])
    return v


def flat_sums(tail, target, behavior, gamma):
    w, r = arrays(tail, target, behavior)
    shares = -np.diff(gamma ** np.arange(len(w)), append=0)
    return np.array([shares @ (w * r.cumsum()), shares @ w])


def discounting_aware_is(episodes, target, behavior, gamma):
    v = defaultdict(float)
    for state, tails in first_visit_tails(episodes).items():
        for n, tail in enumerate(tails, 1):
            v[state] += (flat_sums(tail, target, behavior, gamma)[0] - v[state]) / n
    return v


def weighted_discounting_aware_is(episodes, target, behavior, gamma):
    v = {}
    for state, tails in first_visit_tails(episodes).items():
        top, bottom = np.sum([flat_sums(tail, target, behavior, gamma) for tail in tails], axis=0)
        if bottom:
            v[state] = top / bottom
    return v


def doubly_robust(episodes, target, behavior, gamma, model):
    def one(tail):
        w, r = arrays(tail, target, behavior)
        q_hat = np.array([model[s][a] for s, a, _ in tail])
        v_hat = np.array([means[s] for s, _, _ in tail])
        before = np.concatenate([[1.0], w[:-1]])
        return gamma ** np.arange(len(w)) @ (w * (r - q_hat) + before * v_hat)

    means = {s: np.dot(target[s], model[s]) for s in model}
    return {s: np.mean(list(map(one, tails))) for s, tails in first_visit_tails(episodes).items()}


def error_split(estimates, truth):
    errors = np.asarray(estimates) - truth
    return np.array([errors.mean(), errors.var(), np.mean(errors**2)])


def lower_bound(samples, cap, delta):
    y = np.clip(samples, 0, cap)
    log = np.log(2) - np.log(delta)
    return y.mean() - y.std(ddof=1) * np.sqrt(2 * log / y.size) - 7 / 3 * cap * log / (y.size - 1)


def value_bound(episodes, target, behavior, gamma, floor, cap, delta):
    pairs = [arrays(episode, target, behavior) for episode in episodes]
    x = [w[-1] * (gamma ** np.arange(len(r)) @ r - floor) for w, r in pairs]
    return lower_bound(x, cap, delta) + floor


def safe_improvement(episodes, candidates, behavior, gamma, floor, cap, delta, baseline):
    delta /= len(candidates)
    bounds = [value_bound(episodes, pi, behavior, gamma, floor, cap, delta) for pi in candidates]
    return None if np.max(bounds) <= baseline else np.argmax(bounds)


def mc_decaying_epsilon(env, epsilons, gamma, rng):
    n = env.action_space.n
    q, sums, counts = (defaultdict(lambda: np.zeros(n)) for _ in range(3))
    while epsilons:
        epsilon = epsilons.pop(0)
        state, _ = env.reset()
        pairs, rewards = [], []
        while True:
            best = q[state] == q[state].max()
            action = rng.choice(n, p=epsilon / n + (1 - epsilon) * best / best.sum())
            pairs.append((state, action))
            state, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            if terminated or truncated:
                break
        for s, a in set(pairs):
            later = rewards[pairs.index((s, a)) :]
            sums[s][a] += sum(gamma**k * reward for k, reward in enumerate(later))
            counts[s][a] += 1
            q[s][a] = sums[s][a] / counts[s][a]
    return q


def move_car(track, car, acceleration):
    speeds = np.clip(np.add(car[2:], acceleration), 0, 4)
    speeds[0] += not speeds.any()
    place = np.array(car[:2])
    for k in range(1, speeds.max() + 1):
        place = car[:2] + np.floor(k * speeds / speeds.max() + 0.5).astype(int) * (-1, 1)
        inside = 0 <= place[0] < len(track) and 0 <= place[1] < len(track[0])
        mark = track[place[0]][place[1]] if inside else "#"
        if mark not in ".S":
            return {"F": "finish", "#": "crash"}[mark]
    return np.concatenate([place, speeds])


def control_round(episodes, behavior, gamma, q, c):
    for table in (q, c):
        for state in table:
            table[state] = np.array(table[state], dtype=float)
    for episode in episodes:
        g = log_weight = 0.0
        while episode:
            s, a, r = episode.pop()
            g, w = gamma * g + r, np.exp(log_weight)
            q[s][a] = (c[s][a] * q[s][a] + w * g) / (c[s][a] + w)
            c[s][a] += w
            if not np.isclose(q[s][a], q[s].max()):
                break
            log_weight -= np.log(behavior[s][a])
    return [q, c]
