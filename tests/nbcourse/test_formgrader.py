"""Formgrader and feedback in Chromium."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from browser import browser, page  # noqa: F401
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import Kind
from nbgrader_course import RUBRIC, environment, gradebook, hand_in, outcomes, run

SERVER = """\
from nbgrader.server_extensions.formgrader.formgrader import load_jupyter_server_extension
from jupyter_server.serverapp import ServerApp
import sys
app = ServerApp.instance()
app.initialize(sys.argv[1:], find_extensions=False)
load_jupyter_server_extension(app)
app.start()
"""


@pytest.fixture
def served(taught, tmp_path, page):  # noqa: F811
    """A copy of the graded course, and the address of its formgrader."""
    course, token = shutil.copytree(taught.course, tmp_path / "course"), secrets.token_hex()
    options = ["--ip=127.0.0.1", "--port=0", "--allow-root", "--no-browser"]
    env = {**os.environ, **environment(tmp_path), "JUPYTER_TOKEN": token}
    server = subprocess.Popen([sys.executable, "-c", SERVER, *options], cwd=course, env=env)
    try:
        deadline = time.monotonic() + 120
        while not (
            ports := [
                c.laddr.port
                for c in psutil.Process(server.pid).net_connections()
                if c.status == "LISTEN"
            ]
        ):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        address = f"http://127.0.0.1:{ports[0]}"
        page.route(lambda url: url.startswith("https:"), lambda route: route.abort())
        page.set_default_timeout(120_000)
        page.goto(f"{address}/formgrader/?token={token}")
        yield course, f"{address}/formgrader"
    finally:
        server.terminate()
        server.wait()


def test_marking_in_formgrader(taught, served, page):  # noqa: F811
    course, address = served
    with gradebook(course) as book:
        hostile, oddly_named = (
            f"{address}/submissions/{book.find_submission_notebook('toy', 'toy', student).id}/"
            for student in ("hostile", taught.full[-1])
        )
    page.goto(f"{address}/gradebook/toy/toy")
    page.get_by_text("Submission #1", exact=True).wait_for()
    assert page.evaluate("window.hacked") is None
    page.goto(oddly_named)
    assert page.evaluate("window.hacked") is None

    with closing(Gradebook(course / ".mcrl")) as ours:  # as the marking site does
        ours.decide("hostile", "toy", Kind.MARK, "why", value=0.5)
    page.goto(hostile, wait_until="networkidle")
    assert page.input_value("#why-marks") == "0.5"
    assert page.locator("#total-marks").get_attribute("placeholder") == "2"
    shown = page.locator(".nbgrader_cell", has=page.locator("#why-marks")).inner_text()
    assert RUBRIC in shown
    assert taught.hostile in shown
    assert page.evaluate("window.hacked") is None
    (course / ".mcrl/feedback").mkdir()  # as if `report` had been run, with an earlier mark
    (totals := course / ".mcrl/grades.csv").write_text("late_penalty\nhostile,8.5,yes")
    for box, text in (("#why-marks", "1.5"), ("#why-marks-comment", "Name the law.")):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(box, text)
            page.locator(box).blur()

    with closing(Gradebook(course / ".mcrl")) as ours:
        assert ours.grade("hostile", "toy").final_score == 9.5
    assert not totals.exists() or "hostile,8.5" not in totals.read_text()

    hand_in(course, "newcomer", "toy.py", (course / "authored/toy/source.py").read_text())
    button = f"{address}/api/submission/toy/newcomer/autograde"
    result = page.evaluate("url => $.post(url).then(JSON.parse)", button)
    assert result["success"], result
    assert "newcomer/toy: 10 of 12" in result["log"]
    result = page.evaluate("url => $.post(url).then(JSON.parse)", button.replace("newcomer", "pdf"))
    assert not result["success"]
    assert "the file is a PDF" in result["error"]

    assert outcomes(course)["hostile"] == 9.5
    run(course, "nbgrader", "generate_feedback", "toy", "--student", "hostile")
    page.goto((course / "feedback/hostile/toy/toy.html").as_uri())
    shown = page.inner_text("body")
    for text in ("Score: 9.5 / 12", "Name the law.", taught.hostile):
        assert text in shown
    for text in (RUBRIC, "Awaiting review", "not final"):
        assert text not in shown
    assert page.evaluate("window.hacked") is None
