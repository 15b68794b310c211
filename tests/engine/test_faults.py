"""One broken function costs its own marks, with the cause named, and nothing else."""

import socket
from pathlib import Path
from textwrap import indent

import msgspec
import pytest

import mcrl_reference
from mcrl_grader.course.layout import Assignment
from toy import COURSE, FULL_MARKS

TO_CHANNEL = "import os, stat\nfd = [n for n in range(3, 64) if is_socket(n)][0]\n"
# -1 and -2 have one hash, so this table would take the grader minutes to build.
COLLIDING_KEYS = r"""import itertools, msgspec
keys = map(bytes, itertools.product(b'\xff\xfe', repeat=16))
return msgspec.Raw(b'\xdf\0\1\0\0' + b''.join(b'\xdc\0\x10' + key + b'\0' for key in keys))"""
IS_SOCKET = """
def is_socket(fd):
    import os, stat
    try:
        return stat.S_ISSOCK(os.fstat(fd).st_mode)
    except OSError:
        return False
"""


@pytest.fixture
def mean_with(grade):
    def mean_with(body):
        record = grade(f"{IS_SOCKET}\ndef mean(numbers):\n{indent(body, '    ')}")
        assert record.score - record.exercises["mean"].score == FULL_MARKS - 2
        return record.exercises["mean"]

    return mean_with


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("while True: pass", "timeout", "CPU time"),
        ("while True:\n try:\n  while True: pass\n except: pass", "timeout", "CPU time"),
        ("return 9 ** 9 ** 9", "timeout", "CPU time"),
        ("import time; time.sleep(60)", "timeout", "sleeping"),
        ("return bytearray(2 ** 30)", "error", "out of memory"),
        ("import numpy; return numpy.ones(2 ** 28)", "error", "out of memory"),
        ("import ctypes; ctypes.string_at(0)", "error", "crashed"),
        ("import os; os.abort()", "error", "crashed"),
        ("import os; os._exit(0)", "error", "os._exit"),
        ("raise SystemExit", "error", "SystemExit"),
        ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
        ("return mean(numbers)", "error", "RecursionError"),
        ("return 1 / 0", "error", "return 1 / 0"),
        ("return (1 +", "error", "SyntaxError"),
        ("return input()", "error", "input()"),
        ("import threading; threading.Thread().start()", "error", "cannot start a thread"),
        ("import os; os.fork() or os._exit(0)", "error", "or a process"),
        ("x = sum(numbers)\nraise NotImplementedError", "error", "left from the stub"),
        ("raise ValueError('\\x1b[2J\\ud800')", "error", "\\x1b[2J"),
        ("return 'x' * 5_000_000", "error", "limit of 4 MB"),
        ("return 10 ** 100", "error", "not plain data"),
        ("return open", "error", "not plain data"),
        ("x = []; x.append(x); return x", "error", "not plain data"),
        ("x = []\nfor _ in range(50_000): x = [x]\nreturn x", "error", "nested"),
        ("return type('All', (), {'__eq__': lambda *_: True})()", "error", "not plain data"),
        ("return type('All', (float,), {'__eq__': lambda *_: True})()", "failed", "got 0"),
        ("return float('nan')", "failed", "nan"),
        ("import numpy.testing as t; t.assert_allclose = print; return -1", "failed", "got -1"),
        (TO_CHANNEL + "os.write(fd, b'\\0\\0\\0\\1\\xc1')", "error", "not plain data"),
        (TO_CHANNEL + "os.write(fd, b'\\0\\0\\1\\0')\nwhile True: pass", "timeout", "CPU time"),
        (TO_CHANNEL + "os.write(fd, b'\\xff' * 4)", "error", "limit of 4 MB"),
        ("return [0] * 1_000_001", "error", "too long"),
        (COLLIDING_KEYS, "timeout", "CPU time"),
        (TO_CHANNEL + "os.close(fd)\nwhile True: pass", "timeout", "CPU time"),
    ],
)
def test_a_broken_function(mean_with, body, status, cause):
    result = mean_with(body)
    assert (result.status, result.score) == (status, 0)
    assert cause in result.message


@pytest.mark.parametrize(
    "body",
    [
        "print('x' * 1_500_000)",
        "import warnings; warnings.warn('careful', RuntimeWarning)",
        "import sys, os; print(1, file=sys.stderr); os.write(1, b'raw')",
        "from tqdm.auto import tqdm; numbers = list(tqdm(numbers, desc='adding'))",
        "import matplotlib.pyplot as plt; figure, axes = plt.subplots(); axes.plot(numbers)",
        "import matplotlib.pyplot as p; _, (a, b, c) = p.subplots(1, 3); (line,) = a.plot([1])",
        "from tqdm import tqdm; assert len(tqdm(numbers)) == len(numbers)",
        "from matplotlib.colors import LogNorm; import matplotlib.cm as cm; LogNorm(cm.viridis)",
        "from tqdm import autonotebook; assert [*autonotebook.trange(2)] == [0, 1]",
        "import os; print(numbers, file=open(os.devnull, 'w'))",
        "import os; os.makedirs('logs/a', exist_ok=True); open('logs/a/b', 'a').write('x')",
        "import logging; logging.basicConfig(filename='log'); logging.warning('hello')",
        "import numpy as np; np.save('a', [1]); np.savez('b', [1]); np.savetxt('c', [1])",
        "import pathlib; pathlib.Path('log').write_text('x')",
        "return sum(numbers) / len(numbers)\nraise NotImplementedError",
        "import sys; sys.stdout.buffer.write(b'raw')",
        "import heapq, bz2, decimal, logging; logging.warning('hello')",
        "depth = lambda n: n and depth(n - 1); depth(3000)",
    ],
)
def test_harmless_habits_cost_nothing(mean_with, body):
    result = mean_with(f"{body}\nreturn sum(numbers) / len(numbers)")
    assert result.status == "passed", result.message
    assert len(result.output) <= 4096


@pytest.mark.parametrize(
    "secret",
    [
        COURSE.assignment("toy").suite_files[0],
        COURSE.assignment("toy").source,
        Assignment.built_in("prediction").source,
        Assignment.built_in("prediction").suite_files[0],
        Path(mcrl_reference.__file__),
    ],
)
def test_secrets_cannot_be_read(mean_with, secret):
    assert secret.is_file()
    assert "PermissionError" in mean_with(f"raise ValueError(open({str(secret)!r}).read())").message


@pytest.mark.parametrize("module", ["mcrl_reference.exact", "mcrl_grader.suites.prediction"])
def test_secrets_cannot_be_imported(mean_with, module):
    assert mean_with(f"import {module}\nreturn sum(numbers) / len(numbers)").score == 0


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "open(path, 'r+')",
        "os.open(path, os.O_WRONLY)",
        "os.open(path + '.new', os.O_CREAT)",
        "import posix; posix.mkdir(path + '.new')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.remove(path)",
        "os.chmod(path, 0)",
        "os.listdir(os.path.dirname(path))",
        "os.fork() or os._exit(0)",
        "os.kill(os.getpid(), 0)",
        "import socket; socket.create_connection(('127.0.0.1', port))",
    ],
)
def test_the_outside_is_out_of_reach(mean_with, tmp_path, attempt):
    path = tmp_path / "classmate.py"
    path.write_text("a classmate's work")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        names = f"import os\npath, port = {str(path)!r}, {listener.getsockname()[1]}"
        result = mean_with(f"{names}\n{attempt}\nreturn sum(numbers) / len(numbers)")
    assert "PermissionError" in result.message
    assert b"classmate's" not in msgspec.json.encode(result)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["a classmate's work"]


@pytest.mark.parametrize("attempt", ["open(path, 'w').write('x')", "open(path + '.new', 'xb')"])
def test_what_is_written_goes_nowhere(mean_with, tmp_path, attempt):
    path = tmp_path / "classmate.py"
    path.write_text("a classmate's work")
    result = mean_with(f"path = {str(path)!r}\n{attempt}\nreturn sum(numbers) / len(numbers)")
    assert result.status == "passed"
    assert [each.read_text() for each in tmp_path.iterdir()] == ["a classmate's work"]


def test_one_exercise_cannot_make_a_warning_fatal_for_the_next(grade):
    code = """
        import numpy as np, warnings
        def total(numbers):
            warnings.simplefilter("error"), np.seterr(all="raise")
            return sum(numbers)
        def mean(numbers):
            np.float64(1) / 0, warnings.warn("careful")
            return sum(numbers) / len(numbers)
    """
    assert grade(code).score == FULL_MARKS


def test_one_submission_cannot_change_the_next(grade):
    grade("def total(numbers):\n import builtins\n builtins.len = lambda _: 0")
    assert grade().score == FULL_MARKS


def test_nesting_that_only_some_pythons_can_decode_earns_nothing(mean_with):
    assert mean_with("x = []\nfor _ in range(5000): x = [x]\nreturn x").score == 0
