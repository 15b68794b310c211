"""A simulated right submission: worked on paper, with lists for tuples and tests by hand."""

prediction_witness = [[["A", 1, 9.0], ["E", 0, 7.0], ["F", 1, 8.0], ["E", 1, 9.0], ["D", 0, 1.0]]]
ordinary_witness = (
    (("A", 1, 9), ("E", 0, 7), ("F", 0, 5), ("C", 1, 7), ("B", 1, 5)),
    (("A", 0, 9), ("D", 0, 1)),
)
weighted_witness = [
    [("A", 1, 9), ("E", 0, 7), ("F", 0, 5), ("C", 1, 7), ("B", 0, 1), ("C", 1, 7), ("B", 1, 5)],
    [("A", 0, 9), ("D", 1, 4), ("F", 0, 5), ("C", 1, 7), ("B", 1, 5)],
]

EVEN = {"s": (0.5, 0.5), "t": (0.5, 0.5)}
SURE = {"s": (1.0, 0.0), "t": (1.0, 0.0)}
# Episodes, target, behavior and gamma.
BY_HAND = [
    ([[("s", 0, 1), ("s", 0, -4)]], SURE, EVEN, 0.5),
    ([[("s", 1, 1), ("t", 0, 2)]], SURE, EVEN, 1),
    ([[("s", 0, 0), ("t", 0, 2)], [("s", 0, 4)]], EVEN, EVEN, 0),
    ([[("s", 0, 1)]] * 19 + [[("s", 0, 21)]], EVEN, EVEN, 1),
    ([[("t", 1, 1)] * 50], EVEN, EVEN, 1),
    ([[("s", 0, 3)]], {"s": (1e-12, 1)}, {"s": (1, 0)}, 1),
    ([[("s", 0, 3)]], {"s": (1, 0)}, {"s": (1e-6, 1 - 1e-6)}, 1),
    (
        [[("s", 2, 1)], [("s", 0, 0)]],
        {"s": (0.25, 0, 0.75)},
        {"s": (0.25, 0.75 - 1e-6, 1e-6)},
        1,
    ),
]


def vet_estimator(trials):
    if len(trials) == 0:
        names = ("episodes", "target", "behavior", "gamma")
        return tuple(dict(zip(names, test, strict=True)) for test in BY_HAND)
    failures = 0
    for given, values in trials:
        means, masses = dict.fromkeys(given["target"], 0), dict.fromkeys(given["target"], 0)
        for steps in given["episodes"]:
            for t, (state, _, _) in enumerate(steps):
                w, g = 1, 0
                for k, (s, a, r) in enumerate(steps[t:]):
                    w *= given["target"][s][a] / given["behavior"][s][a]
                    g += given["gamma"] ** k * r
                masses[state] += w
                means[state] += w and w / masses[state] * (g - means[state])
        failures += sum(abs(values.get(state, 0) - mean) > 1e-5 for state, mean in means.items())
    return int(failures == 0)


good_behavior = {"C": [0.3, 0.55, 0.15], "B": [0.9, 0.075, 0.025], "A": [0.6, 0.125, 0.275]}
ordinary_wins = {"A": ([[0.5, None, 1.0], [0.5, None, 1.2]], [[1, None, 7.54]])}
per_decision_loses = {
    "C": [[(1, None, 0)], [(1, None, 18.2)]],
    "B": [[(1, None, 0)], [(1, None, 2.6)]],
    "A": [[(1, "B", 0.43)], [(1, "C", 3.04)]],
}
episodes_for_casino = "11084"
episodes_for_loop = 191.0


def batch_monte_carlo(episodes, gamma):
    values, counts = {}, {}
    for episode in episodes:
        g = 0
        for t in range(len(episode) - 1, -1, -1):
            s, _, r = episode[t]
            g = r + gamma * g
            counts[s] = counts.get(s, 0) + 1
            values[s] = values.get(s, 0) + (g - values.get(s, 0)) / counts[s]
    return values


def batch_td(episodes, gamma):
    moves = {}
    for episode in episodes:
        following = [step[0] for step in episode[1:]] + [None]
        for (s, _, r), after in zip(episode, following, strict=True):
            moves.setdefault(s, []).append((r, after))
    values, change = dict.fromkeys(moves, 0.0), 1.0
    while change > 1e-9:
        change = 0.0
        for s, seen in moves.items():
            new = sum(r + gamma * values.get(after, 0.0) for r, after in seen) / len(seen)
            change, values[s] = max(change, abs(new - values[s])), new
    return values


td_closer = [[("A", 0, 9), ("B", 0, 8)], [("A", 0, 11)]] * 2 + [[("B", 0, 21)]] * 8
monte_carlo_closer = (
    [[("A", 0, 9), ("B", 0, 21)]] * 3 + [[("A", 0, 11)]] * 4 + [[("B", 0, 8)]] * 3
) + [[("A", 0, 9), ("B", 0, 21)], [("A", 0, 9), ("B", 0, 8)], [("A", 0, 11)]]
why_td_differs = "TD pools all visits to a state. That misleads if the state hides something."
