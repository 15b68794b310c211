import ast
import textwrap

import pytest

from mcrl_grader.audit.mutation import mutants_of
from mcrl_grader.course.source import parse

SOURCE = '''
# %%
def given(x):
    return x + 41

### BEGIN SOLUTION
def _twice(x: tuple[int, 7]) -> "a + b":
    """2 + 2"""
    return 2 * x
### END SOLUTION

# %%
def walk(xs, low=99):
    """1 + 1"""
    ### BEGIN SOLUTION
    best: list[3] = 0
    for i in reversed(range(len(xs))):
        if xs[i] < low and not best:
            break
        best += max(best, _twice(xs[i]))
        best += max(best, _twice(xs[i]))
    return divmod(best, low)
    ### END SOLUTION

# %%
### BEGIN SOLUTION
moment = "0.2 * x1^k"
### END SOLUTION
'''
MUTANTS = mutants_of(parse(SOURCE))


@pytest.mark.parametrize(
    "line",
    [
        "if xs[i] <= low and (not best):",
        "if xs[i] < low or not best:",
        "if xs[i] < low and best:",
        "if xs[i - 1] < low and (not best):",
        "for i in range(len(xs)):",
        "for i in reversed(range(len(xs) - 1)):",
        "best -= max(best, _twice(xs[i]))",
        "best = max(best, _twice(xs[i]))",
        "best += min(best, _twice(xs[i]))",
        "best: list[3] = -1",
        "return divmod(low, best)",
        "return 2 / x",
        "continue",
        "pass",
        "moment = '0.3 * x1^k'",
        "moment = '0.2 * x1*k'",
    ],
)
def test_each_kind_of_change_is_made(line):
    assert line in {mutant.identity.mutated for mutant in MUTANTS}


def test_only_solutions_change_and_never_their_docstrings_or_annotations():
    for mutant in MUTANTS:
        text = mutant.applied_to(parse(SOURCE))
        assert ast.dump(ast.parse(text)) != ast.dump(ast.parse(SOURCE))
        for kept in ("x + 41", "tuple[int, 7]", "a + b", "2 + 2", "1 + 1", "low=99", "x1"):
            assert kept in text
        assert "list[3]" in text or mutant.identity.mutated == "pass"


def test_identities_are_distinct_and_outlast_moved_lines():
    identities = [mutant.identity for mutant in MUTANTS]
    assert len(set(identities)) == len(identities)
    moved = SOURCE.replace("    for i", "    # a comment\n\n    for i")
    assert [mutant.identity for mutant in mutants_of(parse(moved))] == identities


def test_a_hidden_helper_is_graded_on_the_exercises_that_use_it():
    assert {m.exercises for m in MUTANTS if m.identity.original == "return 2 * x"} == {("walk",)}


@pytest.mark.parametrize(
    ("before", "first", "second", "harmless"),
    [
        ("", "a = x + 1", "b = x * 2", True),
        ("a, b = {}, {}", "a[x] = a.get(x, 0) + 1", "b[x] = b.get(x, 0) + 2", True),
        ("a = 0.0; b = 1.0", "a += x", "b *= x", True),
        ("", "a = g(x)", "b = set()", True),
        ("a = set(); b = {}", "a.add(x)", "b[x] = 1", True),
        ("", "a = x + 1", "b = a * 2", False),
        ("", "a = x.random()", "b = x.random()", False),
        ("a = {}; b = a", "a[x] = 1", "c = b[x]", False),
        ("a = x[0]", "a[0] += 1", "c = max(x[0])", False),
        ("a = 0; f = lambda: a", "a = 1", "c = f()", False),
    ],
)
def test_only_independent_statements_may_be_swapped_unexplained(before, first, second, harmless):
    body = "\n".join(["### BEGIN SOLUTION", before, first, second, "### END SOLUTION"])
    mutants = mutants_of(parse("def f(x):\n" + textwrap.indent(body, "    ")))
    (swap,) = (m for m in mutants if m.identity.mutated == f"{second}; {first}")
    assert swap.is_plainly_equivalent() == harmless
