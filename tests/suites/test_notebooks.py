import pytest
from nbclient import NotebookClient

from mcrl_grader.course import source
from mcrl_grader.course.layout import BUILT_IN, Assignment


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_solution_notebook_runs_in_a_real_kernel_and_draws_figures(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MCRL_SCALE", "0.01")
    book = source.notebook(Assignment.built_in(name), solutions=True)
    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
