"""Classes, an author's own environment, figures and numbers, through the Thompson example."""

import io
import shutil
from fractions import Fraction
from pathlib import Path
from textwrap import dedent

import pytest
from msgspec.structs import replace
from PIL import Image

from mcrl.checking.live import is_stub
from mcrl.variants import checked_numbers, variant
from mcrl_grader.api import Given
from mcrl_grader.api.figures import MAX_PNG_BYTES
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.course.lesson_modules import lesson_modules
from mcrl_grader.course.settings import Limits
from mcrl_grader.engine.grader import Grader
from mcrl_grader.errors import UserError
from mcrl_grader.gradescope.bundle import _pinned
from mcrl_grader.gradescope.results import _test
from mcrl_grader.intake.rivals import settle
from mcrl_grader.review.pages import new_environment

EXAMPLE = Path(__file__).parents[2] / "examples" / "thompson"
SOLUTION = (EXAMPLE / "source.py").read_text()
LATER_EXERCISE = """
# %%
def mean_after(rewards):
    ### BEGIN SOLUTION
    agents = [ThompsonAgent(1, 1, 1), ThompsonAgent(1, 1, 1)]
    for reward in rewards:
        agents[0].update(0, reward=reward)
    return [agent.posterior(0)[0] for agent in agents]
    ### END SOLUTION
"""
ITS_CHECK = '''
@check("mean_after", points=1)
def test_mean(student):
    """The mean shrinks."""
    assert not difference([2, 0], student.call(rewards=[3, 3]))
'''


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    folder = shutil.copytree(EXAMPLE, course / "authored" / "thompson")
    entry = '\nEXERCISES.append(Exercise("mean_after", probes=[Call("One", rewards=[1])]))'
    for name, text in (("source", LATER_EXERCISE), ("suite", ITS_CHECK), ("public", entry)):
        with (folder / f"{name}.py").open("a") as file:
            file.write(text)
    (course / "course.toml").write_text('[variants]\nkey = "spring"\n')
    with Grader(Course.open(course), "thompson", seed=1) as grader:
        yield grader


@pytest.fixture
def grade(grader):
    def grade(exercise, text, *earlier, **options):
        only = (*earlier, exercise)
        record = grader.grade("ann", "thompson.py", text.encode(), only=only, **options)
        assert record.status == "graded", record.message
        return record.exercises[exercise]

    return grade


def edited(old, new):
    assert SOLUTION.count(old) == 1
    return SOLUTION.replace(old, new)


def test_an_untouched_class_is_not_attempted_and_a_half_written_one_earns_its_share(grader, grade):
    assert grade("ThompsonAgent", source.stub_text(grader.assignment)).status == "not_attempted"
    half = grade("ThompsonAgent", edited("bandit.reset()", "raise NotImplementedError"))
    assert (half.status, half.score) == ("error", 8)
    assert "play(GaussianBandit([1, -0.5], 2), 12, rng)" in half.checks[-1].example


def test_a_notebook_knows_an_untouched_class():
    class Untouched:
        def __init__(self):
            self.count = 0

        def update(self):
            raise NotImplementedError

    class Begun:
        def update(self):
            raise NotImplementedError

        def value(self):
            return 0

    assert (is_stub(Untouched), is_stub(Begun)) == (True, False)


@pytest.mark.parametrize("place", [0, 2])
def test_a_mistake_in_a_method_is_named(grader, grade, place):
    bug = catalogue.bugs(grader.assignment)[place]
    assert grade("ThompsonAgent", catalogue.apply(bug, SOLUTION)).misconception == bug.name


def test_a_mistake_in_a_class_costs_once(grade):
    wrong = edited("append(reward)", "append(-reward)") + LATER_EXERCISE
    result = grade("mean_after", wrong, "ThompsonAgent")
    assert (result.status, result.helpers) == ("passed", ["ThompsonAgent"])


@pytest.mark.parametrize(
    "forgery",
    [
        "bandit._means = [0, 0]",
        "bandit._mcrl_recorder.record.append(['step', [0], {}, True, [0, 9.0, False, False, {}]])",
        "bandit._mcrl_recorder.record.append(['__init__', [], {}, True, None])",
        "bandit._mcrl_recorder.record.append(7)",
    ],
)
def test_a_forged_record_is_failed(grade, forgery):
    forging = edited("bandit.reset()", f"bandit.reset(); {forgery}")
    result = grade("ThompsonAgent", forging, explain=False)
    assert result.score == 8
    assert "cannot happen" in result.message or "could not be repeated" in result.message


def test_a_class_that_students_do_not_get_is_refused():
    with pytest.raises(TypeError, match="import that in the lesson"):
        Given(Fraction, 1)


def test_only_the_modules_that_the_lesson_imports_are_handed_out(tmp_path):
    lesson = "import shown\n\n# %%\ndef f():\n    ### BEGIN SOLUTION\n    import secret\n"
    (tmp_path / "source.py").write_text(f"{lesson}    ### END SOLUTION\n")
    for name, text in {"shown": "from deeper import x", "deeper": "", "secret": ""}.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert list(lesson_modules(Assignment.authored(tmp_path))) == ["shown.py", "deeper.py"]
    (tmp_path / "suite.py").touch()
    (tmp_path / "deeper.py").write_text("import suite")
    with pytest.raises(UserError, match=r"deeper\.py imports suite\.py"):
        lesson_modules(Assignment.authored(tmp_path))


def test_a_formula_is_marked_with_the_authors_own_number(grade):
    own = checked_numbers({"noise_variance": [4, *range(5, 40)]})
    noise = variant("ann", "spring", own).noise_variance
    assert variant("ann", "", own).noise_variance == 4 != noise
    assert grade("posterior_variance", SOLUTION, explain=False).score == 0
    assert grade("posterior_variance", f"posterior_variance = '1/(1 + n/{noise})'").score == 2
    assert checked_numbers({"p": [0.1, 0.1 * 3]}) == {"p": [Fraction(1, 10), Fraction(3, 10)]}
    with pytest.raises(ValueError, match="two or more"):
        checked_numbers({"p": 0.1})


def drawing(body):
    return "import numpy as np, matplotlib.pyplot as plt\ndef regret_figure():\n    " + dedent(body)


def test_a_figure_reaches_its_marker_as_our_own_small_png(grade):
    noise = "np.random.default_rng(0).random((900, 900, 3))"
    result = grade("regret_figure", drawing(f"plt.figure(figsize=(90, 60)); plt.imshow({noise})"))
    assert (result.status, result.pending) == ("needs_review", 3)
    image = Image.open(io.BytesIO(result.figure))
    assert (image.format, image.width <= 1100) == ("PNG", True)
    assert len(result.figure) <= MAX_PNG_BYTES
    page = '{% import "parts.html" as parts %}{{ parts.work(result) }}'
    for shown in (new_environment().from_string(page).render(result=result), _test("f", result)):
        assert 'src="data:image/png;base64,iVBOR' in str(shown)


def test_a_mark_is_bound_to_the_picture(grade):
    answers = [grade("regret_figure", drawing(f"plt.plot([0, {y}])")).answer for y in (1, 1, 2)]
    assert answers[0] == answers[1] != answers[2]


def test_a_marker_sees_the_figures_of_both_files(grader):
    files = {f"{y}.py": drawing(f"plt.plot([0, {y}])").encode() for y in (1, 2)}
    records = [
        replace(grader.grade("ann", name, data, only=["regret_figure"]), filename=name)
        for name, data in files.items()
    ]
    one, both = (each.exercises["regret_figure"].figure for each in (records[0], settle(records)))
    assert Image.open(io.BytesIO(both)).height == 2 * Image.open(io.BytesIO(one)).height


def test_a_slow_figure_goes_to_its_marker(grader, grade, monkeypatch):
    settings = replace(grader.course.settings, limits=Limits(cpu_seconds=0.1))
    monkeypatch.setattr(grader, "course", Course(grader.course.folder, settings))
    assert grade("regret_figure", drawing("while True: pass")).pending == 3


def test_gradescope_installs_what_figures_need(grader):
    pins = " ".join(_pinned(grader.assignment.drawing_libraries))
    assert "matplotlib==" in pins
    assert "pillow==" in pins


@pytest.mark.parametrize(
    "body",
    [
        "return b'<svg onload=alert(1)>'",
        "import sys; sys._getframe(2).f_locals['self']._return([2, 2, b'<svg>'])",
    ],
)
def test_bytes_are_no_figure(grade, body):
    result = grade("regret_figure", drawing(body), explain=False)
    assert (result.status, result.pending, result.figure) == ("failed", 0, b"")
