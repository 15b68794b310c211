"""Simulated Canvas and Moodle sheets."""

import csv
import io

MOODLE_HEADER = [
    "Identifier", "Full name", "Email address", "Status", "Group", "Grade", "Maximum Grade",
    "Grade can be changed", "Last modified (submission)", "Last modified (grade)",
    "Feedback comments",
]  # fmt: skip
CANVAS_GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Two, Fixture",2,,s002,A,,,
"Thirteen, Fixture",13,,s013,A,Team_2,55,
"Fourteen, Fixture",14,,s014,A,Team_2,55,
"""
CANVAS_GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,{} (7)
Points Possible,,,,,10
"Two, Fixture",2,,s002,A,
"Thirteen, Fixture",13,,s013,A,
"Fourteen, Fixture",14,,s014,A,
"""


def moodle_row(
    number,
    status="Submitted for grading",
    group="",
    changeable="Yes",
    time="Monday, 4 May 2026, 2:14 PM",
    comment="",
):
    who = f"Participant {number}", f"Fixture {number}", f"s{number}@example.org"
    return [*who, status, group, "", "10.00", changeable, time, "-", comment]


def worksheet(path, *rows, header=MOODLE_HEADER):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def rows_of(path):
    """A sheet's rows, by their first cell."""
    rows = list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))
    return {next(iter(row.values())): row for row in rows}
