"""Public checks and hints for the `advanced` assignment."""

from typing import Any

from mcrl.public import Call, Exercise, Probe, learners
from mcrl.public.deferred import exact

TARGET = {"A": (0.75, 0.25), "B": (1.0, 0.0)}
BEHAVIOR = {"A": (0.5, 0.5), "B": (0.5, 0.5)}
UNEVEN = {"A": (0.25, 0.75), "B": (0.8, 0.2)}
RARE = {"A": (1e-15, 1 - 1e-15), "B": (1.0, 0.0)}
SHY = {"A": (1e-5, 1 - 1e-5), "B": (0.5, 0.5)}
MODEL = {"A": (4.0, 8.0), "B": (6.0, 1.0)}
LONG = [("A", 0, 2.0), ("B", 0, 7.0)]
SHORT = [("A", 1, 6.0)]
OTHER = [("A", 1, -4.0), ("B", 0, 1.0)]
LOOP = [("A", 0, 1.0), ("B", 0, 2.0), ("A", 1, 8.0)]
CUT = [("A", 0, 3.0), ("B", 1, 5.0)]
TRACK = ["....F", "....F", "..#.#", ".....", "SS..."]
EXTREMES = "hundreds of steps, every γ from 0 to 1, and weights from 1e-30 to 1e6"


def estimate(claim: str, *episodes: object, **changes: object) -> Call:
    setting = {"target": TARGET, "behavior": BEHAVIOR, "gamma": 0.5} | changes
    return Call(claim, blank=None, episodes=list(episodes), **setting)


def estimates(**more: object) -> list[Call]:
    return [
        estimate("One episode gives each of its states a value", LONG, **more),
        estimate("Tails of equal length are combined", LONG, OTHER, **more),
        estimate("Tails of different lengths are combined", LONG, SHORT, **more),
        estimate("A repeated state counts from its first visit", LOOP, LONG, **more),
        estimate("A zero ratio is handled as the task says", CUT, LONG, **more),
        estimate("A state may have no weight at all", CUT, **more),
        estimate("The behavior need not be uniform", LONG, OTHER, behavior=UNEVEN, **more),
        estimate("A tiny weight is not 0", LONG, target=RARE, **more),
        estimate("A huge weight counts in full", LONG, OTHER, behavior=SHY, **more),
    ]


def bound(claim: str, *episodes: object, floor: float = -1.0, cap: float = 32.0) -> Call:
    return estimate(claim, *episodes, floor=floor, cap=cap, delta=0.1)


def choice(claim: str, *shares: float, baseline: float) -> Probe:
    def decide(safe_improvement: Any) -> object:
        episodes = [[("A", action, 4.0 - 4 * action)] for action in (0, 1) * 50]
        candidates = [{"A": (share, 1 - share)} for share in shares]
        result = safe_improvement(
            episodes, candidates, {"A": (0.5, 0.5)}, 1.0, 0.0, 8.0, 0.1, baseline
        )
        return "a policy, not its index" if isinstance(result, dict) else result

    shows = (
        "100 one-step episodes under a uniform behavior, half with action 0 and reward 4, half "
        f"with action 1 and reward 0; candidates that take action 0 with {list(shares)}; "
        f"floor = 0, cap = 8, delta = 0.1, baseline = {baseline}"
    )
    return Probe(claim, decide, shows)


def following(learn: Any, *pattern: float) -> Any:
    """`learn` as a function of the number of episodes, over which the ε of `pattern` repeat."""
    return lambda env, n, gamma, rng: learn(env, [*pattern * n][:n], gamma, rng)


def worse_action(learn: Any, *pattern: float) -> list[str]:
    """How often the worse action is taken at each place in `pattern`, once both are known."""
    period = len(pattern)
    _, episodes = learners.play(following(learn, *pattern), learners.TWO_DOORS, 700 * period, 1.0)
    worse = [moves[0][0] == 0 for _, moves in episodes[100 * period :]]
    return [learners.share(worse[i::period], eps / 2, 0.125) for i, eps in enumerate(pattern)]


def unlucky_runs(learn: Any) -> str:
    """A right learner keeps to one action for a whole episode with a chance below 1e-12."""
    _, episodes = learners.play(following(learn, 0.5), learners.TREADMILL, 12, 1.0, max_steps=100)
    return "some" if any(len(set(moves)) == 1 for _, moves in episodes) else "none"


def move(claim: str, car: tuple[int, ...], acceleration: tuple[int, int] = (0, 0)) -> Call:
    return Call(claim, track=TRACK, car=car, acceleration=acceleration)


def learning(claim: str, *episodes: object, c: object = None) -> Call:
    return Call(
        claim,
        episodes=list(episodes),
        behavior=UNEVEN,
        gamma=0.5,
        q={"A": [1.0, 5.0], "B": [3.0, 0.0]},
        c=c or {"A": [0.0, 0.0], "B": [0.0, 0.0]},
    )


EXERCISES = [
    Exercise(
        "first_visit_tails",
        hints=(
            "Go forwards through an episode, and remember which states it has shown you.",
            "`episode[t:]` is the tail from step t. Empty your set of seen states for each new "
            "episode, or a state only ever gets one tail.",
        ),
        hidden="more episodes, and other kinds of state",
        probes=[
            Call("A tail begins with the visit itself", episodes=[LONG]),
            Call("A repeated state has one tail in an episode", episodes=[LOOP]),
            Call("Each episode gives a tail of its own", episodes=[LONG, SHORT]),
            Call("Equal tails are all kept", episodes=[SHORT, SHORT]),
        ],
    ),
    Exercise(
        "weighted_per_decision_is",
        hints=(
            "Put the time step in the outer loop, and keep one running weight for each tail.",
            "Put the time step in the outer loop, up to the longest tail, and keep one running "
            "weight for each tail. An ended tail's weight just stops changing.",
        ),
        hidden=EXTREMES,
        probes=estimates(),
    ),
    Exercise(
        "flat_sums",
        hints=(
            "Go forwards with a running product of ratios and a running sum of rewards.",
            "One forward pass is enough, with a running weight and a running sum of rewards. As a "
            "check, D is 1 when the two policies are the same.",
        ),
        hidden=EXTREMES,
        probes=[
            Call(claim, tail=tail, target=TARGET, behavior=behavior, gamma=gamma)
            for claim, tail, behavior, gamma in (
                ("One step has the whole share", SHORT, BEHAVIOR, 0.5),
                ("Each flat sum has its own weight", LONG, BEHAVIOR, 0.5),
                ("The shares shrink by γ", LOOP, UNEVEN, 0.75),
                ("A zero ratio spares the shorter sums", CUT, BEHAVIOR, 0.5),
                ("The last step may look like an earlier one", SHORT * 2, BEHAVIOR, 0.5),
                ("A huge weight counts in full", LONG, SHY, 0.5),
            )
        ],
    ),
    Exercise(
        "discounting_aware_is",
        hints=(
            "Two earlier functions do nearly all of this.",
            "`first_visit_tails` and `flat_sums` do nearly all the work. A tail whose N is 0 "
            "still counts in n.",
        ),
        hidden=f"exact unbiasedness, {EXTREMES}",
        probes=estimates(),
    ),
    Exercise(
        "weighted_discounting_aware_is",
        hints=(
            "Add first, and divide once.",
            "Add up over the tails first and divide once: a mean of each tail's N/D is another "
            "number. Test the total against exactly 0.",
        ),
        hidden=EXTREMES,
        probes=estimates(),
    ),
    Exercise(
        "doubly_robust",
        hints=(
            "Work out V̂ for each state first. Then go backwards with a single running number.",
            "Work out V̂ once for each state, with the target's probabilities. A ratio of 0 "
            "leaves X = V̂(S), so do not stop the backward pass there.",
        ),
        hidden=f"a model of zeros, exact unbiasedness, {EXTREMES}",
        probes=estimates(model=MODEL),
    ),
    Exercise(
        "error_split",
        hints=(
            "The variance is measured from the estimates' mean, and the MSE from the truth.",
            "Only the variance is measured about the estimates' own mean. `np.var` divides by m, "
            "as is wanted here, and the bias keeps its sign.",
        ),
        hidden="more estimates",
        probes=[
            Call(
                "Estimates that are too low have a negative bias", estimates=[1.0, 3.0], truth=5.0
            ),
            Call("The variance is a mean of squares", estimates=[2.0, 2.0, 8.0], truth=1.0),
            Call("One estimate has no variance", estimates=[4.0], truth=1.0),
        ],
    ),
    Exercise(
        "lower_bound",
        hints=(
            "Cap the samples first, and never look at the originals again.",
            "Cap first, and take both the mean and the variance from the capped list. `math.log` "
            "is ln, and `np.var` needs `ddof=1` here.",
        ),
        hidden="larger samples, and the bound's exact coverage and tightness",
        probes=[
            Call(claim, samples=samples, cap=4.0, delta=0.1)
            for claim, samples in (
                ("Equal samples leave only the last term", [2.0, 2.0, 2.0]),
                ("Variance lowers the bound", [0.0, 1.0, 3.5]),
                ("A large sample counts as the cap", [0.0, 2.0, 10.0]),
            )
        ],
    ),
    Exercise(
        "value_bound",
        hints=(
            "Turn each episode into one number, and hand the list to `lower_bound`.",
            "Take the floor off before you multiply by the weight. An episode of weight 0 then "
            "gives the sample 0, which still counts.",
        ),
        hidden=EXTREMES,
        probes=[
            bound("Each episode gives one weighted return", LONG, SHORT, floor=0.0),
            bound("Returns are measured from the floor", LONG, SHORT),
            bound("An episode of weight 0 is a sample", LONG, SHORT, CUT),
            bound("The cap applies to the samples", LONG, SHORT, cap=4.0),
            bound("A weight may be above the cap", LONG, SHORT, floor=5.0, cap=2.0),
        ],
    ),
    Exercise(
        "safe_improvement",
        hints=(
            "Make a list of all the bounds before you decide anything.",
            "Work out all m bounds before you choose, since the first to beat the baseline may "
            "not be the highest. Index 0 is an answer, unlike None.",
        ),
        hidden="generated logs, with the baseline just above and just below the best bound",
        probes=[
            choice("A clearly better policy is chosen", 0.9, baseline=1.0),
            choice("A good estimate is not enough", 0.9, baseline=3.0),
            choice("The highest bound wins", 0.7, 0.9, 0.8, baseline=1.0),
            choice("The candidates share δ", 0.7, 0.9, 0.8, baseline=2.0),
        ],
    ),
    Exercise(
        "mc_decaying_epsilon",
        hints=(
            "Loop over the schedule itself. Choose each action from Q and ε as they are now.",
            "This is `mc_epsilon_soft` from `control`, with its outer loop running over "
            "`epsilons`. Q and the counts carry on from one ε to the next.",
        ),
        hidden="generated environments, in which your Q and every action are held against the "
        "episodes that you played",
        probes=[
            Probe(
                "One episode is played for each ε",
                lambda f: len(learners.play(following(f, 1.0), learners.CORRIDOR, 3, 1.0)[1]),
                shows="the number of episodes played with epsilons = [1.0, 1.0, 1.0]",
            ),
            Probe(
                "Q holds discounted returns",
                lambda f: learners.play(following(f, 1.0), learners.CORRIDOR, 100, 0.5)[0],
                shows="Q when both actions pay 1 in A and lead to B, where both pay 4 and end; "
                "100 episodes at ε = 1, gamma = 0.5",
            ),
            Probe(
                "Q is a sample mean, in a second call too",
                lambda f: [learners.averaging(following(f, 1.0)) for _ in range(2)],
                shows="what each action's value is after 30 one-step episodes with random rewards",
            ),
            Probe(
                "Each pair learns from its first visit, in a truncated episode too",
                lambda f: learners.visits(following(f, 1.0)),
                shows="the visits that explain Q after one episode that stays in A, pays 1 a step "
                "and is truncated after 8 steps",
            ),
            Probe(
                "Every step decides afresh whether to explore",
                unlucky_runs,
                shows="how many episodes of 100 steps at ε = 0.5 take just one of two actions",
            ),
            Probe(
                "Each episode has its own ε",
                lambda f: worse_action(f, 0.8, 0.0, 0.0),
                shows="how often the worse of two actions is taken in the first, second and third "
                "of every three episodes, when epsilons repeats 0.8, 0, 0",
            ),
            Probe(
                "Each action has exactly its ε-greedy probability",
                lambda f: exact("exploring")(
                    lambda env, _, gamma, epsilon, rng: f(env, [0.9, epsilon], gamma, rng), 1 / 3
                ),
                shows="every way that your draws can fall, with epsilons = [0.9, 1/3]",
            ),
        ],
    ),
    Exercise(
        "move_car",
        hints=(
            "Settle the new speeds first. Then walk along the path, and check that a cell is on "
            "the track before you look at it.",
            "Test the bounds before you index: `track[-1]` raises nothing in Python, and reads "
            "the bottom row. `math.floor(x + 0.5)` rounds halves up.",
        ),
        hidden="every speed, on tracks built around the car's path",
        probes=[
            move("The car moves by its new speeds", (4, 0, 1, 0), (1, 1)),
            move("A speed does not go below 0", (4, 1, 1, 0), (0, -1)),
            move("A speed does not go above 4", (4, 0, 4, 0), (1, 0)),
            move("A car may not stand still", (3, 0, 0, 1), (0, -1)),
            move("Grass on the way is a crash", (3, 2, 2, 0)),
            move("Halves round up", (3, 1, 2, 1)),
            move("Leaving at the top is a crash", (0, 0, 1, 0)),
            move("A fast car finishes as it crosses the line", (0, 2, 0, 3)),
            move("Grass before the line is still a crash", (3, 4, 2, 0)),
            move("S is road", (4, 0, 0, 1)),
        ],
    ),
    Exercise(
        "control_round",
        hints=(
            "Copy both tables into lists. G and W belong to an episode; Q and C carry on.",
            "Turn each row into a list first, since a tuple cannot be updated. Carry on from the "
            "C that you are given, or this round overwrites the earlier ones.",
        ),
        hidden="long greedy tails, repeated pairs, and tables from earlier rounds",
        probes=[
            learning("A greedy last step lets the one before it learn", LONG),
            learning("An action that is not greedy is the last to learn", [LONG[0], ("B", 1, 2.0)]),
            learning("An update can make its action greedy", CUT),
            learning("Each episode has its own weights", LONG, [("A", 0, 9.0)]),
            learning("Earlier rounds still count", LONG, c={"A": [2.0, 1.0], "B": [1.0, 0.0]}),
        ],
    ),
]
