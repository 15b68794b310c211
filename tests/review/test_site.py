"""The site through plain forms, with no browser and no scripts."""

import re
import stat
from html import unescape

import pytest

from marking_site import QUESTION, Class, InProcess
from mcrl_grader.commands.review import review
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.grades import Hold
from mcrl_grader.records import Origin
from sample_results import failed, graded, publish, ungraded, written
from term import work

WAITS = Hold.AWAITING
FILES = {
    "ann": work(why="Order is free."),
    "bob": work(right=False, why="Order   is free."),
    "cat": work(why="It just is."),
}


@pytest.fixture
def course(tmp_path):
    course = Class(tmp_path)
    course.grade(FILES)
    return course


@pytest.fixture
def site(course):
    site = InProcess(course.out)
    yield site
    site.book.close()


def test_identical_answers_are_marked_once_and_an_item_changes_everyone(site):
    page = site.answer("ann")
    assert "<math" in page.text and "A lesson" not in page.text
    assert not re.search(r"\b(ann|bob)\b", page.text + page.request.url)
    following = site.submit(page, item=[1, 2], comment="Nearly.", note="PRIVATE")
    assert "It just is." in following.text and "for 2 identical" in following.text
    assert "Nearly." in following.text  # to use again
    assert site.scores() == {"ann": 9.333333, "bob": 3.333333, "cat": WAITS}
    assert "Every answer" in site.submit(following, give="full").text

    rubric = site.get(f"{QUESTION}/rubric")
    fields = dict(re.findall(r'name="(points-\d)" value="(.*?)"', rubric.text))
    assert set(fields.values()) == {"2/3"}
    fields |= {f"text-{item}": "Reworded" for item in (1, 2, 3)}
    site.submit(rubric, **fields | {"points-1": "0,5", "remove-2": "on"})
    assert site.scores() == {"ann": 8.5, "bob": 2.5, "cat": 9.166667}
    assert site.submit(rubric, **fields).status_code == 409

    feedback = site.follow(site.student("bob"), "Feedback page").text
    assert "Nearly." in feedback and "sum(numbers) + 1" in feedback and "safe?" in feedback
    assert "associative" in page.text  # the solution
    assert not re.search(r"SECRET|Reworded|PRIVATE|associative|\bann\b", feedback)


def test_one_of_the_identical_answers_can_be_set_apart(site):
    site.submit(site.answer("ann"), give="full")
    site.submit(site.answer("bob"), give="none", alone="on")
    site.submit(site.answer("ann"), points="1")
    assert site.scores() == {"ann": 9, "bob": 2, "cat": WAITS}
    for only, count in (("none", 1), ("part", 1), ("marked", 2), ("all&q=JUST", 1)):
        assert f"of {count}</span>" in site.get(f"{QUESTION}?only={only}").text


def test_with_variants_equal_numbers_are_not_equal_answers(tmp_path):
    course = Class(tmp_path, '[variants]\nkey = "k"\n')
    course.grade(dict.fromkeys(("ann", "bob"), work(why="It is 0.25.")))
    site = InProcess(course.out)
    site.submit(site.answer("ann"), give="full")
    assert site.scores() == {"ann": 10, "bob": WAITS}


def test_a_mark_never_lands_on_what_was_not_seen(site, course):
    mine, theirs, old = site.answer("ann"), site.answer("bob"), site.answer("cat")
    site.submit(theirs, give="none")
    refused = site.submit(mine, give="full", comment="Kept for me")
    assert refused.status_code == 409 and "Kept for me" in refused.text
    course.grade({"cat": work(why="Something else.")})
    assert site.submit(old, give="full").status_code == 409
    assert site.scores() == {"ann": 8, "bob": 2, "cat": WAITS}
    site.submit(refused, give="full")
    assert site.scores() == {"ann": 10, "bob": 4, "cat": WAITS}


def test_bad_marks_are_refused(site):
    page = site.answer("cat")
    bad = [{"points": text} for text in ("", "nan", "1e999999999", "-1", "3", "1/0", "1 1/2")]
    for fields in [*bad, {"item": "99"}, {"give": "full", "comment": "x" * 5001}]:
        assert site.submit(page, **fields).status_code in (400, 409), fields
    assert site.submit(page, give="full", comment="x" * 2_000_000).status_code == 413
    assert site.scores()["cat"] == WAITS


def test_changed_work_is_settled_from_its_queue(site, course):
    for student in ("ann", "cat"):
        site.submit(site.answer(student), points="1")
    course.grade({"ann": work(why="New words."), "cat": work(why="Others.")})
    page = site.get(re.search(r'href="([^"]*)" aria-label="Settle: Changed', site.get("").text)[1])
    assert "Order is free." in page.text and "New words." in page.text
    page = site.submit(page, action="keep", exercise="why")
    site.submit(page, action="discard", exercise="why")
    assert site.scores() == {"ann": 9, "bob": 3, "cat": WAITS}


def test_items_keep_their_share_when_the_points_change(site, course):
    site.submit(site.answer("cat"), item=1)
    opened = site.get(f"{QUESTION}/rubric")
    course.set("[assignments.sums.points]\nwhy = 6")
    course.grade(FILES)
    fields = {f"{part}-{item}": "3" for part in ("text", "points") for item in (1, 2, 3)}
    assert site.submit(opened, **fields).status_code == 409
    site.submit(site.student("cat"), action="scale", exercise="why")
    site.submit(site.answer("ann"), item=1)
    assert site.scores() == {"ann": 10, "bob": 4, "cat": 10}
    site.submit(site.get(f"{QUESTION}/rubric"), **fields)
    assert site.scores() == {"ann": 11, "bob": 5, "cat": 11}


def test_lists_follow_each_change(site, course):
    def listed(query):
        return re.findall(r"/student/[^>]*>(\w+)<", site.get(f"class/sums/students?{query}").text)

    assert "None found" in site.get(f"{QUESTION}?q=fine").text
    site.submit(site.answer("cat"), give="full", comment="Fine.")
    assert "of 1</span>" in site.get(f"{QUESTION}?q=fine+just").text
    assert listed("sort=-score") == ["cat", "ann", "bob"]
    assert listed("q=awaiting+review&sort=score") == ["bob", "ann"]
    (course.out / "ann/sums.json").unlink()
    course.report()
    assert listed("sort=state") == ["cat", "bob"]


def test_other_holds_are_settled_in_place(tmp_path):
    (tmp_path / "course.toml").write_text('time_zone = "UTC"\n[late]\npercent_per_day = 10')
    out = tmp_path / "out"
    graded(out, "tardy", origin=Origin(late=True))
    graded(out, "drafted", origin=Origin(draft=True))
    graded(out, "slow", origin=Origin(submitted_at="2030-01-03T10:00:00", seconds_late=200_000))
    formula = written("x^2")
    formula.rubric = ""
    graded(out, "undecided", greedy=failed(1, 8), moment=formula)
    ungraded(out, "broken", "unreadable", "It is a PDF.")
    publish(out)
    site = InProcess(out)
    for words in (Hold.LATE, Hold.DRAFT, Hold.UNREADABLE, "Left undecided"):
        assert words in site.get("").text

    def decide(student, action, **fields):
        return site.submit(site.student(student, "control"), action=action, **fields)

    before = site.student("tardy", "control")
    decide("tardy", "days_late", value="3")
    assert site.submit(before, action="days_late", value="0").status_code == 409
    decide("tardy", "extension", value="1")
    decide("slow", "extension", value="2030-01-03")
    decide("drafted", "accept")
    decide("drafted", "override", exercise="greedy", value="1")
    decide("broken", "override", value="5")
    decide("broken", "adjustment", value="-1")
    decide("undecided", "override", value="9", reason="PRIVATE")
    expected = {"tardy": 8, "slow": 10, "drafted": 7, "broken": 4, "undecided": 9}
    assert site.scores("control") == expected
    feedback = site.follow(site.student("undecided", "control"), "Feedback page").text
    assert not re.search("pending|awaiting|PRIVATE", feedback, re.IGNORECASE)
    decide("undecided", "withdraw", kind="override")
    site.submit(site.get("class/control/question/moment/next"), points="1.5")
    assert site.scores("control")["undecided"] == 2.5


def crawl(site):
    pages, waiting = {}, [site.root]
    while waiting:
        if (path := waiting.pop()) not in pages:
            pages[path] = page = site.get(path)
            found = re.findall(r'(?:href|src)="(/[^"]*)"', page.text)
            waiting += [unescape(each) for each in found if "sort=" not in each]
    return pages


def test_every_link_works_every_count_is_its_students_and_all_need_the_secret(site):
    site.submit(site.answer("ann"), item=1)
    pages = crawl(site)
    assert len(pages) > 40 and {page.status_code for page in pages.values()} == {200}
    counts = re.findall(r'href="([^"]*)">(\d+)<', site.get("class/sums").text)
    assert len(counts) > 8
    for path, count in counts:
        assert pages[path].text.count("/student/") == int(count)
    for path, page in pages.items():
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert "Set-Cookie" not in page.headers
        for root in ("/", f"/{'0' * 40}/", site.root[:-2] + "/"):
            assert site.get(path.replace(site.root, root)).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
    ],
)
def test_no_other_site_can_post(site, headers):
    assert site.submit(site.answer("cat"), headers, give="full").status_code == 403
    assert site.scores()["cat"] == WAITS


def test_behind_a_proxy(course):
    site = InProcess(course.out, "https://mark.example")
    site.submit(site.answer("cat"), {"Origin": "https://mark.example"}, give="full")
    assert site.scores()["cat"] == 10
    assert site.get("", headers={"Host": "mark.example"}).status_code == 200


def test_links_are_made_listed_and_revoked(site, course, capsys):
    owner = site.root
    review(course.out, add=["Marker Two"])
    site.root = capsys.readouterr().out.strip().rpartition("localhost")[2]
    site.submit(site.answer("cat"), give="full")
    assert site.post("markers", name="Third").status_code == site.get("markers").status_code == 403
    review(course.out, list_links=True)
    assert site.root in capsys.readouterr().out
    with pytest.raises(UserError, match="has a link"):
        review(course.out, add=["marker  two"])
    review(course.out, revoke=["marker two"])
    assert site.get("").status_code == 403
    site.root = owner
    assert "Marker Two" in site.student("cat").text
    assert stat.S_IMODE((course.out / ".markers").stat().st_mode) == 0o600


def test_nothing_is_saved_into_results_that_were_replaced(site, course):
    page = site.answer("cat")
    course.out.rename(course.out.with_name("moved"))
    course.grade(FILES)
    (course.out.with_name("moved") / ".markers").rename(course.out / ".markers")
    assert site.submit(page, give="full").status_code == 503
