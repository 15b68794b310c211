import pytest

from lms_samples import moodle_row, worksheet
from mcrl_grader.lms.moodle import Moodle
from mcrl_grader.lms.moodle_wording import time_in
from mcrl_grader.lms.roster import read_roster
from mcrl_grader.records import Origin

HOUR, DAY = 3600, 86400
NAME = "Fixture 1_1_assignsubmission_file"
DOWNLOADED = Moodle.downloads([NAME])[NAME].origin
FINNISH = [
    "Tunniste",
    "Nimi",
    "Osoite",
    "Tila",
    "Ryhmä",
    "Arvosana",
    "Enintään",
    "A",
    "B",
    "C",
    "D",
]
GERMAN = [
    "ID",
    "Name",
    "E-Mail",
    "Status",
    "Gruppe",
    "Bewertung",
    "Bestwertung",
    "A",
    "B",
    "C",
    "D",
]


def stated(tmp_path, row, origin=DOWNLOADED, **options):
    roster = read_roster(worksheet(tmp_path / "sheet.csv", row, **options))
    return roster.with_facts(origin, roster.people[0])


@pytest.mark.parametrize(
    ("status", "seconds"),
    [
        ("Submitted for grading -  - ", None),
        ("Submitted for grading - 3 days 2 hours late - Graded", 3 * DAY + 2 * HOUR),
        ("Submitted for grading - 3 mins 31 secs late - Released -  - ", 211),
        ("Submitted for grading - Extension granted until: Friday, 8 May 2026, 5:00 PM", 0),
        ("Submitted for grading - 1 day late - Extension granted until: 8 May 2026, 17:00", DAY),
        ("Zur Bewertung abgegeben - 36 Tage 10 Stunden zu spät -  - ", 36 * DAY + 10 * HOUR),
        ("Remis pour évaluation - En retard de 1 jour 2 heures", DAY + 2 * HOUR),
        ("Enviado para calificar - 2 días 1 hora después", 2 * DAY + HOUR),
    ],
)
def test_lateness_is_read(tmp_path, status, seconds):
    origin = stated(tmp_path, moodle_row(1, status))
    assert (origin.seconds_late, origin.late) == (seconds, bool(seconds))
    assert (origin.draft, origin.unread_status) == (False, "")


@pytest.mark.parametrize("status", ["No submission", "Reopened", "Submitted - 3 fortnights late"])
def test_work_that_the_status_does_not_bear_out_is_in_doubt(tmp_path, status):
    assert stated(tmp_path, moodle_row(1, status, time="-")).unread_status == status


def test_work_that_came_another_way_needs_no_submission_in_moodle(tmp_path):
    assert stated(tmp_path, moodle_row(1, "No submission", time="-"), Origin("s1")) == Origin("s1")


def test_a_translated_worksheet(tmp_path):
    row = moodle_row(1, "Entwurf (nicht abgegeben)", "", "Nein", "Montag, 4. Mai 2026, 14:14")
    origin = stated(tmp_path, row, header=GERMAN)
    assert (origin.draft, origin.submitted_at) == (True, "2026-05-04T14:14:00")
    row = moodle_row(1, "Lähetetty arvioitavaksi - 3 päivää myöhässä", "", "Kyllä")
    assert "myöhässä" in stated(tmp_path, row, header=FINNISH).unread_status


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Tuesday, 3 March 2026, 12:05 AM", "2026-03-03T00:05:00"),
        ("Tuesday, March 3, 2026, 12:05 PM", "2026-03-03T12:05:00"),
        ("martes, 2 de diciembre de 2025, 10:37", "2025-12-02T10:37:00"),
        ("2026-03-03 23:59", "2026-03-03T23:59:00"),
        ("03/04/2026 23:59", ""),
        ("-", ""),
    ],
)
def test_times(text, time):
    assert time_in(text) == time
