"""Where we join nbgrader. Assignments that are not ours take the stock path through each hook.

nbgrader has settings for preprocessors only. They never see a renamed, damaged or `.py` file, and
a setting for the exporter or the collector would displace the course's own, so those are wrapped.
"""

import glob
import sys
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps import api, autogradeapp, generatefeedbackapp
from nbgrader.apps.baseapp import NbGrader
from nbgrader.apps.exportapp import ExportApp
from nbgrader.exchange import ExchangeError, ExchangeFactory
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import temp_attrs
from traitlets.config import Config

from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse import handing_out
from mcrl_grader.nbcourse.autograde import Autograde, AutogradeButton
from mcrl_grader.nbcourse.export import Export
from mcrl_grader.nbcourse.feedback import GenerateFeedback, check_before_release
from mcrl_grader.nbcourse.folder import CONFIG_FILE
from mcrl_grader.nbcourse.notebooks import ReleaseStubs, our_assignments
from mcrl_grader.nbcourse.pages import ShowResults
from mcrl_grader.text import one_line

_stock_init_plugin = ExportApp.init_plugin
_stock_copy = ExchangeCollect.do_copy
_stock_release = ExchangeFactory.ReleaseFeedback


def install(config: Config) -> None:
    """nbgrader reads its configuration several times, so all of this may be repeated."""
    config.GenerateAssignment.preprocessors.append(ReleaseStubs)
    config.HTMLExporter.preprocessors.append(ShowResults)
    config.Mcrl.installed = True
    vars(autogradeapp)["Autograde"], vars(api)["Autograde"] = Autograde, AutogradeButton
    vars(generatefeedbackapp)["GenerateFeedback"] = vars(api)["GenerateFeedback"] = GenerateFeedback
    ExchangeFactory.ReleaseFeedback = _release_current_feedback
    ExportApp.init_plugin = _init_plugin
    ExchangeCollect.do_copy = _collect_without_links
    handing_out.install()
    if "nbgrader.server_extensions.formgrader.apihandlers" in sys.modules:
        from mcrl_grader.nbcourse import formgrader

        formgrader.install()


def load_course(folder: Path) -> NbGrader:
    """nbgrader as it is configured in a course's folder."""
    config = folder / CONFIG_FILE
    return _loaded(folder, config.read_bytes() if config.exists() else None)


@cache
def _loaded(folder: Path, config: bytes | None) -> NbGrader:
    """Once for each text of the configuration, since a server's threads share the directory."""
    app = NbGrader(log_level="ERROR", raise_config_file_errors=True)
    try:
        with chdir(folder):
            app.initialize([], root=str(folder))
    except Exception as error:
        raise UserError(f"{folder / CONFIG_FILE}: {type(error).__name__}: {error}") from error
    if Path(app.coursedir.root).resolve() != folder:
        raise UserError(
            f"nbgrader's configuration sets CourseDirectory.root to {app.coursedir.root}. "
            f"Use that folder, or set it to {folder} in {folder / CONFIG_FILE}."
        )
    return app


def _init_plugin(app: ExportApp) -> None:
    _stock_init_plugin(app)
    app.plugin_inst = Export(app.plugin_inst, parent=app)


def _release_current_feedback(factory: ExchangeFactory, *args: Any, **kwargs: Any) -> Any:
    """Whichever exchange the course uses."""
    release = _stock_release(factory, *args, **kwargs)
    start = release.start

    def checked_start() -> Any:
        try:
            check_before_release(release, release.coursedir)
        except (UserError, OSError) as error:
            release.log.error("%s", error)
            raise ExchangeError(str(error)) from error
        return start()

    release.start = checked_start
    return release


def _collect_without_links(collect: ExchangeCollect, src: str, dest: str) -> None:
    """Stock collection follows a link with the instructor's rights, even to the solutions."""
    coursedir, folder = collect.coursedir, Path(src)
    with Gradebook(coursedir.db_url, coursedir.course_id) as gradebook:
        is_ours = coursedir.assignment_id in our_assignments(gradebook)
    links = [path for path in (folder, *folder.rglob("*")) if is_ours and path.is_symlink()]
    for link in links:
        collect.log.warning("%s is a link, so it is not collected.", one_line(str(link)))
    if folder not in links:
        ignore = [*coursedir.ignore, *(glob.escape(link.name) for link in links)]
        with temp_attrs(coursedir, ignore=ignore):
            _stock_copy(collect, src, dest)
