"""A simulated class to mark, and the marking site on it: in this process, or as the command."""

import re
import signal
import subprocess
import sys
from html import unescape
from unittest.mock import patch

from msgspec.structs import replace
from werkzeug.test import Client

import term
from mcrl_grader.course.rubric import Rubric
from mcrl_grader.gradebook.belonging import course_of
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.review.site.app import new_app
from mcrl_grader.review.site.links import Links
from sample_results import written

ITEMS = {"SECRET order": 1 / 3, "SECRET grouping": 1 / 3, "SECRET rounding": 1 / 3}
RUBRIC = Rubric("SECRET guidance", ITEMS).text
QUESTION = "class/sums/question/why"


class Class(term.Term):
    """Its `why` is worth 2, in three items."""

    def __init__(self, folder, settings=term.LATE):
        super().__init__(folder, settings)
        source = folder / "authored/sums/source.py"
        task = "# %% [markdown]\n# A lesson.\n#\n# **Task.** Why is $a + b$ safe?\n\n# %%\n### B"
        source.write_text(source.read_text().replace("# %%\n### B", task))

    def grade(self, *files, **options):
        with patch.object(term, "written", lambda *given: replace(written(*given), rubric=RUBRIC)):
            return super().grade(*files, **options)


class InProcess:
    def __init__(self, out, public_url=""):
        self.book, self.links = Gradebook(out, course_of(out)), Links(out)
        self.root = f"/{self.links.serve_at('http://localhost').secret}/"
        self.client = Client(new_app(self.book, public_url=public_url))

    def get(self, path, **options):
        return self.client.get(self._whole(path), follow_redirects=True, **options)

    def post(self, path, headers=None, **fields):
        whole = self._whole(path)
        return self.client.post(whole, data=fields, headers=headers, follow_redirects=True)

    def submit(self, page, headers=None, **fields):
        """Post to the page that was shown, with its hidden fields."""
        hidden = re.findall(r'type="hidden" name="(work|decisions|seen)" value="(.*?)"', page.text)
        query = page.request.query_string.decode()
        return self.post(f"{page.request.path}?{query}", headers, **dict(hidden) | fields)

    def follow(self, page, text):
        return self.get(unescape(re.search(rf'href="([^"]*)"[^>]*>{text}<', page.text)[1]))

    def student(self, student, assignment="sums"):
        return self.follow(self.get(f"class/{assignment}/students?q={student}"), student)

    def answer(self, student):
        return self.follow(self.student(student), "(?:Mark this answer|Change the mark)")

    def scores(self, assignment="sums"):
        grades = self.book.grades(assignment)
        return {g.record.student: g.hold or round(g.record.score, 6) for g in grades}

    def _whole(self, path):
        return path if path.startswith("/") else self.root + path


class Served:
    def __init__(self, out, port=0):
        command = [sys.executable, "-c", "from mcrl_grader.cli import main; main()"]
        command += ["review", out, "--port", str(port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url, port = re.search(r"http://.*:(\d+)/.*", self.process.stdout.readline()).group(
            0, 1
        )
        self.port = int(port)

    def stop(self, how=signal.SIGTERM):
        """Returns what it printed."""
        self.process.send_signal(how)
        return self.process.communicate(timeout=60)[0]
