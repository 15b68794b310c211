import pytest

from mcrl_grader.errors import UserError
from mcrl_grader.sheets import KnownIds

KNOWN = KnownIds(["0012345", "202612000001", "Ab7", "007", "07", "42"])


@pytest.mark.parametrize(
    ("saved", "meant"),
    [("12345", "0012345"), ("12345.0", "0012345"), ("aB7", "Ab7"), ("07", "07"), ("0042", "42")],
)
def test_an_id_is_found_after_a_spreadsheet_saved_it(saved, meant):
    assert KNOWN.find(saved, "line 2") == meant
    assert KNOWN.find(f"x{saved}", "line 2") is None


@pytest.mark.parametrize(
    ("saved", "cause"), [("2.02612E+11", "rounded"), ("2,03E+11", "rounded"), ("7", "007 or 07")]
)
def test_an_id_that_is_lost_names_the_cause(saved, cause):
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        KNOWN.find(saved, "line 2")
