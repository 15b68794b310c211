import pytest

from mcrl_grader.api import Wrong
from mcrl_grader.api.shapes import shaped


def test_a_whole_float_fits_an_int():
    assert shaped([{1.0: [2.0, True]}], dict[int, tuple[int, bool]]) == [{1: (2, True)}]
    with pytest.raises(Wrong, match="shape"):
        shaped([2.5], int)
