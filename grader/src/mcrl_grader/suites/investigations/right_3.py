"""A simulated right submission: single precision, six places, and tests that are partly random."""

from fractions import Fraction

import numpy as np

f32 = np.float32


def steps(text):
    return [(s, np.int64(a), f32(r)) for s, a, r in text.split()]


prediction_witness = [steps("A09 D14 F05 C01 D01")]
ordinary_witness = [steps("A09 D01"), steps("A19 E07 F05 C17 B15")]
weighted_witness = [steps("A09 D14 F05 C17 B01 C17 B15"), steps("A19 E07 F05 C17 B15")]


def oracle(given):
    states = list(given["target"])
    top, bottom = np.zeros((2, len(states)))
    for episode in given["episodes"]:
        w, g = 1.0, 0.0
        for s, a, r in episode[::-1]:
            w *= given["target"][s][a] / given["behavior"][s][a]
            g = r + given["gamma"] * g
            top[states.index(s)] += w * g
            bottom[states.index(s)] += w
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def vet_estimator(trials):
    cells = [(0, 0), (1, 0), (2, 0)]
    if trials:
        got = [values.get(state, 0.0) for given, values in trials for state in given["target"]]
        return np.abs(got - np.concatenate([oracle(given) for given, _ in trials])).max() < 1e-6
    rng = np.random.default_rng()
    target = dict(zip(cells, f32([[0.01, 0.99, 0], [0.3, 0.3, 0.4], [0.6, 0.3, 0.1]]), strict=True))
    behavior = dict(zip(cells, f32([[0.9, 0.01, 0.09], *[[1 / 3] * 3] * 2]), strict=True))
    a, b, c = cells

    def noise(length):
        return [(b, rng.integers(3), rng.normal()) for _ in range(length)]

    batches = {
        0.9: [[(a, 0, 2.0)] * 6 + noise(1), [(c, 0, 0.0)], [(c, 2, -3.0)], [(c, 0, 0.0)]],
        0.0: [[(a, 1, 5.0), (a, 1, 1.0), (a, 1, -7.0)]],
        0.7: [[(a, 2, 5.0), (c, 0, 1.0)], *(noise(1) for _ in range(18)), [(b, 1, 50.0)]],
        1.0: [[(c, 1, 1.0)] * 45, [(a, 0, 9.0)] + [(a, 0, 0.0)] * 5],
        0.5: [[(c, 0, 9.0)] + [(a, 0, 0.0)] * 6],
    }
    return [
        {"gamma": gamma, "episodes": episodes, "behavior": behavior, "target": target}
        for gamma, episodes in batches.items()
    ]


good_behavior = {
    "A": f32([0.621631, 0.115501, 0.262868]),
    "B": f32([0.907738, 0.069196, 0.023065]),
    "C": f32([0.310348, 0.555168, 0.134484]),
}
ordinary_wins = {
    "A": [[(f32(1), "B", 0)], [(f32(1), "C", 0)]],
    "B": [[(f32(1), None, f32(0.4336))], [(f32(1), None, f32(3.0352))]],
    "C": [[(0.333333, None, 3.0352), (0.666666, None, 3.0352)], [(1, None, f32(21.2464))]],
}
per_decision_loses = {
    "A": [[(1, "B", f32(0.4336))], [(1, "C", f32(3.0352))]],
    "B": [[(1, None, f32(0.4336) - 0.4336001)], [(1, None, f32(2.6016))]],
    "C": [[(Fraction(1, 3), None, 0), (Fraction(2, 3), None, 0)], [(1, None, f32(18.2112))]],
}
episodes_for_casino = np.int64(11084)
episodes_for_loop = f32(191)


def batch_monte_carlo(episodes, gamma):
    pairs = []
    for episode in episodes:
        g = f32(0)
        for s, _, r in episode[::-1]:
            g = f32(r) + f32(gamma) * g
            pairs.append((s, g))
    return {
        s: sum(g for t, g in pairs if t == s) / sum(t == s for t, _ in pairs) for s in dict(pairs)
    }


def batch_td(episodes, gamma):
    states = list({s for episode in episodes for s, _, _ in episode})
    here = np.array([[s == t for t in states] for e in episodes for s, _, _ in e], dtype=float)
    is_last = np.array([t == len(e) - 1 for e in episodes for t in range(len(e))])
    after = np.roll(here, -1, axis=0) * ~is_last[:, None]
    rewards = [r for e in episodes for _, _, r in e]
    values = np.linalg.solve(here.T @ (here - gamma * after), here.T @ rewards)
    return {s: round(v, 6) for s, v in zip(states, values, strict=True)}


def chain(*rewards):
    return [(s, 0, f32(r)) for s, r in zip("AB" if rewards[0] in (9, 11) else "B", rewards)]  # noqa: B905


td_closer = [chain(11), chain(9, 21), chain(8), chain(21), chain(21), chain(21)]
monte_carlo_closer = [chain(9, 8), *[chain(9, 21), chain(11)] * 4, chain(11), chain(8), chain(8)]
why_td_differs = "It assumes Markov states. With aliased states it converges to the wrong value."
