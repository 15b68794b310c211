"""What right work looks like in real files: plain order, our own cells, text and newer syntax."""

import json

import pytest

from mcrl.submission import Cell, NotAttempted, Program, Reading, read_cells

EXERCISES = ["f", "g", "answer"]
RAN = "__import__('pytest').fail('an experiment ran')"  # Not an Exception, so it gets through.
FIRST = "\ndef f():\n    return T[0]\n"


def notebook(*sources):
    cells = [each if isinstance(each, Cell) else Cell("cell", each) for each in sources]
    return Program(cells, EXERCISES)


def text(source):
    return Cell("cell", source, is_text=True)


def results(program, name="f"):
    """What the function gives under each reading that is on offer."""
    found = []
    for reading in [Reading.NEEDED, *program.other_readings(name)]:
        program.readings[name] = reading
        try:
            found.append(program.load(name)())
        except Exception as error:
            found.append(error)
    return found


FILLS = [
    "def init():\n T.append(7)\n return True\nif init(): pass",
    "def init():\n T.append(7)\nassert not init()",
    "def init():\n T.append(7)\nwhile init(): pass",
    "fill = lambda: T.append(7)\nfill()",
    "list.extend(T, [7])",
    "list(map(T.append, [7]))",
    "import operator\nsevens = [7]\noperator.iadd(T, sevens)",
    "add = T.append\nadd(7)",
    "exec('T.append(7)')",
    "{n: T.append(n) for n in [7]}",
    "class Loader:\n T.append(7)",
    "box = {'t': T}\nlist.append(box['t'], 7)",
]


@pytest.mark.parametrize("fill", FILLS)
def test_a_table_is_filled_however_and_wherever_that_is_done(fill):
    assert 7 in results(notebook("T = []", fill, FIRST))
    assert 7 in results(notebook("T = []", FIRST, fill))
    assert 7 in results(notebook("T = []", FIRST, fill, "T = None"))


PLAINLY_SEVEN = {
    "numpy's out": "import numpy as np\nT = np.array([14.0])\nnp.divide(T, 2, T)" + FIRST,
    "constant reused": "T = [7]" + FIRST + "T = [1000]",
    "constant changed": "T = [7]" + FIRST + "T.insert(0, 1000)",
    "import reused": "from math import isqrt\ndef f(): return isqrt(49)\nisqrt = []",
    "helper reused": "def run(): return 7\ndef f(): return run()\ndef run(n): return n",
    "helper below": "N = 7\ndef f(): return h()\nN = 1\ndef h(): return N",
    "defined by exec": "exec('def f(): return 7')",
    "endless experiment": "T = []" + FIRST + "while True:\n g = f\nlist.append(T, 7)",
    "failing experiments": "T = []\n1 / 0\ninput()\nexit()\nlist.append(T, 7)" + FIRST,
    "stub below": "T = []" + FIRST + "list.append(T, 7)\ndef f(): pass\nsum = 0",
}


@pytest.mark.parametrize("kind", PLAINLY_SEVEN)
def test_some_reading_gives_what_the_student_saw(kind):
    found = results(notebook(PLAINLY_SEVEN[kind]))
    assert found[0] != 7
    assert 7 in found


def test_each_exercise_keeps_the_names_that_stood_at_its_own_definition():
    program = notebook("N = 3\ndef f(): return N", "N = 4\ndef g(): return f() + N", "N = 1000")
    program.readings = {"f": Reading.ABOVE, "g": Reading.ABOVE}
    assert program.load("g")() == 7


def test_an_ordinary_file_is_read_once():
    source = "import math\nN = 6\nT = [1]\ndef h(): return N\ndef f(): return h() + T[0]\n"
    assert (
        notebook(source, "print(f(), N, h())\nx = [f() for _ in 'abc']").other_readings("f") == []
    )


OUR_CELL = f"""\
from mcrl.envs import wall_grid
from mcrl.plots import control as plots
from mcrl.plots.support import progress

grid = wall_grid()
learned = []
log = [progress({RAN})]
for run in progress(log):
    learned.append(f({RAN}))
plots.price_of_exploring(learned, grid, {RAN})
"""
INDENTED = "".join(f"    {line}" for line in OUR_CELL.splitlines(keepends=True))
OUR_FORMS = {
    "decorated": f"import mcrl\n@mcrl.experiment\ndef _experiment():\n{INDENTED}",
    "notebook of 0.1.0": OUR_CELL,
    "script of 0.1.0": f"RUN_DEMOS = True\nif RUN_DEMOS:\n{INDENTED}",
}


@pytest.mark.parametrize("form", OUR_FORMS)
@pytest.mark.parametrize("as_one_script", [False, True])
def test_our_experiments_never_run_and_take_no_name(form, as_one_script):
    theirs = "from math import log\ngrid, learned, plots = 1, [2], 3\ndef run(): return 1\n"
    theirs += "def f(): return log(1) + grid + learned[0] + plots + run()\n"
    cells = [theirs, OUR_FORMS[form], f"mcrl.check({RAN})\n"]
    program = notebook("".join(cells)) if as_one_script else notebook(*cells)
    for reading in Reading:
        program.readings["f"] = reading
        assert program.load("f")() == 7


def test_the_students_own_table_just_above_an_old_experiment_stays():
    table = "def f(): return 7\nT = [f()]\nfor n in range(2):\n T.append(f())\n"
    assert notebook(table + OUR_CELL + "def g(): return T").load("g")() == [7] * 3


def test_an_answer_may_rely_on_what_only_sets_an_old_experiment_up():
    assert notebook(OUR_CELL, "answer = grid.gamma + wall_grid().gamma").load("answer") > 0
    program = notebook(OUR_CELL, "def f(): return log")
    with pytest.raises(NameError) as caught:
        program.load("f")()
    assert "never runs" in program.describe(caught.value)


COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"
SEVEN_IN_TEXT = {
    "markdown": text("def f():\n    return 7"),
    "fenced": text(
        "Mine:\n\n```python\nimport math\ndef f():\n    return math.isqrt(49)\n```\nOK?"
    ),
    "indented": text("Mine:\n\n    def f():\n        return 7"),
    "commented": "# def h():\n#     return 7\n#\n# def f():\n#     return h()",
    "quoted": '"""\ndef f():\n    return 7\n"""',
    "colab's cell": COLAB + "# %%time\n# N = 7\n# \n# M = 0\n\ndef f(): return N + M",
    "colab's line": COLAB + "# %time N = 7\ndef f(): return N",
}


@pytest.mark.parametrize("kind", SEVEN_IN_TEXT)
def test_code_that_was_switched_off_is_found(kind):
    assert notebook("def f():\n    raise NotImplementedError", SEVEN_IN_TEXT[kind]).load("f")() == 7


def test_comments_never_replace_code_and_an_example_is_no_answer():
    program = notebook(
        "N = 7\ndef f(): return N", "# N = 1\n# def f(): return 2\n# def g(): return N"
    )
    assert (program.load("f")(), program.load("g")()) == (7, 7)
    with pytest.raises(NotAttempted):
        notebook(text("**Example.** Like this:\n\n```python\nanswer = 1\n```")).load("answer")


def test_text_cells_come_only_on_request_and_without_their_images():
    source = "![](data:image/png;base64," + "A" * 2**21 + ")"
    data = json.dumps({"cells": [{"cell_type": "markdown", "source": source}]}).encode()
    assert read_cells("a.ipynb", data) == []
    assert read_cells("a.ipynb", data, with_text=True) == [
        ("cell 1", "![](data:image/png;base64,)", True)
    ]


@pytest.mark.parametrize(
    "typed",
    [
        r"\underbrace{\alpha}_{\beta} \xi \Nu \Upsilon",
        r"\frac{a}{b} \times \theta \nabla \rho \varepsilon \right) \text{x}",
        r"\begin{aligned} a \\ b \end{aligned}",
        r"C:\Users\xavier",
    ],
)
@pytest.mark.parametrize("quote", ['"', "'''", 'r"'])
def test_text_stays_as_typed(typed, quote):
    assert notebook(f"answer = {quote}{typed}{quote.lstrip('r')}").load("answer") == typed


def test_escapes_that_were_meant_still_work():
    program = notebook(r'answer = ["a\nb\tc\r\n", "\u03b3\x41\N{DEGREE SIGN}", "\\alpha \cdot \""]')
    assert program.load("answer") == ["a\nb\tc\r\n", "γA°", '\\alpha \\cdot "']


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ('answer = f"{info["n"]}"', "7"),
        ('answer = "a" f"{info["n"]!r:>{info["n"] - 5}} {{x}}" "b"', "a 7 {x}b"),
        ("answer = f'{'\\n'.join(['a', 'b'])}'", "a\nb"),
        ('answer = f"{f"{info["n"]:.1f}!" if 1 != 2 else ""}"', "7.0!"),
        ('answer = f"{\n  info["n"]  # how many\n}"', "7"),
        ("type Row = list[\n float]\ndef h[T: (int, str)](x: T): return x\nanswer = h(7)", 7),
        ("try: 1 / 0\nexcept KeyError, ZeroDivisionError:\n answer = 7", 7),
    ],
)
def test_newer_syntax_runs_and_is_pointed_out(code, value):
    program = notebook("%matplotlib inline\ninfo = {'n': 7}\n" + code + "\ndef f(): return 1 / 0")
    assert program.load("answer") == value
    assert program.form("answer").has_newer_syntax
    assert not program.form("f").has_newer_syntax
    with pytest.raises(ZeroDivisionError) as caught:
        program.load("f")()
    assert program.describe(caught.value).endswith("def f(): return 1 / 0")


@pytest.mark.parametrize(
    ("code", "borrowed"),
    [
        ("from mcrl.envs import blackjack as game\ndef g(): return game()", "blackjack"),
        ("from mcrl import envs\nGAME = envs.blackjack()\ndef g(): return GAME", "blackjack"),
        ("from mcrl.envs import *\ndef g(): return blackjack()", "blackjack"),
        ("def g():\n import mcrl.envs as e\n return getattr(e, 'blackjack')()", "blackjack"),
        ("from mcrl.envs import HIT, blackjack\ndef g(): return HIT\nblackjack()", ""),
        ("from mcrl.envs import *\ndef g(blackjack): return blackjack, 'blackjack'", ""),
        ("from mcrl.envs import blackjack\ndef f(): return blackjack()\ndef g(): return f()", ""),
    ],
)
def test_only_a_real_use_of_the_kit_counts_as_borrowing(code, borrowed):
    assert notebook(code).form("g").borrowed(["blackjack"]) == borrowed
