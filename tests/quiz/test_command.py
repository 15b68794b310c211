"""`mcrl-grader quiz` as an instructor runs it, and what students and importers get from it."""

import json
import re
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

import printed_quiz
from browser import browser, page  # noqa: F401
from mcrl_grader import cli
from mcrl_grader.course.layout import KIT
from mcrl_grader.quiz.folder import PAPERS, PRACTICE

FEW = ("--topic", "discounted_return,coverage,wrong_line", "--versions", "3")
GUIDE = Path(__file__).parents[2] / "docs" / "quiz.md"
OWN_KIND = """
from mcrl_grader.quiz import *

@kind("own", {title!r})
def own(rng):
    n = rng.randrange({size})
    return Problem([f"{text} {{n}}"], {answer}, [(n + k, {text!r}) for k in (1, 2, 3)], [{text!r}])
"""


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["mcrl-grader", "quiz", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        shown = "".join(capsys.readouterr())
        assert stopped.value.code == code, shown
        return shown

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "quiz"


@pytest.fixture
def own_kind(tmp_path):
    def write(title="Own", text="Which?", answer="n", size=500):
        path = tmp_path / "kinds.py"
        source = OWN_KIND.format(title=title, text=text, answer=answer, size=size)
        path.write_text(source, encoding="utf-8")
        return "--kinds", path, "--topic", "own"

    return write


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def questions(folder):
    return json.loads((folder / "questions.json").read_bytes())


def canvas_files(folder):
    with zipfile.ZipFile(folder / "canvas.zip") as archive:
        return {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}


def test_the_seed_is_secret_kept_and_decides_the_quiz(run, out, tmp_path):
    assert "warning" not in run("--out", out, *FEW)
    first, seed = contents(out), int((out / ".seed").read_text())
    run("--out", out, *FEW)
    run("--out", tmp_path / "same", "--seed", seed, *FEW)
    assert contents(out) == contents(tmp_path / "same") == first
    assert [name for name, data in first.items() if str(seed).encode() in data] == [".seed"]
    assert [name for name in first if (out / name).stat().st_mode & 0o077] in ([PRACTICE], [])

    assert "could guess" in run("--out", out, "--seed", 1, *FEW)
    other = contents(out)
    assert other["questions.json"] != first["questions.json"]
    assert (other[".seed"], other[PRACTICE]) == (first[".seed"], first[PRACTICE])

    (out / ".seed").unlink()
    assert "is gone" in run("--out", out, *FEW, code=2)


def test_more_versions_or_other_topics_leave_a_question_as_it_was(run, out):
    run("--out", out, *FEW)
    before = [(each["text"], each["letter"]) for each in questions(out) if each["number"] == 2]
    run("--out", out, "--topic", "coverage", "--versions", 5)
    assert [(each["text"], each["letter"]) for each in questions(out)][:3] == before


def test_the_papers_and_the_kit_hold_no_answer(run, out):
    run("--out", out, *FEW)
    papers = (out / PAPERS).read_text(encoding="utf-8")
    for each in questions(out):
        assert not any(line in papers for line in each["feedback"] + each["steps"])
    assert set(re.findall(r"<li[^>]*><b[^>]*>", papers)) == {"<li><b>"}
    assert not any("mcrl_grader.quiz" in file.read_text("utf-8") for file in KIT.rglob("*.py"))


def test_no_practice_question_is_in_the_quiz_even_when_a_kind_runs_out(run, out, own_kind):
    assert "ran out" in run("--out", out, *own_kind(size=12), "--versions", 20)
    practice = set(re.findall(r"Which\? \d+", (out / PRACTICE).read_text(encoding="utf-8")))
    asked = {each["text"] for each in questions(out)}
    assert (len(practice), len(asked), practice & asked) == (8, 4, set())


def test_a_short_quiz_spreads_over_its_topics(run, out):
    run("--out", out, "--topic", "Control", "--topic", "off-policy", "--length", 4, "--versions", 1)
    assert [each["topic"] for each in questions(out)] == ["control"] * 2 + ["off_policy"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--topic", "contrl"], "Did you mean 'control'?"),
        (["--topic", "control", "--length", 9], "more than the 3 kinds"),
        (["--versions", 0], "--versions"),
        (["--versions", 10**6], "--versions"),
        (["--kinds", "absent.py"], "is not a file"),
    ],
)
def test_bad_options_write_nothing(run, out, arguments, message):
    assert message in run("--out", out, *arguments, code=2)
    assert not out.exists()


def test_out_replaces_only_what_a_quiz_wrote(run, out, tmp_path):
    (tmp_path / "moodle.xml").write_text("mine")
    assert "not a quiz's folder" in run("--out", tmp_path, *FEW, code=2)
    assert "is a file" in run("--out", tmp_path / "moodle.xml", *FEW, code=2)
    assert contents(tmp_path) == {"moodle.xml": b"mine"}

    run("--out", out, *FEW)
    (out / PAPERS).write_text("edited")
    before = contents(out)
    assert PAPERS in run("--out", out, "--topic", "coverage", code=2)
    assert contents(out) == before


def test_canvas_gets_a_group_for_each_kind_with_the_key_and_feedback(run, out):
    run("--out", out, *FEW)
    files = canvas_files(out)
    listed = [file.get("href") for file in files["imsmanifest.xml"].iterfind(".//{*}file")]
    assessment = files[listed[0]].find("{*}assessment")
    assert listed[1] == f"{assessment.get('ident')}/assessment_meta.xml"
    assert files[listed[1]].findtext("{*}hide_results") == "always"
    groups = assessment.findall("{*}section/{*}section")
    assert [group.findtext(".//{*}selection_number") for group in groups] == ["1"] * 3
    assert len({item.get("ident") for item in assessment.iterfind(".//{*}item")}) == 9
    for each in questions(out):
        item = groups[each["number"] - 1].findall("{*}item")[each["version"] - 1]
        texts = {
            node.get("ident"): printed_quiz.plain(node.findtext(".//{*}mattext"))
            for tag in ("response_label", "itemfeedback")
            for node in item.iterfind(f".//{{*}}{tag}")
        }
        _, *by_choice, scoring = item.findall(".//{*}respcondition")
        assert texts[scoring.findtext(".//{*}varequal")] == each["answer"]
        assert scoring.findtext("{*}setvar") == "100"
        assert [
            (texts[rule.findtext(".//{*}varequal")], texts[rule[1].get("linkrefid")])
            for rule in by_choice
        ] == list(zip(each["choices"], map(unmarked, each["feedback"]), strict=True))


def test_moodle_gets_a_category_for_each_kind_with_the_key_and_feedback(run, out):
    run("--out", out, *FEW, "--title", "On/off")
    entries = list(ElementTree.parse(out / "moodle.xml").getroot())
    assert [entry.get("type") for entry in entries] == (["category"] + ["multichoice"] * 3) * 3
    assert re.fullmatch(
        r"\$course\$/top/On//off \w{6}/01 A discounted return", entries[0].findtext("category/text")
    )
    for each in questions(out):
        answers = entries[4 * (each["number"] - 1) + each["version"]].findall("answer")
        assert [
            (a.get("fraction"), *(printed_quiz.plain(text.text) for text in a.iter("text")))
            for a in answers
        ] == [
            ("100" if choice == each["answer"] else "0", choice, unmarked(feedback))
            for choice, feedback in zip(each["choices"], each["feedback"], strict=True)
        ]


def unmarked(text):
    return re.sub(r"[_^]\{(.*?)\}", r"\1", text)


def test_an_instructors_text_stays_text(run, out, own_kind):
    hostile = "<img src=x> ]]> & \x07"
    run("--out", out, *own_kind(title=hostile, text=hostile), "--title", hostile, "--versions", 1)
    for name in (PAPERS, PRACTICE, "key.html"):
        assert "<img" not in (out / name).read_text(encoding="utf-8")
    shown = [
        *ElementTree.parse(out / "moodle.xml").iterfind(".//*[@format='html']/text"),
        *(node for file in canvas_files(out).values() for node in file.iterfind(".//{*}mattext")),
    ]
    assert sum("&lt;img" in node.text for node in shown) == 10
    assert not any("<img" in node.text for node in shown)


def test_the_guides_kind_works(run, out, tmp_path):
    path = tmp_path / "kinds.py"
    path.write_text(re.search(r"(?s)```python\n(.*?)```", GUIDE.read_text("utf-8"))[1], "utf-8")
    assert "td_update" in run("--kinds", path, "--list")
    assert "warning" not in run("--out", out, "--kinds", path, "--topic", "td_update")
    assert len({each["text"] for each in questions(out)}) == 10


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("0.5", "0.5 is not exact"),
        ("1 // 0", "on line 7. ZeroDivisionError"),
        ("n + 1", "a mistake gives the right answer"),
        ("(", "SyntaxError"),
    ],
)
def test_a_faulty_kind_is_explained(run, out, own_kind, answer, message):
    assert message in run("--out", out, *own_kind(answer=answer), code=2)
    assert not out.exists()


def test_a_kind_whose_key_stands_out_gets_a_warning(run, out, own_kind):
    assert "points to the key" in run("--out", out, *own_kind())


def test_the_practice_page_answers_at_once_and_asks_the_network_nothing(run, out, page):  # noqa: F811
    run("--out", out, *FEW)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((out / PRACTICE).as_uri())
    page.select_option("#topic", "prediction")
    question = page.locator("article:visible")
    choices, verdict = question.locator(".choices span"), question.locator(".verdict")

    def right_place():
        shown = [printed_quiz.value(text) for text in choices.all_inner_texts()]
        asked = printed_quiz.Printed(question.locator(".text").inner_html(), shown)
        return shown.index(printed_quiz.discounted_return(asked))

    assert not question.locator("details").is_visible()
    choices.nth((right_place() + 1) % 4).click()
    assert verdict.inner_text().startswith("Not this one. This ")
    choices.nth(right_place()).click()
    assert verdict.inner_text() == "Right."
    assert question.locator("details li").last.is_visible()
    page.locator(".another:visible").click()
    assert verdict.inner_text() == ""
    choices.nth(right_place()).click()
    assert page.inner_text("#score") == "1 of 2 right at the first try"
    assert (requests, errors) == ([(out / PRACTICE).as_uri()], [])
