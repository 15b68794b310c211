"""Each page of the marking site with 30 students and with 3,000: `python site_speed.py`.

Both classes repeat 30 simulated submissions that are really graded, each with a written answer of
its own. Both sites run as the real command and are asked in turn, over HTTP. A mark is saved in
every round, so that no page can come from what an earlier round worked out.
"""

import http.client
import re
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from html import unescape
from pathlib import Path
from statistics import median
from unittest.mock import patch
from urllib.parse import urlencode, urlsplit

from classes import write_class
from msgspec.structs import replace

from mcrl_grader import classroom
from mcrl_grader.course.layout import Course
from mcrl_grader.records import read_records

sys.path.append(str(Path(__file__).parents[1]))
from marking_site import Served

NAME, EXERCISE = "control", "why_boundary_moves"
SIZES, ROUNDS = (30, 3000), 100
QUESTION = f"class/{NAME}/question/{EXERCISE}"


def simulate(folder, count, sample):
    def pool(job, tasks):
        for number, task in enumerate(tasks):
            record = sample[number % len(sample)]
            written = record.exercises[EXERCISE]
            own = replace(written, answer=f"{written.answer} So $n = {number}$.")
            yield replace(
                record, student=task.student, exercises=record.exercises | {EXERCISE: own}
            )

    with patch.object(classroom, "_pool", lambda *_: pool):
        classroom.grade_class(
            Course(), NAME, write_class(folder / "in", NAME, count), folder / "out"
        )
    return folder / "out"


class Visitor:
    def __init__(self, served):
        self.connection = http.client.HTTPConnection("127.0.0.1", served.port)
        self.root, self.seconds = urlsplit(served.url).path, defaultdict(list)
        self.marked = None

    def fetch(self, label, path, **form):
        began, headers = time.perf_counter(), {"Content-Type": "application/x-www-form-urlencoded"}
        path = path if path.startswith("/") else self.root + path
        self.connection.request("POST" if form else "GET", path, urlencode(form) or None, headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        self.seconds[label].append(time.perf_counter() - began)
        assert response.status in (200, 303), (label, response.status)
        return response.headers.get("Location") or text

    def round(self):
        answer = self.fetch("Finding the next answer", f"{QUESTION}/next")
        self.fetch("An answer", answer)
        # One answer is marked over and over, or the small class would run out of them.
        answer = self.marked = self.marked or answer
        page = self.fetch("A marked answer", answer)
        item = 1 + len(self.seconds["A marked answer"]) % 3
        seen = dict(re.findall(r'name="(work|decisions)" value="(.*?)"', page))
        self.fetch("Saving a mark", answer, item=item, comment="Say why.", **seen)
        self.fetch("Queues", "")
        self.fetch("Overview", f"class/{NAME}")
        self.fetch("Answers", QUESTION)
        self.fetch("Answers, searched", f"{QUESTION}?q=regret")
        self.fetch("Answers, two words", f"{QUESTION}?q=regret+gap&only=waiting")
        self.fetch("Rubric", f"{QUESTION}/rubric")
        students = f"class/{NAME}/students"
        page = self.fetch("Students", students)
        self.fetch("Students, held", f"{students}?group=held")
        self.fetch("Students, sorted", f"{students}?sort=-score")
        self.fetch("Students, searched", f"{students}?q=s00017")
        self.fetch("Students, by state", f"{students}?q=awaiting+review")
        student = unescape(re.search(r'href="([^"]*)">s00002<', page)[1])
        self.fetch("A student", student)
        self.fetch("Their file", f"{student}/code")
        self.fetch("Their feedback", f"{student}/feedback")


def main(folder):
    graded = folder / "graded"
    classroom.grade_class(Course(), NAME, write_class(folder / "sample", NAME, SIZES[0]), graded)
    sample, visitors = list(read_records(graded)), []
    with ExitStack() as stack:
        for count in SIZES:
            served = Served(simulate(folder / str(count), count, sample))
            stack.callback(served.stop)
            visitors.append(Visitor(served))
        for _ in range(ROUNDS):
            for visitor in visitors:
                visitor.round()
    print(f"{'Median, in ms':<24}{SIZES[0]:>7}{SIZES[1]:>7,}  Ratio")
    for label in visitors[0].seconds:
        small, large = (1000 * median(each.seconds[label]) for each in visitors)
        print(f"{label:<24}{small:7.1f}{large:7.1f}{large / small:7.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
