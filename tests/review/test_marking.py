"""The site as markers use it: the real command, and a real browser."""

import signal

import pytest
from playwright.sync_api import expect

from browser import browser  # noqa: F401
from marking_site import QUESTION, Class, Served
from mcrl_grader.review.site.links import Links
from term import work

# ruff: noqa: F811

HOSTILE = "</textarea></pre></script><img src=x onerror=alert(1)>"
HOSTILE_TEX = f"$x^2$ $a<b$ ${chr(92)}text{{<img src=x>}}$ {HOSTILE} {'W' * 300}"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Class(tmp_path_factory.mktemp("course"))
    files = {f"s{number:02}": work(why=f"Reason {number}.") for number in range(14)}
    course.grade(files)
    roster = f'student,name\nodd,"{HOSTILE}"\n'
    course.grade({"odd": work(False, HOSTILE_TEX)}, "more", roster=roster)
    course.served = Served(course.out)
    yield course
    course.served.stop()


@pytest.fixture
def visit(browser, course):
    contexts, problems = [], []

    def visit(path, url=None, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on("console", lambda said: "Policy" in said.text and problems.append(said.text))
        home = f"http://127.0.0.1:{course.served.port}/"
        page.on("request", lambda sent: sent.url.startswith(home) or problems.append(sent.url))
        page.goto((url or course.served.url) + path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not problems


def shown(page):
    return page.locator("#answer .answer").inner_text()


def mark(page, *keys, points):
    """The keys must save the mark and bring the next answer."""
    before = shown(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#answer .answer")).not_to_have_text(before)
    expect(page.locator(".receipt")).to_contain_text(f"Saved {points} / 2")
    return f"s{int(before.split()[1].rstrip('.')):02}"


def test_marking_by_keyboard_alone(visit):
    page = visit("")
    for _ in range(20):
        if page.evaluate("document.activeElement.ariaLabel") == "Mark why" and "sums" in (
            page.evaluate("document.activeElement.href")
        ):
            break
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    mark(page, "f", points=2)
    mark(page, "0", points=0)
    mark(page, "2", "Enter", points=0.67)
    mark(page, "w", "Enter", points=1.33)
    mark(page, "1", "c", *"f0 ok", "Enter", points=0.67)
    mark(page, "v", "1", "p", "1", "Enter", points=1)
    with page.expect_navigation():
        page.keyboard.press("u")
    expect(page.get_by_label("Comment for the student")).to_have_value("f0 ok")
    mark(page, "3", "Enter", points=1.67)


def test_two_markers_at_once(visit, course):
    links = Links(course.out)
    first = visit(f"{QUESTION}/next")
    second = visit(f"{QUESTION}/next", links.url(links.add("Second")))
    assert shown(first) != shown(second)
    assert mark(first, "f", points=2) != mark(second, "0", points=0)
    assert shown(first) != shown(second)

    second.goto(second.url.partition("/class/")[0] + "/class/" + first.url.partition("/class/")[2])
    expect(second.get_by_text("has this answer open")).to_be_visible()
    mark(second, "0", points=0)
    first.keyboard.press("f")
    expect(first.get_by_role("alert")).to_contain_text("Second changed this")
    expect(first.locator("#standing")).to_contain_text("0 / 2 from Second")


def test_a_restart_loses_nothing(visit, course):
    page = visit(f"{QUESTION}/next")
    before = mark(page, "f", points=2)
    course.served.stop(signal.SIGKILL)
    for key in ("1", "c", *"Typed", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    course.served = Served(course.out, course.served.port)
    after = mark(page, "Enter", points=0.67)

    assert f"{after}, sums: 8.67 of 10" in course.served.stop()
    course.served = Served(course.out, course.served.port)
    assert course.outcomes()[before] == 10
    assert "Typed" in (course.out / "feedback" / after / "sums.html").read_text()


def test_hostile_text_on_a_phone(visit):
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
    page = visit("class/more/question/why/next", **phone)

    def is_safe_and_fits():
        expect(page.locator("img, body script")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    expect(page.locator("#answer .answer")).to_contain_text(HOSTILE)
    expect(page.locator("#answer math")).to_have_count(3)
    page.get_by_role("button", name="Show names").tap()
    expect(page.locator("#answer h2")).to_contain_text(HOSTILE)
    page.get_by_label("Comment for the student").fill(HOSTILE)
    is_safe_and_fits()
    page.get_by_role("button", name="Full marks").tap()
    expect(page.locator(".answers")).to_contain_text(f"Comment: {HOSTILE}")
    for link in ("Rubric", "Queues", "More", "Students", "odd", "Feedback page"):
        is_safe_and_fits()
        with page.expect_navigation():
            page.get_by_role("link", name=link, exact=True).tap()
    is_safe_and_fits()
    expect(page.locator("bdi")).to_have_text(HOSTILE)
    expect(page.get_by_role("columnheader", name="Points")).to_be_in_viewport(ratio=1)
