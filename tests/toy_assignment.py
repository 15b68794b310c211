"""A tiny authored assignment, for the tests of the kit and of releases."""

from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.release import contents, public_data
from mcrl_grader.release.folder import write_release

SOURCE = '''\
# ---
# jupyter: {}
# ---

# %% [markdown]
# # Sums
#
# The mean is $\\bar x$.

# %%
import math

UNIT = math.sqrt(1)


# %%
def total(numbers):
    """The sum."""
    ### BEGIN SOLUTION
    running = 0
    for number in numbers:
        running += number * UNIT
    return running
    ### END SOLUTION


# %%
def mean(numbers):
    """The mean."""
    # ## BEGIN SOLUTION
    return total(numbers) / len(numbers)
    # ## END SOLUTION


# %%
shown = mean([1, 2])
print("demonstration", shown)

# %%
again = shown

# %%
### BEGIN SOLUTION
triangle = "n * (n + 1) / 2"
### END SOLUTION
'''

PUBLIC = """\
from mcrl.public import Call, Exercise, Maths

EXERCISES = [
    Exercise("total", hints=("Keep a tally.", "Σ x"), hidden="long lists", probes=[
        Call("One number is its own sum", numbers=[2]),
        Call("Every number counts, γ or no γ", numbers=[2, 3]),
    ]),
    Exercise("mean", hints=("Divide.",), probes=[Call("The mean of two", numbers=[2, 4])]),
    Maths("triangle", symbols=("n",), hints=("Pair the ends.",)),
]
"""

BUGS = """\
[[bug]]
exercise = "total"
name = "last only"
diagnosis = "Only the last number counts."
edits = [["running +=", "running ="]]
"""

SUITE = '''\
from mcrl_grader.api import Whole
from mcrl_grader.api import check
from mcrl_grader.api import expect_answer


@check("total", points=1)
def test_total(student):
    """Every number counts."""
    assert student.call(numbers=[1, 2, 4]) == 7


@check("mean", points=1)
def test_mean(student):
    """It is the mean."""
    assert student.call(numbers=[1, 2, 6]) == 3


@check("triangle", points=1)
def test_triangle(student):
    """It is the sum of 1 to n."""
    expect_answer(student.value(), "(n**2 + n) / 2", {"n": Whole(1)})
'''


def write_toy(course, source=SOURCE, public=PUBLIC, bugs=BUGS, suite=SUITE):
    folder = course / "authored" / "sums"
    folder.mkdir(parents=True, exist_ok=True)
    files = {"source.py": source, "public.py": public, "bugs.toml": bugs, "suite.py": suite}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return Assignment.authored(folder)


def release_toy(root):
    """Its release, unvetted, in `root / "release"`."""
    assignment, course = write_toy(root), Course.open(root)
    files = contents.assignment_files(course, assignment, public_data(assignment))
    write_release(root / "release", contents.kit_files(course) | files)
    return root / "release"


def edited(old, new, text=SOURCE):
    assert text.count(old) == 1
    return text.replace(old, new)
