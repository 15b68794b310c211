import json
import os
import subprocess
import sys

import pytest

from mcrl import cli
from toy_assignment import SOURCE, edited, release_toy

LOOP = "    running = 0\n"


@pytest.fixture
def mcrl(tmp_path, monkeypatch, capsys):
    """Run the command in a release, with `text` saved as the file that it names."""
    monkeypatch.chdir(release_toy(tmp_path))

    def run(*arguments, text=None):
        if text is not None:
            (tmp_path / "release" / arguments[1]).write_text(text, encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["mcrl", *arguments])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("name", ["sums.py", "Sums (1).PY", "homework.py"])
def test_right_work_passes_under_any_name(mcrl, name):
    code, output = mcrl("check", name, text=SOURCE)
    assert code == 0
    assert "sums: 2 of 3 pass the public checks; 1 more can be read" in output
    assert "long lists" in output
    assert "demonstration" not in output


@pytest.mark.parametrize("name", ["sums.py", "sums.ipynb"])
def test_a_stub_has_everything_to_do(mcrl, name):
    code, output = mcrl("check", name)
    assert (code, output.count("to do")) == (1, 3)
    assert "Next: total" in output


def test_a_known_bug_is_named_and_what_uses_it_waits(mcrl):
    code, output = mcrl("check", "sums.py", text=edited("running +=", "running ="))
    assert code == 1
    for part in ("numbers = [2, 3]", "expected  5", "got       3", "Only the last number counts."):
        assert part in output
    _, output = mcrl("check", "sums.py", "mean")
    assert "It uses total, which does not pass yet" in output
    assert "Diagnosis" not in output


def test_an_unknown_bug_gets_a_counterexample_and_no_guess(mcrl):
    _, output = mcrl("check", "sums.py", text=edited(LOOP, "    running = 1; print('\\x1b[2J')\n"))
    assert "got       3" in output
    assert "printed   \\x1b[2J" in output
    assert "Diagnosis" not in output


def test_leaking_state_is_recognised(mcrl):
    text = edited(LOOP, "    seen += numbers; numbers = seen\n" + LOOP)
    code, output = mcrl(
        "check", "sums.py", text=edited("total(numbers):", "total(numbers, seen=[]):", text)
    )
    assert code == 1
    assert "survives from one call to the next" in output


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("1 / 0", "line 20: 1 / 0"),
        ("def (", "SyntaxError"),
        ("input()", "EOFError"),
        ("raise SystemExit", "SystemExit"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("while True: pass", "line 20: while True: pass"),
        (
            "while True:\n        try:\n            while True: pass\n        except: pass",
            "never ends",
        ),
        ("import time; time.sleep(30)", "still running"),
        ("import os; os._exit(0)", "Python itself stopped"),
        ("import ctypes; ctypes.string_at(0)", "Python itself stopped"),
    ],
)
def test_whatever_goes_wrong_ends_in_a_message_and_the_rest_is_checked(mcrl, line, said):
    text = edited(LOOP, f"    {line}\n{LOOP}")
    code, output = mcrl("check", "sums.py", "--seconds", "0.6", text=text)
    assert code == 1
    assert said in output
    assert "waiting   mean\n  readable  triangle" in output


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("n + 1", "1 more can be read"),
        ("m + 1", "Unknown symbol"),
        ("sum(k, k, 1, n)", "no closed form"),
    ],
)
def test_only_the_form_of_a_formula_is_checked(mcrl, answer, said):
    assert said in mcrl("check", "sums.py", text=edited("n * (n + 1) / 2", answer))[1]


@pytest.mark.parametrize(
    ("arguments", "text", "said"),
    [
        (["sum.py"], None, "Did you mean sums.py?"),
        (["sums.py", "totl"], None, "Choose from: total, mean, triangle"),
        (["sums.ipynb"], '{"cells": [', "could not read sums.ipynb"),
        (["notes.py"], "x = 1", "not clear which assignment"),
    ],
)
def test_bad_input_is_explained(mcrl, arguments, text, said):
    code, output = mcrl("check", *arguments, text=text)
    assert code == 2
    assert said in output


def test_hints_come_one_at_a_time(mcrl):
    _, first = mcrl("hint", "sums.py")
    assert "Keep a tally." in first
    assert "Σ x" not in first
    assert "Σ x" in mcrl("hint", "sums.py", "total", "--level", "2")[1]


def test_ready_lists_what_is_unanswered(mcrl):
    code, output = mcrl("ready", "mine.py", text=edited('"n * (n + 1) / 2"', "None"))
    assert code == 1
    assert "Not answered:\n  triangle\n" in output
    assert "under the name sums.py" in output
    assert mcrl("ready", "sums.py", text=SOURCE)[0] == 0


def test_the_course_facts_reach_the_student(mcrl, tmp_path):
    assert "same numbers" in mcrl("variant", "s001")[1]
    facts = {"variants_key": "spring", "skip": {"sums": ["triangle"]}}
    (tmp_path / "release/kit/src/mcrl/course.json").write_text(json.dumps(facts))
    assert "n_actions = " in mcrl("variant", "s001")[1]
    assert "0 of 2" in mcrl("check", "sums.py")[1]


@pytest.mark.parametrize(
    "code",
    [
        "import msgspec\ndef total(numbers): return sum(msgspec.to_builtins(numbers))",
        "def total(numbers):\n from msgspec.json import encode\n return sum(numbers)",
    ],
)
def test_an_import_that_the_grader_lacks_is_named(mcrl, tmp_path, code):
    status, output = mcrl("ready", "sums.py", text=f"{SOURCE}\n{code}")
    assert (status, "the grader will not have:\n  total\n" in output) == (1, True)
    assert "'msgspec' is not available to graded code" in mcrl("check", "sums.py")[1]
    (tmp_path / "release/kit/src/mcrl/course.json").write_text('{"extra_imports": ["msgspec"]}')
    assert mcrl("ready", "sums.py")[0] == 0


def test_an_import_that_no_exercise_needs_is_no_fault(mcrl):
    optional = "def total(numbers):\n try: import msgspec\n except ImportError: return sum(numbers)"
    assert mcrl("ready", "sums.py", text=f"import msgspec\n{SOURCE}\n{optional}")[0] == 0


def test_a_table_that_failed_to_fill_is_pointed_out(mcrl):
    code = "ONE = [0]\nONE[1] = 1\ndef total(numbers): return sum(numbers) * ONE[-1]"
    assert "`ONE` failed: IndexError" in mcrl("check", "sums.py", text=f"{SOURCE}\n{code}")[1]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            "def total(numbers):\n if not numbers[:99]: import pandas\n return sum(numbers)",
            "'pandas'",
        ),
        ('def total(numbers):\n print(f"{"n"}")\n return sum(numbers)', "may run Python 3.11"),
        ("import math\ndef total(x): return sum(x) if x else math.sumprod()", "`math.sumprod`"),
        (
            "def total(numbers): return sum(numbers) + 0 * len(open('sums.ipynb').read())",
            "read a file",
        ),
        ("def total(numbers): return sum(numbers) + 0 * sum(range(3 * 10**5))", "make it faster"),
        ("triangle = 'n' * bool(sum(range(3 * 10**6)))", "paste the result"),
    ],
)
def test_what_would_cost_marks_for_form_is_caught(mcrl, tmp_path, code, said):
    if "sum(range(" in code:
        (tmp_path / "release/kit/src/mcrl/course.json").write_text('{"cpu_seconds": 0.01}')
    status, output = mcrl("ready", "sums.py", text=f"{SOURCE}\n{code}")
    assert status == 1
    assert said in " ".join((output + mcrl("check", "sums.py")[1]).split())


def test_rounding_is_caught_though_the_examples_are_round(mcrl, tmp_path):
    (tmp_path / "work").mkdir()
    code = "def discounted_returns(r, g):\n"
    code += " return [round(sum(x * g**k for k, x in enumerate(r[t:])), 4) for t in range(len(r))]"
    check = ("check", str(tmp_path / "work/prediction.py"), "discounted_returns")
    assert "rounded to 4 decimal places" in mcrl(*check, text=code)[1]
    assert mcrl(*check, text=code.replace(", 4)", ", 6)"))[0] == 0


def test_the_kit_reads_a_file_the_plain_way_too_and_writes_nothing(mcrl, tmp_path):
    code = "ONE = []\nlist.append(ONE, 1)\ndef total(numbers): return sum(numbers) * ONE[0]\n"
    code += (
        "open('sums.ipynb', 'w').write(str(ONE))\nimport os\nos.remove('sums.ipynb')\nONE = None"
    )
    assert mcrl("check", "sums.py", text=f"{SOURCE}\n{code}")[0] == 0
    assert "nbformat" in (tmp_path / "release/sums.ipynb").read_text()


def test_ready_warns_of_puzzle_zero_only_where_each_student_has_another(mcrl, tmp_path):
    text = f"from mcrl.envs.puzzles import puzzle\nPUZZLE = 0\nmine = puzzle(PUZZLE)\n{SOURCE}"
    assert mcrl("ready", "sums.py", text=text)[0] == 0
    (tmp_path / "release/kit/src/mcrl/course.json").write_text('{"variants_key": "spring"}')
    status, output = mcrl("ready", "sums.py")
    assert (status, "PUZZLE is still 0" in output) == (1, True)
    assert mcrl("ready", "sums.py", text=text.replace("PUZZLE = 0", "PUZZLE = 407"))[0] == 0


def test_ready_claims_no_pass_for_a_formula(mcrl):
    status, output = mcrl("ready", "sums.py", text=edited("n * (n + 1) / 2", "7"))
    assert status == 0
    assert "2 of 3 pass" in output


def test_ready_on_an_empty_script_points_to_the_finished_notebook(mcrl, tmp_path):
    assert "beside it" not in mcrl("ready", "sums.py")[1]
    book = {"cells": [{"cell_type": "code", "source": SOURCE}]}
    (tmp_path / "release/sums.ipynb").write_text(json.dumps(book))
    assert "sums.ipynb, beside it, has more answers" in mcrl("ready", "sums.py")[1]


def test_a_console_without_greek_gets_words(tmp_path):
    file = release_toy(tmp_path) / "sums.py"
    file.write_text(edited("running +=", "running ="), encoding="utf-8")
    command = [sys.executable, "-m", "mcrl", "check", file]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert b"gamma or no gamma" in done.stdout
    assert b"\x1b" not in done.stdout


def test_watch_rechecks_on_save_and_obeys_keys(tmp_path):
    file = release_toy(tmp_path) / "sums.py"
    command = [sys.executable, "-m", "mcrl", "watch", file]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as watch:

        def screen(key=""):
            print(key, end="", file=watch.stdin, flush=True)
            text = ""
            while "q: quit" not in text:
                text += next(watch.stdout)
            return text

        try:
            assert "0 of 3" in screen()
            assert "Keep a tally." in screen("h")
            assert "to do     mean" in screen("l")
            (saved := tmp_path / "saved").write_text(SOURCE, encoding="utf-8")
            saved.replace(file)
            assert "1 more can be read" in screen()
            watch.communicate("q", timeout=30)
            assert watch.returncode == 0
        finally:
            watch.kill()


def test_plain_pytest_checks_the_file_that_has_the_answers(tmp_path):
    release = release_toy(tmp_path)
    (release / "sums.py").write_text(edited("/ len(numbers)", "/ 3"), encoding="utf-8")
    (release / "sums.ipynb").touch()
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd=release,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert "1 failed, 2 passed" in done.stdout
    assert "sums.py: mean fails: The mean of two" in done.stdout


@pytest.mark.parametrize("suffix", ["py", "ipynb"])
def test_an_answer_outside_the_code_is_pointed_out(mcrl, tmp_path, suffix):
    name, answer = f"sums.{suffix}", "Pairing the ends gives n(n+1)/2."
    assert "beside the task" not in mcrl("ready", name)[1]
    text = (tmp_path / "release" / name).read_text("utf-8")
    if suffix == "py":
        text = edited("triangle = None", f"triangle = None\n# {answer}", text)
    else:
        cells = (notebook := json.loads(text))["cells"]
        place = [cell["source"] for cell in cells].index(["triangle = None"])
        cells.insert(place + 1, {"cell_type": "markdown", "metadata": {}, "source": answer})
        text = json.dumps(notebook)
    output = " ".join(mcrl("ready", name, text=text)[1].split())
    assert f'triangle: A text cell or a comment beside the task says "{answer}"' in output


def test_a_formula_without_quotes_is_told_so(mcrl):
    text = edited('"n * (n + 1) / 2"', "n * (n + 1) / 2")
    assert "see that it is in quotes" in mcrl("check", "sums.py", "triangle", text=text)[1]


def test_a_short_decimal_is_queried_but_holds_nothing_up(mcrl):
    code, output = mcrl("ready", "sums.py", text=edited("n * (n + 1) / 2", "0.157"))
    assert (code, "triangle: If 0.157 is rounded" in output) == (0, True)


def test_loading_the_public_checks_imports_no_numpy():
    modules = ", ".join(f"mcrl.public.{name}" for name in ("prediction", "control", "advanced"))
    code = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
