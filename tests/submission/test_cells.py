import json
import tracemalloc

import pytest

from mcrl.submission import MAX_CELLS, MAX_CODE_BYTES, MAX_FILE_BYTES, Unreadable, read_cells

CODE = "# γ\ndef f():\n    return 1\n"


def notebook(*cells, **fields):
    return json.dumps({"cells": list(cells), **fields}).encode()


def code(source=CODE, **fields):
    return {"cell_type": "code", "source": source, **fields}


SAVES = {
    "plain": ("a.py", CODE.encode()),
    "upper case": ("Control.PY", CODE.encode()),
    "bom and crlf": ("a.py", CODE.replace("\n", "\r\n").encode("utf-8-sig")),
    "cr": ("a.py", CODE.replace("\n", "\r").encode()),
    "string source": ("control (1).IPYNB", notebook(code())),
    "list source": ("a.ipynb", notebook(code(CODE.splitlines(True)))),
    "notebook bom": ("a.ipynb", b"\xef\xbb\xbf" + notebook(code(CODE.replace("\n", "\r\n")))),
    "notebook as py": ("a.py", notebook(code())),
    "other kernel": ("a.ipynb", notebook(code(), metadata={"kernelspec": {"name": "conda-x"}})),
    "markdown": ("a.ipynb", notebook({"cell_type": "markdown", "source": "x = 1"}, code())),
    "nbformat 3": (
        "a.ipynb",
        json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": CODE}]}]}).encode(),
    ),
}


@pytest.mark.parametrize("save", SAVES)
def test_every_way_of_saving_gives_the_same_code(save):
    assert [cell.source.rstrip() for cell in read_cells(*SAVES[save])] == [CODE.rstrip()]


def test_a_coding_line_is_obeyed():
    [cell] = read_cells("a.py", "# coding: latin-1\nx = 'é'\n".encode("latin-1"))
    assert "'é'" in cell.source


REFUSALS = [
    ("a.py", b"", "empty"),
    ("a.ipynb", b"\xef\xbb\xbf \r\n", "empty"),
    ("a.ipynb", b"%PDF-1.7 \xff", "PDF"),
    ("a.py", b"<!DOCTYPE html><html>", "web page"),
    ("a.ipynb", notebook(code())[:-9], "cut off"),
    ("a.ipynb", CODE.encode(), "not a notebook"),
    ("a.ipynb", b"[1]", "no list of cells"),
    ("a.ipynb", b'{"cells": 3}', "no list of cells"),
    ("a.ipynb", notebook(3), "not a cell"),
    ("a.ipynb", notebook(code([1])), "does not hold text"),
    ("a.py", CODE.encode("utf-16"), "NUL"),
    ("a.py", b"x = 1\n\n# \xe9", "UTF-8"),
    ("a.py", b"# coding: hex\n", "UTF-8"),
    ("a.txt", b"x = 1", "neither"),
    ("a.ipynb", b"[" * 150 + b"]" * 150, "nested"),
    ("a.ipynb", b"[" * 100_000, "nested"),
    ("a.py", b"#" * (MAX_CODE_BYTES + 1), "1 MB of code"),
    ("a.ipynb", notebook(*[code("#" * 600_000)] * 2), "1 MB of code"),
    ("a.ipynb", notebook(*[{}] * (MAX_CELLS + 1)), "10,000 cells"),
]


@pytest.mark.parametrize(("name", "data", "cause"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_a_refusal_names_its_cause(name, data, cause):
    with pytest.raises(Unreadable, match=cause):
        read_cells(name, data)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(Unreadable, match="64 MB"):
        read_cells("a.ipynb", bytes(MAX_FILE_BYTES + 1))


def test_hostile_json_is_refused_before_it_is_built():
    data = b'{"cells": [' + b"[]," * 1_000_000 + b"[]]}"
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match="JSON values"):
            read_cells("a.ipynb", data)
        assert tracemalloc.get_traced_memory()[1] < 3 * len(data)
    finally:
        tracemalloc.stop()


def test_large_saved_output_is_skipped_and_code_is_untouched():
    lines = ['x = {"text": ["a", "b"], "y": "c"}\n', ": [1]\n"]
    data = notebook(code(lines, outputs=[{"text": ["1, 2\n"] * 300_000}]))
    assert read_cells("a.ipynb", data) == [("cell 1", "".join(lines), False)]
