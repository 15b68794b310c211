from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from mcrl_grader.errors import NeedsReview, Wrong
from mcrl_grader.maths import Derived, Real, Whole, expect_answer

SYMBOLS = {"eps": Real(0, 1), "n": Whole(2), "T": Whole(1), "x": Real()}
STEP = Derived("step_second_moment")
HORIZON = Derived("horizon_second_moment", eps=Fraction(1, 10), n=4)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def message(answer, expected, credit=0, **options):
    with pytest.raises(Wrong) as error:
        expect_answer(answer, expected, SYMBOLS, **options)
    assert error.value.credit == credit
    return str(error.value)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("1 + (n−1)(1−ε)²", STEP),
        ("n(1-eps+eps/n)^2 + (n-1)eps^2/n", STEP),
        ("1 + (n-1)|eps-1|^2", STEP),
        ("(0.25*3.7^2 + 0.75*0.1^2)^T", HORIZON),
        ("exp(T log(3.43))", HORIZON),
        ("3.43 * 7^(3T-3) / 100^(T-1)", HORIZON),
        ("sqrt(11.7649^T)", HORIZON),
        (["3.43^T"], HORIZON),
        ("(1+(n-1)(1-eps)^2)^T", Derived("horizon_second_moment")),
        ("0.1 * 0.9^T * 2^(T+1)", Derived("loop_term", p=0.9, b=0.5, k="T")),
        ("exp(T log(1+(n-1)(1-eps)^2))", Derived("horizon_second_moment")),
        ("max(eps, 1) + min(T, 0)", "1"),
        ("sqrt(x^2)", "abs(x)"),
        ("exp(n log(1-eps))", "(1-eps)^n"),
        ("2T", 2 * sympy.Symbol("T")),
        (0.25 * 3.7**2 + 0.75 * 0.1**2, "3.43"),
        (1, Derived("step_mean")),
        (float("inf"), "oo"),
    ],
)
def test_right_answers_pass(answer, expected):
    expect_answer(answer, expected, SYMBOLS)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("sum(k eps^k (1-eps), k, 0, inf)", "eps/(1-eps)"),
        ("sum(k^2, k, 1, T)", "T(T+1)(2T+1)/6"),
        ("sum(2^k - k, k, 1, T)", "2^(T+1) - 2 - T(T+1)/2"),
        ("sum(sum(1, j, 1, k), k, 1, T)", "T(T+1)/2"),
        ("sum(0.2*1.8^k, k, 0, inf)", "inf"),
        ("prod(3.43, t, 1, T)", HORIZON),
        ("limit((T k + 1)/k, k, inf)", "T"),
    ],
)
def test_an_unevaluated_answer_passes_only_where_allowed(answer, expected):
    expect_answer(answer, expected, SYMBOLS, closed_form=False)
    assert "closed form" in message(answer, expected)


def test_a_wrong_answer_is_shown_a_point_and_its_own_value_only():
    assert message("3T", HORIZON).split("\n") == [
        "Your answer is not right: at T = 4 it gives 12.",
        "It was read as: 3*T",
    ]


def test_a_rounded_answer_is_wrong_and_told_so():
    assert "looks rounded" in message("3.4^T", HORIZON)
    assert "looks rounded" in message(0.3333, "1/3", credit=0.75)
    assert "looks rounded" in message("0.333 * 1.517^T", "(1.5171^T)/3", credit=0.75)
    assert "looks rounded" not in message("1.5^T", HORIZON)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("3.43^T + 1e-900", HORIZON),
        ("3.43^T + exp(-5000)", HORIZON),
        ("3.43^T + (T-1)(T-2)(T-3)(T-4)(T-5)(T-6)", HORIZON),
        ("3.43^T * (T-T)/(T-T)", HORIZON),
        ("3.43^T + 0*log(-1)", HORIZON),
        ("sqrt(x^2)", "x"),
        ("2 log(x)", "log(x^2)"),
        ("((-2)^(2T))^0.5", "(-2)^T"),
        ("sum(1.8^k, k, 0, inf)", "1/(1-1.8)"),
        ("-inf", "inf"),
    ],
)
def test_near_misses_are_wrong(answer, expected):
    assert "not right" in message(answer, expected, closed_form=False)


@pytest.mark.parametrize("answer", ["min(T, 10^6)", "T + sum(1, k, T, 400) - (401 - T)"])
def test_agreeing_at_every_sampled_point_is_not_a_pass(answer):
    with pytest.raises(NeedsReview) as review:
        expect_answer(answer, "T", SYMBOLS, closed_form=False)
    assert review.value.answer == answer


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("9**9**9", "too large"),
        ("((9**999)**999)**999", "too large"),
        ("exp(exp(exp(9)))", "too large"),
        ("sum(k^k, k, 1, 10^9)", "too large"),
        ("T^T^T^T^T", "at T = 1 it gives 1."),
        ("1/0", "divides by zero"),
        pytest.param("(" * 10**6, "too long", id="brackets"),
        pytest.param(10**5000, "too long", id="digits"),
        (None, "one expression"),
        (True, "one expression"),
        (float("nan"), "one expression"),
        (["1", "2"], "one expression"),
        ({"T": 1}, "one expression"),
    ],
)
def test_what_cannot_be_an_answer_is_told_why(answer, reason):
    assert reason in message(answer, HORIZON, closed_form=False)


EXPRESSIONS = st.recursive(
    st.sampled_from(["eps", "n", "T", "2", "0.3", "1.8^T", "eps^n"]),
    lambda inner: st.builds("({}{}{})".format, inner, st.sampled_from("+*/"), inner),
    max_leaves=3,
)
IDENTITIES = st.sampled_from(
    [
        ("{0}*({1}-{2})", "{1}*{0}-{0}*{2}"),
        ("{0}/{1}+{2}", "({0}+{1}*{2})/{1}"),
        ("({0}-{1})^2", "({0})^2-2*{0}*{1}+({1})^2"),
        ("({0})^(T+1)", "{0}*({0})^T"),
    ]
)


@SEEDED
@given(IDENTITIES, st.tuples(EXPRESSIONS, EXPRESSIONS, EXPRESSIONS), st.integers(0, 900))
def test_identities_pass_and_the_slightest_change_does_not(identity, parts, digits):
    left, right = (side.format(*parts) for side in identity)
    expect_answer(left, right, SYMBOLS)
    assert "not right" in message(f"{left} + 1e-{digits}", right)
