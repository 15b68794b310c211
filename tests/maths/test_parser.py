from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcrl.maths import MathsError, parse
from mcrl.maths.display import as_text
from mcrl.maths.parser import MAX_DEPTH
from mcrl.maths.tokens import MAX_LENGTH
from mcrl.maths.tree import free_names, node, over, substitute

SYMBOLS = ["T", "n", "eps", "gamma", "alpha", "rho", "pi1", "V"]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)

SPELLINGS = {
    "2*T": ["2T", "2 T", "2×T", "2·T", r"2 \cdot T", "$2T$", "= 2T", "E_b[ρ²] = 2T", "２Ｔ", "2T."],
    "(n-1)*(1-eps)^2": ["(n-1)(1-eps)**2", "[n−1]{1–ε}²", "(n-1)(1-ϵ)^{2}", "(n-1)(1-epsilon)^2"],
    "2*eps*n": ["2 eps n", "2εn", "2epsn", "\ufeff2\u00a0𝜀 𝑛\r\n", r"2\varepsilon n"],
    "n*(1-eps)": ["n(1-eps)", r"n\left(1-\epsilon\right)"],
    "gamma*alpha*rho*pi1": ["γαρπ₁", "gamma alpha rho pi_1", r"\gamma\alpha\rho\pi_{1}"],
    "3.43^T": ["3.43ᵀ", "343e-2**T", "pow(3.43, T)", "3.430^(T)"],
    "2^(-T)": ["2^-T", "2⁻ᵀ"],
    "2^(3^T)": ["2^3^T"],
    "-(T^2)": ["-T^2", "−T²"],
    "(1/2)*n": ["½n", "1/2*n", "1÷2×n", r"\frac{1}{2}n"],
    "0.5": [".5", "5e-1", "5E−1"],
    "log(T)": ["ln(T)", "np.log(T)", "Log[T]"],
    "log(T)/log(2)": ["log(T, 2)"],
    "abs(1-n)*abs(T)": ["|1-n||T|"],
    "sqrt(n)": ["√n", r"\sqrt{n}"],
    "exp(1)^T": ["e^T"],
    "inf": ["oo", "∞", "Infinity", r"\infty", "math.inf"],
    "diff(V^2, V)": ["d/dV V^2", "∂/∂V (V²)"],
    "sum(k*eps^k, k, 0, n-1)": [
        "sum(kε^k, (k, 0, n-1))",
        "Sum(k eps^k, k=0..n-1)",
        "sum(k eps^k, k = 0 to n-1)",
        "sum(k=0, n-1, k eps^k)",
        "sum(k*eps**k for k in range(n))",
        "Σ_{k=0}^{n-1} k ε^k",
        r"\sum_{k=0}^{n-1} k\epsilon^k",
    ],
}


@pytest.mark.parametrize("plain", SPELLINGS)
def test_every_spelling_gives_one_tree(plain):
    for typed in SPELLINGS[plain]:
        assert parse(typed, SYMBOLS) == parse(plain, SYMBOLS), typed


def test_decimals_are_exact():
    assert parse("3.43", []) == Fraction(343, 100)


@pytest.mark.parametrize(
    ("text", "caret", "reason"),
    [
        ("1/2n", 3, "above or below"),
        ("1/n(1-eps)", 3, "above or below"),
        ("2^3n", 3, "part of the exponent"),
        ("3,43^T", 1, "comma in a number"),
        ("log(3,43)", 8, "comma in a number"),
        ("1 000", 2, "Two numbers"),
        ("2½", 1, "sum or a product"),
        ("3.43^t", 5, "Did you mean 'T'"),
        ("1-esp", 2, "Did you mean 'eps'"),
        ("2 x 3", 2, "To multiply"),
        ("sum(k, k, 0, n) + k", 4, "Unknown symbol 'k'"),
        ("(1+n", 4, "closing ) is missing"),
        ("(1+n]", 4, "closing ) is missing"),
        ("1+n)", 3, "closes nothing"),
        ("1+", 2, "found the end"),
        ("", 0, "no expression"),
        ("1+1 = 2", 4, "not an equation"),
        ("sum(n)", 5, "sum(term, k, first, last)"),
        ("1e1000", 0, "limit"),
        ("__import__('os')", 11, "no meaning"),
    ],
)
def test_an_error_shows_the_text_a_caret_and_the_reason(text, caret, reason):
    with pytest.raises(MathsError) as error:
        parse(text, SYMBOLS)
    shown, pointer, why = str(error.value).split("\n")
    assert (shown, pointer) == (text, " " * caret + "^")
    assert reason in why


@pytest.mark.parametrize(("before", "after"), [("(", ")"), ("-", ""), ("2^", ""), ("exp(", ")")])
def test_nesting_is_limited(before, after):
    parse(before * MAX_DEPTH + "1" + after * MAX_DEPTH, [])
    with pytest.raises(MathsError, match="nested too deeply"):
        parse(before * (MAX_DEPTH + 1) + "1" + after * (MAX_DEPTH + 1), [])


def test_length_is_limited_and_the_message_is_short():
    assert len(parse("+1" * (MAX_LENGTH // 2), []).args) == MAX_LENGTH // 2
    with pytest.raises(MathsError, match="too long") as error:
        parse("(" * 10**6, [])
    assert len(str(error.value)) < 300


def test_substitution_is_not_captured_by_an_index():
    assert free_names(substitute(parse("sum(T*n, n, 0, 3)", SYMBOLS), {"T": "n"})) == {"n"}


PIECES = [*"()[]{}|+-*/^,.=_$\\ 012eTnk²½√∞Σε\n\x1b", "sum(", "log(", "..", " for ", "d/d", "eps"]


@SEEDED
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_tree_or_three_printable_lines(text):
    try:
        assert free_names(parse(text, SYMBOLS)) <= set(SYMBOLS)
    except MathsError as error:
        assert [line.isprintable() for line in str(error).split("\n")] == [True] * 3


TREES = st.recursive(
    st.sampled_from(SYMBOLS) | st.integers(0, 999).map(lambda n: Fraction(n, 8)),
    lambda inner: (
        st.builds(node, st.sampled_from(["add", "mul", "pow", "min"]), inner, inner)
        | st.builds(node, st.sampled_from(["neg", "exp", "abs"]), inner)
        | st.builds(over, inner, inner)
    ),
    max_leaves=8,
)


@SEEDED
@given(TREES)
def test_a_written_tree_is_read_back(tree):
    assert parse(as_text(tree), SYMBOLS) == tree
