import json
import os
import stat
import tracemalloc
import zipfile

import pytest

from archives import zipped
from mcrl.submission import MAX_FILE_BYTES, Unreadable
from mcrl_grader.course import source
from mcrl_grader.course.layout import BUILT_IN, Assignment
from mcrl_grader.course.simulation import as_notebook
from mcrl_grader.errors import UserError
from mcrl_grader.intake import Missing, find_submissions, search, submission_from, tree
from mcrl_grader.records import Origin

SOURCE = """# %%
import numpy as np
# %%
def first(x):
    ### BEGIN SOLUTION
    return x
    ### END SOLUTION
# %%
def second(x):
    ### BEGIN SOLUTION
    return -x
    ### END SOLUTION
# %%
print(first(1))
"""
STUB = """import numpy as np
def first(x):
    raise NotImplementedError
def second(x):
    raise NotImplementedError
print(first(1))
"""
HALF = STUB.replace("raise NotImplementedError", "return x", 1)
WORK = HALF.replace("raise NotImplementedError", "return -x")


def unpacked(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture(params=["folder", "zip"])
def find(request, tmp_path):
    """The submissions in a class of these files, by student."""

    def find(files, **options):
        if request.param == "zip":
            path = unpacked(tmp_path, {"class.zip": zipped(files)}) / "class.zip"
        else:
            path = unpacked(tmp_path / "class", files)
        options.setdefault("source", unpacked(tmp_path, {"source.py": SOURCE}) / "source.py")
        return {each.student: each for each in find_submissions(path, "control", **options)}

    return find


@pytest.fixture
def read(find):
    """Read one student's files, checking that a classmate is unaffected."""

    def read(files, **options):
        files = {f"s001/{name}": content for name, content in files.items()}
        found = find({**files, "s002/control.py": WORK}, **options)
        assert found["s002"].candidates() == [("control.py", WORK.encode())]
        return found["s001"].candidates()

    return read


RELEASE = {
    "mcrl/control.py": STUB,
    "mcrl/prediction.py": WORK,
    "mcrl/src/mcrl/__init__.py": "",
    "mcrl/src/mcrl/public/control.py": "PROBES = 1",
    "mcrl/env/pyvenv.cfg": "",
    "mcrl/env/bin/control.py": "x = 1",
    "mcrl/.ipynb_checkpoints/control-checkpoint.ipynb": as_notebook(HALF),
}


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"control (1).ipynb": as_notebook(WORK)}, "control (1).ipynb"),
        ({"Control.PY": WORK, "notes.pdf": "%PDF"}, "Control.PY"),
        ({"a/b/control.py": WORK}, "control.py"),
        ({"homework 2.py": WORK, "prediction.py": HALF}, "homework 2.py"),
        ({"w.zip": zipped({"w/control.py": WORK, "__MACOSX/w/._control.py": "\0"})}, "control.py"),
        ({"w.zip": zipped({"w\\control.py": WORK})}, "control.py"),
        ({"control.py": STUB, "control.ipynb": as_notebook(HALF)}, "control.ipynb"),
        ({"control.py": HALF, "control.ipynb": as_notebook(STUB)}, "control.py"),
        ({"control.py": HALF, "control.ipynb": as_notebook(WORK)}, "control.ipynb"),
        ({"control.py": STUB, "control.ipynb": as_notebook("def first(y): 0")}, "control.ipynb"),
        ({"control.py": WORK, "control.ipynb": as_notebook(WORK)}, "control.ipynb"),
        ({"control.py": STUB, "mine.ipynb": as_notebook(WORK)}, "mine.ipynb"),
        ({"control.py": STUB, "w.zip": zipped({"control (1).py": WORK})}, "control (1).py"),
        ({"control.py": HALF, "plots.py": "x = 1", "test_control.py": "y = 1"}, "control.py"),
        ({"control.py": STUB + "print(2)", "control.ipynb": as_notebook(HALF)}, "control.ipynb"),
        ({"control.py": STUB, "test_control.py": "y = 1", "mine.py": HALF}, "mine.py"),
        ({"control.py": WORK, "data.zip": "damaged"}, "control.py"),
        ({"control/a.py": WORK, "prediction/b.py": HALF, "control/timestamp.txt": ""}, "a.py"),
        ({**RELEASE, "mcrl/control.ipynb": as_notebook(WORK)}, "control.ipynb"),
    ],
)
def test_the_worked_file_is_chosen(read, files, chosen):
    assert [name for name, _ in read(files)] == [chosen]


@pytest.mark.parametrize("worked", ["importance_sampling.py", "importance_sampling.ipynb", "a.py"])
def test_one_answer_in_the_real_release_is_found(tmp_path, worked):
    assignment = Assignment.built_in("importance_sampling")
    files = {
        "importance_sampling.py": source.stub_text(assignment),
        "importance_sampling.ipynb": json.dumps(source.notebook(assignment)),
        "test_importance_sampling.py": "def test_it(): pass",
    }
    stub = files.get(worked, files["importance_sampling.py"])
    files[worked] = stub.replace("raise NotImplementedError", "return True", 1)
    assert (
        submission_from(unpacked(tmp_path, files), "s001", assignment.name).candidates()[0][0]
        == worked
    )


def test_a_stub_is_recognised_without_the_source(read, tmp_path):
    files = {"control.ipynb": as_notebook(STUB), "control.py": HALF}
    assert read(files, source=tmp_path / "absent")[0][0] == "control.py"


@pytest.mark.parametrize(
    "files",
    [
        {"control.py": WORK, "control (1).py": WORK.replace("-x", "x")},
        {"control.py": WORK + "first = second\n", "control.ipynb": as_notebook(WORK)},
        {"control.py": HALF + "print(2)\n", "final.py": WORK},
        {"a.py": WORK, "b.py": "first = abs"},
    ],
)
def test_different_worked_files_are_all_candidates(read, files):
    assert {name for name, _ in read(files)} == set(files)


def test_too_many_candidates_are_listed(read):
    files = {f"control ({n}).py": f"{WORK}x = {n}" for n in range(5)}
    with pytest.raises(Unreadable, match="Several") as refusal:
        read(files)
    assert all(name in str(refusal.value) for name in files)


@pytest.mark.parametrize("name", ["prediction.py", "off_policy_control.py", "Bandits (1).py"])
def test_another_assignment_is_not_graded_in_its_place(read, name):
    with pytest.raises(Missing) as refusal:
        read({name: WORK}, other_assignments=["bandits"])
    assert name in str(refusal.value)


def encrypted():
    data = bytearray(zipped({"control.py": WORK}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def link_entry():
    info = zipfile.ZipInfo("control.py")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({info: "../s002/control.py"})


def bomb():
    data = bytearray(zipped({"padding": "0", "control.py": WORK}))
    size = data.index(b"PK\x01\x02") + 24
    data[size : size + 4] = (2**31).to_bytes(4, "little")
    return bytes(data)


def nested(levels):
    return zipped({"z.zip": nested(levels - 1)} if levels else {"control.py": WORK})


REFUSALS = {
    "leaves its folder": lambda: {"w.zip": zipped({"../control.py": WORK})},
    "path that leaves": lambda: {"w.zip": zipped({"/tmp/x": "", "control.py": WORK})},
    "password": lambda: {"w.zip": encrypted()},
    "link": lambda: {"w.zip": link_entry()},
    "unpacks to more": lambda: {"w.zip": bomb()},
    "unusual method": lambda: {"w.zip": zipped({"control.py": WORK}, zipfile.ZIP_BZIP2)},
    "damaged": lambda: {"w.zip": zipped({"control.py": WORK})[:-30], "control.py": STUB},
    "w.zip": lambda: {"w.zip": "damaged", "control.py": "print(1)"},
    "more than 4 zips": lambda: {"w.zip": nested(5)},
    "nested more than": lambda: {"a/" * 20 + "control.py": WORK},
    "control.ipynb": lambda: {"control.ipynb": as_notebook(WORK)[:-9], "control.py": STUB},
    "too many files": lambda: {"w.zip": zipped({f"{i}" + "x" * 60_000: "" for i in range(150)})},
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_submission_is_refused_alone(read, cause):
    with pytest.raises(Unreadable, match=cause):
        read(REFUSALS[cause]())


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "control.py").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    tracemalloc.start()
    with pytest.raises(Unreadable, match="larger than"):
        submission_from(tmp_path, "s001", "control").candidates()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < tree.MB


def test_too_many_files_are_refused(read, monkeypatch):
    monkeypatch.setattr(search, "MAX_ENTRIES", 5)
    with pytest.raises(Unreadable, match="more than 5 files"):
        read({f"{name}/{name}.txt": "" for name in "abcd"} | {"control.py": WORK})


def test_a_path_out_of_a_students_folder_in_the_download(tmp_path):
    files = {"s001/../s002/control.py": STUB, "s001/control.py": WORK, "s002/control.py": WORK}
    unpacked(tmp_path, {"class.zip": zipped(files)})
    first, second = find_submissions(tmp_path / "class.zip", "control")
    assert second.candidates()[0][1] == WORK.encode()
    with pytest.raises(Unreadable, match="leaves"):
        first.candidates()


def test_links_and_pipes_are_never_opened(tmp_path):
    unpacked(tmp_path, {"good/control.py": WORK, "file/a": "", "inner/a": "", "pipe/a": ""})
    (tmp_path / "file/control.py").symlink_to(tmp_path / "good/control.py")
    (tmp_path / "inner/work").symlink_to(tmp_path / "good")
    (tmp_path / "whole").symlink_to(tmp_path / "good")
    os.mkfifo(tmp_path / "pipe/control.py")
    found = {each.student: each for each in find_submissions(tmp_path, "control")}
    found["direct"] = submission_from(tmp_path / "whole", "direct", "control")
    for student in ("file", "inner", "whole", "pipe", "direct"):
        with pytest.raises(Unreadable, match=r"link|not an ordinary file"):
            found[student].candidates()


def test_a_folder_that_cannot_be_listed(tmp_path):
    unpacked(tmp_path, {"s001/control.py": WORK, "s002/control.py": WORK})
    first, _ = find_submissions(tmp_path, "control")
    (tmp_path / "s001").rename(tmp_path / "gone")
    with pytest.raises(Unreadable, match="cannot be read"):
        first.candidates()


CANVAS = {
    "onefixture_101_9001_control-1.py": WORK,
    "twofixturé_LATE_102_9002_Control (2).ipynb": as_notebook(WORK),
    "twofixturé_LATE_102_9003_control.py": STUB,
    "threefixture_103_text.html": "<p>see e-mail</p>",
}


@pytest.mark.parametrize("wrapper", ["", "submissions/"])
def test_canvas(find, wrapper):
    found = find({wrapper + name: content for name, content in CANVAS.items()})
    assert list(found) == ["onefixture_101", "threefixture_103", "twofixturé_102"]
    late = found["twofixturé_102"]
    assert (late.origin.lms, late.origin.lms_id, late.origin.late) == ("canvas", "102", True)
    assert late.candidates()[0][0] == "Control (2).ipynb"
    assert not found["onefixture_101"].origin.late
    with pytest.raises(Missing):
        found["threefixture_103"].candidates()


def test_anonymous_canvas(find):
    found = find({"LATE_anon_aB3dE_9_control.py": WORK, "anon_12345_8_control.py": HALF})
    assert {student: each.origin.late for student, each in found.items()} == {
        "anon_12345": False,
        "anon_aB3dE": True,
    }


@pytest.mark.parametrize("joint", ["/", "_", "_/"])
def test_moodle(find, joint):
    found = find(
        {
            f"Fixture Ünë_7_assignsubmission_file{joint}control.py": WORK,
            f"Fixture Ünë_7_assignsubmission_onlinetext{joint}onlinetext.html": "",
            f". Ünë_8_assignsubmission_file{joint}w.zip": zipped({"control.py": HALF}),
        }
    )
    [one_name] = [student for student in found if student.startswith("Ünë_8-")]
    assert {student: each.candidates()[0][1].decode() for student, each in found.items()} == {
        "Fixture Ünë_7": WORK,
        one_name: HALF,
    }


@pytest.mark.parametrize(
    "name", ["all/s001/control.py", "s001/control.py", "s001/control/control.py"]
)
def test_a_zipped_folder_is_unwrapped_but_a_class_of_one_is_not(tmp_path, name):
    unpacked(tmp_path, {"class.zip": zipped({name: WORK, "__MACOSX/x": ""})})
    assert [each.student for each in find_submissions(tmp_path / "class.zip", "control")] == [
        "s001"
    ]


def test_student_ids_are_safe_and_distinct(find):
    names = ["feedback", "Grades.csv", "a\x1b[2J", "a\x1b[3J", "Smith, Jr.", "é", "e\u0301", "É"]
    found = find({f"{name}/control.py": WORK for name in names})
    folded = {student.casefold() for student in found}
    assert len(folded) == len(names)
    assert not folded & {"feedback", "grades.csv"}
    assert "Smith, Jr." in found
    assert all(student.isprintable() for student in found)


@pytest.mark.parametrize(
    "roster",
    [
        "Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,\n"
        '"One, Fixture",101,1,s001,A\n"Four, Fixture",104,4,s004,A\n',
        "ID;Name\ns001;Fixture One\ns004;Fixture Four\n",
        "id,canvas id\ns001,101\ns004,104\n",
    ],
)
def test_a_roster_gives_ids_and_absentees(find, tmp_path, roster, capsys):
    found = find(CANVAS, roster=unpacked(tmp_path, {"roster.csv": roster}) / "roster.csv")
    assert list(found) == ["s001", "s004", "threefixture_103", "twofixturé_102"]
    assert (found["s001"].origin.lms_id, found["s001"].candidates()[0][0]) == (
        "101",
        "control-1.py",
    )
    assert "threefixture_103" in capsys.readouterr().err
    with pytest.raises(Missing):
        found["s004"].candidates()


def test_a_roster_names_plain_folders(find, tmp_path):
    unpacked(tmp_path, {"roster.csv": "id,name\nS001,Fixture One\n../up,Fixture Two\n"})
    found = find({"s001/control.py": WORK}, roster=tmp_path / "roster.csv")
    assert found.pop("s001").origin == Origin("s001", "Fixture One")
    [absent] = found
    assert "/" not in absent and not absent.startswith(".")


@pytest.mark.parametrize("name", ["absent", "empty", "flat", "flat/control.py", "cut.zip"])
def test_a_wrong_path_says_what_was_expected(tmp_path, name):
    unpacked(tmp_path, {"flat/control.py": WORK, "empty/.DS_Store": "", "cut.zip": "PK"})
    with pytest.raises(UserError, match=r"<student>/control\.py"):
        find_submissions(tmp_path / name, "control")


def test_one_students_file_or_nothing(tmp_path):
    unpacked(tmp_path, {"mine.py": WORK})
    assert submission_from(tmp_path / "mine.py", "s001", "control").candidates()[0][0] == "mine.py"
    with pytest.raises(Missing):
        submission_from(tmp_path / "absent", "s001", "control").candidates()


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("worked", [".py", ".ipynb"])
def test_a_built_in_assignments_untouched_twin_is_set_aside(tmp_path, name, worked):
    assignment = Assignment.built_in(name)
    script = source.read(assignment).text if worked == ".py" else source.stub_text(assignment)
    book = source.notebook(assignment, solutions=worked == ".ipynb")
    (tmp_path / f"{name}.py").write_text(script)
    (tmp_path / f"{name}.ipynb").write_text(json.dumps(book))
    assert submission_from(tmp_path, "s001", name).candidates()[0][0] == name + worked
