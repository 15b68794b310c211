"""No grade is exported that Canvas would pass on to a teammate who has another."""

import pytest

from mcrl_grader.commands.correct import correct
from mcrl_grader.commands.export import export
from term import Term, read_rows, work

PEOPLE = (("al", "Red"), ("bo", "Red"), ("cy", ""), ("di", "Blue"), ("ed", "Blue"))
GROUP_SET = "name,canvas_user_id,login_id,group_name\n" + "".join(
    f"Fixture {name},{number},{name},{group and f'{group} Pals'}\n"
    for number, (name, group) in enumerate(PEOPLE, 1)
)
GRADEBOOK = "Student,ID,SIS Login ID,Sums (7)\nPoints Possible,,,10\n" + "".join(
    f'"{name}, Fixture",{number},{name},\n' for number, (name, _) in enumerate(PEOPLE, 1)
)


def marked_term(folder, roster, file="red_pals_1_9_sums.py"):
    term = Term(folder)
    term.grade({file: work(), "cyfixture_3_9_sums.py": work(False)}, roster=roster)
    term.type("al", exercise="why", mark=2)
    term.type("cy", exercise="why", mark=1)
    return term


def posted(term, sheet=GRADEBOOK, **options):
    into, filled = term.folder / "into.csv", term.folder / "filled.csv"
    into.write_text(sheet)
    export(term.out, "sums", into, filled, **options)
    return {row["SIS Login ID"]: float(row["Sums (7)"]) for row in read_rows(filled) if row["ID"]}


@pytest.mark.parametrize(
    ("name", "is_group"),
    [
        ("red_pals", True),
        ("teamfixture", True),
        ("team_2", True),
        ("alfixture", False),
        ("fixture", False),
        ("FixtureAl", False),
    ],
)
def test_a_zero_for_someone_who_may_be_a_teammate_is_held(tmp_path, name, is_group, capsys):
    term = marked_term(tmp_path, GRADEBOOK, f"{name}_1_9_sums.py")
    term.type("bo", override=0)
    assert posted(term) == {"al": 10, "cy": 3} | ({} if is_group else {"bo": 0})
    assert ("--individually" in capsys.readouterr().out) == is_group
    assert posted(term, individually=True) == {"al": 10, "bo": 0, "cy": 3}


def test_a_group_is_posted_only_with_one_grade(tmp_path):
    term = marked_term(tmp_path, GROUP_SET)
    term.type("di", override=0)
    assert posted(term) == {"al": 10, "bo": 10, "cy": 3}
    term.type("ed", override=0)
    correct(term.out, "sums", student="bo", add=-1)
    rest = {"cy": 3, "di": 0, "ed": 0}
    assert posted(term) == rest
    assert posted(term, GRADEBOOK.replace("bo,\n", "bo,EX\n")) == rest | {"al": 10}
    assert posted(term, individually=True) == rest | {"al": 10, "bo": 9}


@pytest.mark.parametrize("roster", [GRADEBOOK, None])
@pytest.mark.parametrize("submitter", [1, 2])
def test_a_resubmission_without_the_group_set_is_still_the_groups(tmp_path, roster, submitter):
    term = marked_term(tmp_path, GROUP_SET)
    term.grade({f"red_pals_{submitter}_10_sums.py": work(False)}, roster=roster)
    assert posted(term) == {"al": 4, "bo": 4, "cy": 3}
