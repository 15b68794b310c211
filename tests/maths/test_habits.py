"""Maths as students really type it, through both the kit's check and the course's own suites."""

from fractions import Fraction
from functools import cache
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import sympy

from mcrl.maths import read_answer
from mcrl.public import Maths, Witness
from mcrl.values import plain
from mcrl.variants import variant
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import Wrong

p, b, k, T, V, G1, G2, alpha = sympy.symbols("p b k T V G1 G2 alpha")
LOSS = (p * (G1 - V) ** 2 + (1 - p) * (G2 - V) ** 2) / 2
START, RATIO = "(pi1*p1*pi2*p2)/(b1*p1*b2*p2)", "pi1*pi2/(b1*b2)"
STEP = "V + alpha*(p*G1 + (1-p)*G2 - V)"
MEAN = "pi0*x + (1-pi0)*y"
SUM = (
    "x*b0*b1*pi0/b0*pi1/b1 + b0(1-b1)(pi0/b0)((1-pi1)/(1-b1))x"
    " + (1-b0)(1-b1)((1-pi0)/(1-b0))((1-pi1)/(1-b1))y + (1-b0)b1((1-pi0)/(1-b0))(pi1/b1)y"
)
ASSIGNMENTS = ("prediction", "control", "importance_sampling", "off_policy")


@cache
def exercises():
    """Each maths exercise's public check and hidden check, by name."""
    found = {}
    for assignment in ASSIGNMENTS:
        checks = load_suite(Course(), assignment).checks
        for exercise in import_module(f"mcrl.public.{assignment}").EXERCISES:
            if isinstance(exercise, Maths):
                found[exercise.name] = exercise, checks[exercise.name][0].test
    return found


def told_at_home(name, answer):
    """What `mcrl check` objects to, or "" if it passes the answer."""
    seen = exercises()[name][0].probes[0].observe(answer)
    return "" if seen.startswith(("a formula in", "lines of working in")) else seen


def marked(name, answer):
    """The share of the points, and the message."""
    student = SimpleNamespace(value=lambda: plain(answer), variant=variant("", ""))
    try:
        exercises()[name][1](student=student)
    except Wrong as error:
        return error.credit, str(error)
    return 1, ""


RIGHT = {
    "other_action_weight": [
        Fraction(17, 108),
        17 / 108,
        np.float32(17 / 108),
        round(17 / 108, 6),
        sympy.Rational(17, 108),
        "Fraction(17, 108)",
        "\frac{17}{108}",
        r"\\frac{17}{108}",
        "17/108 ≈ 0.157",
        "w = (1/6 − 0.025) ÷ 0.9 = 17/108.",
        "(⅙ - 2.5%) / 90%",
    ],
    "convex_weight": [
        "\frac{p - \varepsilon/n}{1 - \\epsilon}",
        r"\[ w(a) = \dfrac{p - \tfrac{\epsilon}{n}}{1-\epsilon} \]",
        r"$$\boxed{\frac{np - \text{eps}}{n\,(1 - \text{eps})}}$$",
        r"\Big[p - \frac\epsilon n\Big] \big/ \left(1 - \epsilon\right)",
        "(p" + " " * 5000 + "- eps/n) / (1 - eps)  # solved for w",
        "max(0, (p - eps/n)/(1 - eps))",
    ],
    "improvement_gain": [
        "(1-eps)*(max(q1, q2) - (w*q1 + (1-w)*q2))",
        r"(1-\epsilon)(1-w)\lvert q_2 - q_1\rvert",
        r"(1-ε)(1-w)(q_{1} - \min\{q_1, q_2\}) \quad \text{as the first is better}",
    ],
    "one_episode_mean": [
        "bG_1 + (1-b)G_2 = V^b",
        r"V^\pi = b G_1 + (1-b) G_2",
        r"\mathbb{E}_b[\hat{V}] = G₂ + b·(G₁ − G₂)",
    ],
    "loop_term": [
        f"{(1 - 0.9) / 0.5}*{0.9 / 0.5}^k",
        "0.2 \times 1.8^{k}",
        0.2 * 1.8**k,
        "0.2 * 10^(k*log10(1.8))",
        r"0.1\cdot0.9^k\cdot2^{k+1}",
        r"{1 \over 5} 1.8^k (for k >= 0)",
        sympy.Rational(9, 5) ** k / 5,
        f"exp({float(np.log(1.8))}*k)/5",
        r"\frac15 e^{k \ln 1.8}",
    ],
    "largest_weight": [
        "2,565.726409",
        3.7**6,
        "3.7⁶",
        "3.7^6 = 2565.73",
        r"2{,}565.726409",
        "`3.7**6`",
    ],
    "expected_updates": [f"(1 - {1 - 0.1 + 0.1 / 4}**T) / {1 - 0.925}"],
    "loop_growth": [p / b, sympy.Eq(sympy.Symbol("r"), p / b), "ratio: p·b⁻¹"],
    "ratio_working": [
        ["P_pi = pi1*p1*pi2*p2", "P_b = b1*p1*b2*p2", "rho = pi1*pi2/(b1*b2)"],
        [
            r"P_\pi(\tau) = \pi_1 p_1 \pi_2 p_2, P_b(\tau) = b_1 p_1 b_2 p_2",
            "\rho = \frac{P_\\pi(\\tau)}{P_b(\\tau)}",
            f"= {RATIO}",
        ],
        [START, "the moves cancel", "p1/p1 = 1", RATIO],
        [f"1. {START}", f"2. {RATIO}"],
        [f"rho = {START} = {RATIO}"],
        ["rho = top/bottom", "top = pi1 p1 pi2 p2", "bottom = b1 p1 b2 p2", f"rho = {RATIO}"],
        [START, f"{RATIO} (p1 and p2 cancel)", "QED"],
        ["P(tau | pi) = the product of it all", START, RATIO],
        r"""\begin{aligned}
        \rho &= \frac{\pi_1 \cancel{p_1} \pi_2 p_2}{b_1 \cancel{p_1} b_2 p_2} \\
             &= \frac{\pi_1 \pi_2}{b_1 b_2}
        \end{aligned}""",
    ],
    "gradient_step": [
        [r"V - \alpha \frac{d}{dV} \frac{p (G_1 - V)^2 + (1 - p)(G_2 - V)^2}{2}", STEP],
        ["V - \alpha \nabla_V \frac12 \big[p(G_1-V)^2 + (1-p)(G_2-V)^2\big]", f"V ← {STEP}"],
        [f"L(V) = {LOSS}", "dL/dV = -p(G1-V) - (1-p)(G2-V)", "V - alpha*dL/dV", STEP],
        [f"L = {LOSS}", r"V - \alpha \frac{\partial L}{\partial V}", STEP],
        [rf"V - \alpha \partial_V ({LOSS})", "V += alpha*(p*G1 + (1-p)*G2 - V)"],
        [r"\frac{dL}{dV} = V - p G_1 - (1-p)G_2", r"V - \alpha\frac{dL}{dV}", f"{STEP} ∎"],
        ["dL/dV = -p(G1-V) - (1-p)(G2-V)", STEP],
        ["G = p*G1 + (1-p)*G2", "V + alpha*(G - V)"],
        [V - alpha * sympy.Derivative(LOSS, V), V - alpha * LOSS.diff(V)],
    ],
    "cut_short_working": [
        ["pi0*pi1*x + pi0*(1-pi1)*x", "+ (1-pi0)*y", "pi1 + (1 - pi1) = 1", "pi0*x + (1-pi0)*y"],
        [SUM, f"({MEAN})*(pi1 + 1 - pi1)", MEAN],
        ["first = pi0*pi1*x + pi0*(1-pi1)*x = pi0*x", "second = (1-pi0)*y", "first + second"],
        ["step1 = pi0*x + y - pi0*y", f"step2 = {MEAN}"],
    ],
}


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        pytest.param(name, answer, id=f"{name}-{place}")
        for name, answers in RIGHT.items()
        for place, answer in enumerate(answers)
    ],
)
def test_right_work_passes_at_home_and_earns_full_marks(name, answer):
    assert (told_at_home(name, answer), marked(name, answer)) == ("", (1, ""))


@pytest.mark.parametrize(
    ("name", "answer", "told", "credit"),
    [
        ("convex_weight", "(p - e/n)/(1 - e)", "e was taken to mean ε", 1),
        ("step_second_moment", "n - 2(n-1)e + (n-1)e^2", "e was taken to mean ε", 1),
        ("step_second_moment", "n (esp)", "Did you mean 'eps'", 0),
        ("loop_growth", "p : b", "no meaning", 0),
        ("convex_weight", "p/2 (eps n)", "above or below", 0),
        ("horizon_second_moment", "(1 + 3(1-e)^2)^T", "e was read as 2.718", 0),
        ("ratio_working", [START + RATIO], "comma missing", 0),
        ("gradient_step", [f"V - alpha*diff({LOSS}, V)" + STEP], "comma missing", 0),
        ("ratio_working", [START, "pi1*pi2 / b1*b2"], "Line 2 does not equal line 1", 0),
        ("ratio_working", [f"rho = {START}", "rho = pi1/b1", f"rho = {RATIO}"], "Line 2 does", 0),
        ("ratio_working", [START, "p1/p1 = 0", RATIO], "two sides", 0),
        ("ratio_working", [f"a = {RATIO}", "c = pi1*p1"], "still has p1", 0.5),
        ("ratio_working", ["pi1*p1*pi2*p2", "b1*p1*b2*p2", RATIO], "give it a name", 1),
        ("gradient_step", [f"V - alpha*diff({LOSS}, V)", "V + alpha*G1"], "Line 2 does", 0),
        ("ratio_working", [RATIO], "at most half", 0.5),
        ("gradient_step", STEP, "at most half", 0.5),
        ("ratio_working", [RATIO, RATIO], "at most half", 0.5),
        ("ratio_working", ["(pi2/b2)(pi1/b1) + 0", f"2*{RATIO}/2"], "at most half", 0.5),
        ("ratio_working", ["x = 1", "so it all cancels", RATIO], "at most half", 0.5),
        ("ratio_working", [f"rho = {RATIO}", "rho"], "at most half", 0.5),
        ("ratio_working", ["a = p1*p2", RATIO], "at most half", 0.5),
        ("ratio_working", ["p1*p2 = p2*p1", f"rho = {RATIO}"], "at most half", 0.5),
        ("ratio_working", ["top = pi1*pi2", "low = b1*b2", "top/low"], "at most half", 0.5),
        ("gradient_step", ["a = G1*G2", STEP], "at most half", 0.5),
        ("cut_short_working", [SUM, MEAN], "at most half", 0.5),
        ("cut_short_working", [f"E = {SUM}", f"1*({SUM}) + 0", f"= {MEAN}"], "at most half", 0.5),
    ],
)
def test_a_fault_of_form_is_named_before_hand_in(name, answer, told, credit):
    assert told in told_at_home(name, answer)
    assert marked(name, answer)[0] == credit


@pytest.mark.parametrize(
    ("name", "answer", "reading"),
    [
        ("loop_term", "0.1 * 0.9^k * 2^k+1", "0.1*(0.9^k)*(2^k) + 1"),
        ("ratio_working", [START, "pi1*pi2 / b1*b2"], "((pi1*pi2)/b1)*b2"),
        ("improvement_gain", "(1-eps)(1-w)(|q1| + |q2|)", "abs(q1) + abs(q2)"),
        ("other_action_weight", "0.3 + (0.1234 - 0.1234)*1e9", "0.1234 - 0.1234"),
        ("loop_term", "0.2000001*1.79^k", "0.2000001*(1.79^k)"),
    ],
)
def test_a_wrong_answer_earns_nothing_and_is_shown_as_it_was_read(name, answer, reading):
    credit, message = marked(name, answer)
    assert credit == 0
    assert reading in message.partition("was read as: ")[2]


def test_definitions_hold_when_the_kit_follows_working():
    lines = ["(pi1 + pi2 - eps)/(1 - eps)", "1"]
    options = {"symbols": ("pi1", "pi2", "eps"), "working": True}
    assert "does not equal" in Maths("w", **options).probes[0].observe(lines)
    with_given = Maths("w", **options, given={"pi2": "1 - pi1"})
    assert with_given.probes[0].observe(lines).startswith("lines of working")


def test_lines_are_shown_back_in_text_and_latex():
    lines = read_answer(
        ["rho = pi1*eps / b1*k", "", "2^k+1"], ["pi1", "eps", "b1", "k"], working=True
    )
    assert [(line.number, line.label, line.text, line.latex) for line in lines] == [
        (1, "rho", "((pi1*eps)/b1)*k", r"\frac{\pi_{1} \cdot \varepsilon}{b_{1}} \cdot k"),
        (3, "", "(2^k) + 1", "{2}^{k} + 1"),
    ]


def test_working_is_shown_back_with_its_labels_unless_one_holds_markup():
    lines = read_answer(["P_b = 2k = k + k", r"\href{x}: k"], ["k"], working=True)
    assert [line.in_working for line in lines] == [
        ("P_b = 2*k", r"\mathrm{P\_b} = 2 \cdot k"),
        ("= k + k", "= k + k"),
        ("k", "k"),
    ]


def test_a_failure_says_what_a_defined_symbol_stood_for():
    assert "In this task, pi3 = 1 - pi1 - pi2." in marked("coverage_bias", "pi3*G3")[1]


@pytest.mark.parametrize("name", ["poor_state", "every_visit_witness"])
def test_a_witness_that_only_the_grader_judges_is_not_said_to_pass(name):
    exercises = import_module("mcrl.public.prediction").EXERCISES
    assert isinstance(next(each for each in exercises if each.name == name), Witness)


def test_labels_cannot_multiply_a_line_past_its_limit():
    lines = ["a0 = k + k", *(f"a{n + 1} = a{n} * a{n} * a{n}" for n in range(39))]
    read = read_answer(lines, ["k"], working=True)
    assert "too long" in next(line.problem for line in read if line.problem)
