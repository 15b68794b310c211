import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from browser import browser, page  # noqa: F401
from mcrl_grader.course.layout import Course
from mcrl_grader.records import Origin
from mcrl_grader.review.search import Directory
from sample_results import failed, graded, passed, publish, ungraded, written

# ruff: noqa: F811

MARKUP = "</pre></script><img src=x onerror=alert(1)>"
AWKWARD_ID = "a#b?c%20 <i>é"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    for number in range(60):
        graded(out, f"s{number:03}", greedy=passed() if number % 3 else failed(), improve=passed(6))
    ungraded(out, "s060", "unreadable", MARKUP)
    origin = Origin(name=MARKUP)
    graded(out, AWKWARD_ID, origin=origin, greedy=failed(), why=written(MARKUP))
    publish(out, Course())
    return out


def test_the_instructor_searches_sorts_and_follows_a_link(page, out):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((out / "report.html").as_uri())
    rows = page.locator(".students tbody tr")
    expect(page.locator(".misconceptions tbody td").first).to_have_text("21")
    expect(page.locator(".attention")).to_contain_text("s060")
    expect(rows).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(62)
    page.get_by_role("button", name="Score").click()
    expect(rows.first).to_contain_text("s060")
    page.get_by_role("searchbox").fill("TIES s057")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()

    expect(page.locator("#score")).to_have_text("7 / 10")
    for text in ("whole greedy share", "[0.95, 0.95]", "Try a tie."):
        expect(page.get_by_text(text)).to_be_visible()
    assert len(requests) == 2 and not errors


def test_students_text_stays_text(page, out):
    page.goto((out / "report.html").as_uri())
    page.locator(".review summary").first.click()
    expect(page.locator(".review .answer")).to_have_text(MARKUP)
    expect(page.get_by_text("RUBRIC", exact=False).last).to_be_visible()
    assert page.locator("img, i").count() == 0
    page.locator(".review").get_by_role("link", name=AWKWARD_ID).click()
    expect(page.locator("bdi")).to_have_text(MARKUP)
    assert page.locator("img, i, script").count() == 0
    assert "RUBRIC" not in page.content()


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    out = tmp_path_factory.mktemp("lookalikes")
    soft = replace(failed(), misconception="dealer hits soft 17")
    graded(out, "a", origin=Origin(name="Søren Slater"), greedy=soft)
    hard = replace(failed(), misconception="dealer hits 17 + ace always 1")
    graded(out, "b", origin=Origin(name="Zoë O'Latella"), greedy=hard)
    graded(out, "c", origin=Origin(name="Łucja Strauß", late=True), greedy=passed())
    return publish(out, Course())


def test_the_report_and_the_site_search_alike(page, lookalikes):
    directory = Directory()
    for line in lookalikes.assignments["control"].lines.values():
        directory.add(line)
    page.goto((lookalikes.out / "report.html").as_uri())
    wanted = {"dealer hits 17": "b", "dealer hits": "ab", "late": "c", "soren": "a", "SØR": "a"}
    wanted |= {"slater, soren": "a", "lucja strauss": "c", "zoe olatella": "b", "hits 17 a": ""}
    for query, students in wanted.items():
        page.get_by_role("searchbox").fill(query)
        assert "".join(page.locator(".students tbody a").all_inner_texts()) == students, query
        assert "".join(directory.search(query)) == students, query


def test_a_count_leads_to_its_students_and_back_keeps_them(page, out):
    page.goto((out / "report.html").as_uri())
    page.get_by_title("greedy: part marks").click()
    page.get_by_role("searchbox").fill("s00")
    rows = page.locator(".students tbody tr")
    expect(rows).to_have_count(4)
    rows.get_by_role("link").first.click()
    expect(page.get_by_text("Part marks")).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(4)
    expect(page.get_by_role("searchbox")).to_have_value("s00")


def test_everyone_is_listed_without_scripts(browser, out):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((out / "report.html").as_uri())
        expect(page.locator(".students tbody tr")).to_have_count(62)
        expect(page.locator(".misconceptions details a")).to_have_count(21)
        expect(page.locator(".attention a[href^=feedback]")).to_have_count(2)
