"""`nbgrader collect`, from an exchange in which students can still change what they handed in."""

import glob
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import temp_attrs

from mcrl_grader.nbcourse import totals
from mcrl_grader.nbcourse.notebooks import our_assignments
from mcrl_grader.text import one_line

_stock_copy = ExchangeCollect.do_copy
_stock_copy_files = ExchangeCollect.copy_files


def install() -> None:
    ExchangeCollect.do_copy = _copy
    ExchangeCollect.copy_files = _copy_files


def _copy_files(collect: ExchangeCollect) -> None:
    """A grade is no longer final once newer work has been collected."""
    try:
        _stock_copy_files(collect)
    finally:
        if _is_ours(collect):
            totals.rebuild_now(collect, collect.coursedir)


def _copy(collect: ExchangeCollect, src: str, dest: str) -> None:
    """Stock collection follows a link with the instructor's rights, even to the solutions."""
    if not _is_ours(collect):
        _stock_copy(collect, src, dest)
        return
    from mcrl_grader.nbcourse import receipts

    coursedir, folder = collect.coursedir, Path(src)
    links = [path for path in (folder, *folder.rglob("*")) if path.is_symlink()]
    for link in links:
        collect.log.warning("%s is a link, so it is not collected.", one_line(str(link)))
    if folder not in links:
        left_out = [f"*{receipts.LAST_CHANGE}*", *(glob.escape(link.name) for link in links)]
        with temp_attrs(coursedir, ignore=[*coursedir.ignore, *left_out]):
            try:
                _stock_copy(collect, src, dest)
            finally:  # what a failed copy leaves is graded too
                if Path(dest).is_dir():
                    receipts.note_last_change(folder, Path(dest))


def _is_ours(collect: ExchangeCollect) -> bool:
    coursedir = collect.coursedir
    with Gradebook(coursedir.db_url, coursedir.course_id) as gradebook:
        return coursedir.assignment_id in our_assignments(gradebook)
