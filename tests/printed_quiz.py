"""Reading a printed quiz as a student does, and working each question by its definition.

Nothing here uses the grader, the reference or the solutions.
"""

import re
from dataclasses import dataclass
from fractions import Fraction
from html import unescape
from itertools import product
from math import exp, log, prod
from random import Random

NUMBER = r"−?\d+(?:\.\d+)?(?:/\d+)?"


def value(text):
    """A printed number, or else the text."""
    return Fraction(text.replace("−", "-")) if re.fullmatch(NUMBER, text) else text


def plain(html):
    return unescape(re.sub(r"<[^>]+>", "", html)).replace("\N{NO-BREAK SPACE}", " ")


def cells(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html)
    return [[plain(cell) for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", r)] for r in rows]


@dataclass
class Printed:
    html: str
    choices: list

    @property
    def words(self):
        return plain(re.sub("</p>|</table>", "\n", self.html))

    def find(self, pattern):
        [found] = re.findall(pattern.replace("#", f"({NUMBER})"), self.words)
        return tuple(map(value, found)) if isinstance(found, tuple) else value(found)

    def row(self, name):
        [found] = [rest for first, *rest in cells(self.html) if first == name]
        return [value(cell) for cell in found]

    def policy(self, name):
        headings, *rows = cells(self.html)
        return {
            (row[0], heading[2:-1]): value(cell)
            for row in rows
            for heading, cell in zip(headings, row, strict=True)
            if heading.startswith(f"{name}(")
        }

    @property
    def episodes(self):
        lines = re.findall(r"^Episode(?: \d)?: (.*)", self.words, re.MULTILINE)
        return [
            [tuple(map(value, step.split(", "))) for step in re.findall(r"\((.*?)\)", line)]
            for line in lines
        ]

    def gain(self, steps):
        gamma = self.find("γ = #")
        return sum(gamma**k * step[-1] for k, step in enumerate(steps))

    def ratio(self, steps):
        pi, b = self.policy("π"), self.policy("b")
        return prod(pi[step[:2]] / b[step[:2]] for step in steps)

    def tails(self):
        """From the visits to the state asked about that count."""
        state = self.find(r"V\((\w)\)")
        most = None if "every-visit" in self.words else 1
        return [
            tail
            for steps in self.episodes
            for tail in [steps[t:] for t in range(len(steps)) if steps[t][0] == state][:most]
        ]


def read_papers(html):
    """For each version, its questions."""
    return [
        [
            Printed(
                text, [value(plain(each)) for each in re.findall("<span>(.*?)</span>", choices)]
            )
            for text, choices in re.findall(
                r'<div class="text">(.*?)</div>\n<ol(.*?)</ol>', paper, re.DOTALL
            )
        ]
        for paper in html.split('<section class="paper">')[1:]
    ]


def read_key(html):
    """For each version, its letters."""
    return [letters for _, _, *letters in cells(html)[1:]]


def mean(values, weights=None):
    weights = weights or [1] * len(values)
    return sum(w * v for w, v in zip(weights, values, strict=True)) / Fraction(sum(weights))


def greedy_row(q, epsilon):
    assert q.count(max(q)) == 1
    return [epsilon / len(q) + (1 - epsilon) * (each == max(q)) for each in q]


def discounted_return(p):
    return p.gain([(reward,) for reward in p.row("Rt+1")[int(p.find("return G#")) :]])


def first_visit_value(p):
    return mean([p.gain(tail) for tail in p.tails()])


every_visit_value = first_visit_value


def constant_alpha_value(p):
    alpha = p.find("α = #")
    return sum(alpha * (1 - alpha) ** age * p.gain(t) for age, t in enumerate(p.tails()[::-1]))


def sticking_value(p):
    total, chances = p.find("sticking on #"), p.row("probability")
    assert sum(chances) == 1
    pay = [1 if end == "bust" else (total > end) - (total < end) for end in p.row("dealer")]
    return mean(pay, chances)


def every_visit_mean(p):
    stay, loop = p.find("probability # and reward #")
    end = p.find("episode with reward #")
    expected = total = 0
    for k in range(300):
        total += end + k * float(loop)  # the returns of all k + 1 visits
        expected += float(stay) ** k * float(1 - stay) * total / (k + 1)
    nearest = Fraction(expected).limit_denominator(1000)
    assert abs(nearest - expected) < 1e-9
    return nearest


def epsilon_greedy_row(p):
    row = greedy_row(p.row("Q"), p.find("ε = #"))
    [choice] = [each for each in p.choices if list(map(value, each.split(", "))) == row]
    return choice


def action_value_update(p):
    state, action, old, count = p.find(r"Q\((\w), (\w+)\) = # is the mean of #")
    [steps] = p.episodes
    first = [step[:2] for step in steps].index((state, action))
    return mean([old] * int(count) + [p.gain(steps[first:])])


def improvement_gain(p):
    q, old, epsilon = p.row("Q"), p.row("π"), p.find("ε = #")
    assert sum(old) == 1 and min(old) >= epsilon / len(q)
    return mean(q, greedy_row(q, epsilon)) - mean(q, old)


def coverage(p):
    pi, b = p.policy("π"), p.policy("b")
    [state] = {state for state, action in pi if pi[state, action] and not b[state, action]}
    return f"State {state}"


def importance_ratio(p):
    first, last = p.find("ρ#:#")
    return p.ratio(p.episodes[0][int(first) : int(last) + 1])


def ordinary_estimate(p):
    return mean([p.ratio(tail) * p.gain(tail) for tail in p.tails()])


def weighted_estimate(p):
    return mean([p.gain(tail) for tail in p.tails()], [p.ratio(tail) for tail in p.tails()])


def incremental_action_value(p):
    pair = p.find(r"Q\((\w), (\w+)\)")
    tails = [e[t:] for e in p.episodes for t in range(len(e)) if e[t][:2] == pair]
    return mean([p.gain(tail) for tail in tails], [p.ratio(tail[1:]) for tail in tails])


def _one_step_episodes(p):
    """The chance under b, the ratio and the reward of each episode that can happen."""
    assert sum(p.row("π")) == sum(p.row("b")) == 1
    columns = zip(p.row("π"), p.row("b"), p.row("reward"), strict=True)
    return [(b, pi / b, reward) for pi, b, reward in columns if b]


def uncovered_estimate(p):
    return sum(chance * ratio * reward for chance, ratio, reward in _one_step_episodes(p))


def one_episode_mean(p):
    return sum(chance * (w * r / w if w else 0) for chance, w, r in _one_step_episodes(p))


def effective_sample_size(p):
    weights = [Fraction(each) for each in p.find(r"weights (.*?)\.").split(", ")]
    return 1 / sum((weight / sum(weights)) ** 2 for weight in weights)


def step_second_moment(p):
    return sum(b * (pi / b) ** 2 for pi, b in zip(p.row("π"), p.row("b"), strict=True))


def horizon_second_moment(p):
    b, states = p.policy("b"), p.find(r"in (\w) and then in (\w)")
    episodes = product(*([pair for pair in b if pair[0] == state] for state in states))
    gain = p.find("return is G = #")
    return sum(prod(b[pair] for pair in e) * (p.ratio(e) * gain) ** 2 for e in episodes)


def loop_term(p):
    stay, reward = p.find("X with probability #"), p.find("episode with reward #")
    left, loops = p.find("left with probability #"), int(p.find("exactly #"))
    chances = [left * stay] * loops + [left * (1 - stay)]
    return prod(chances) * (prod(1 / left for _ in chances) * reward) ** 2


def per_decision_estimate(p):
    def corrected(tail):
        return p.gain([(p.ratio(tail[: k + 1]) * step[-1],) for k, step in enumerate(tail)])

    return mean([corrected(tail) for tail in p.tails()])


def update_stop(p):
    rewards = p.row("reward that follows")
    for t in reversed(range(len(rewards))):
        new = p.gain([(reward,) for reward in rewards[t:]])  # the step size W/C is 1
        other = p.row("Q of the other action")[t]
        assert new != other
        if new < other:
            break
    return p.row("step")[t]


def control_action_value(p):
    b = p.policy("b")
    q, c = dict.fromkeys(b, p.find("every Q at #")), dict.fromkeys(b, 0)
    for steps in p.episodes:
        w = Fraction(1)
        for t in reversed(range(len(steps))):
            pair = steps[t][:2]
            c[pair] += w
            q[pair] += w / c[pair] * (p.gain(steps[t:]) - q[pair])
            [other] = [q[each] for each in q if each[0] == pair[0] and each != pair]
            assert q[pair] != other or t == 0
            if q[pair] < other:
                break
            w /= b[pair]
    return q[p.find(r"Q\((\w), (\w+)\)")]


def _listing_case():
    rng, pairs = Random(0), list(product("XY", range(2)))
    pi, b = ({pair: rng.uniform(0.1, 0.9) for pair in pairs} for _ in range(2))
    rewards = [(-1, 1, 1), (1, 1, -1), (1, -1, -1, 1), (1, 1), (1, 1, 1)]
    episodes = [[(*rng.choice(pairs), reward) for reward in each] for each in rewards]
    weights = [prod(pi[step[:2]] / b[step[:2]] for step in steps) for steps in episodes]
    right = mean([int(min(each) < 0) for each in rewards], weights)
    return {"pi": pi, "b": b, "episodes": episodes, "log": log, "exp": exp}, right


def wrong_line(p):
    """Runs the listing as it stands, and with each replacement."""
    lines = [line[4:] for line in plain(re.search("(?s)<pre>.*</pre>", p.html)[0]).split("\n")]
    given, right = _listing_case()

    def works(listing):
        names = given | {"found": 0, "total": 0}
        exec("\n".join(listing), names)
        return abs(names["found"] / names["total"] - right) < 1e-9

    def replaced(choice):
        place, code = re.fullmatch(r"Line (\d): (.*)", choice).groups()
        return [
            re.match(" *", line)[0] + code if number == int(place) else line
            for number, line in enumerate(lines, 1)
        ]

    assert not works(lines)
    [choice] = [each for each in p.choices if works(replaced(each))]
    return choice
