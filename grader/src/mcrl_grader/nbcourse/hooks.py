"""Where we join nbgrader. Assignments that are not ours take the stock path through each hook.

nbgrader has settings for preprocessors only. They never see a renamed, damaged or `.py` file, and
a setting for the exporter or the collector would displace the course's own, so those are wrapped.
"""

import sys
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Any

from nbgrader.apps import api, autogradeapp, generatefeedbackapp
from nbgrader.apps.baseapp import NbGrader
from nbgrader.apps.dbapp import DbAssignmentAddApp
from nbgrader.apps.exportapp import ExportApp
from nbgrader.exchange import ExchangeError, ExchangeFactory
from traitlets.config import Config

from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse import collecting, handing_out, totals
from mcrl_grader.nbcourse.autograde import Autograde, AutogradeButton
from mcrl_grader.nbcourse.export import Export
from mcrl_grader.nbcourse.feedback import GenerateFeedback, check_before_release
from mcrl_grader.nbcourse.folder import CONFIG_FILE, CONFIG_LINE
from mcrl_grader.nbcourse.notebooks import ReleaseStubs
from mcrl_grader.nbcourse.pages import ShowResults

_stock_init_plugin = ExportApp.init_plugin
_stock_add_assignment = DbAssignmentAddApp.start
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
    DbAssignmentAddApp.start = _add_assignment
    collecting.install()
    handing_out.install()
    if "nbgrader.server_extensions.formgrader.apihandlers" in sys.modules:
        from mcrl_grader.nbcourse import formgrader

        formgrader.install()


def load_course(folder: Path) -> NbGrader:
    """nbgrader as it is configured in a course's folder."""
    config = folder / CONFIG_FILE
    return _loaded(folder, config.read_bytes() if config.exists() else None)


def load_configured_course(folder: Path) -> NbGrader:
    """For commands that post grades, which only our exporter can tell from unfinished ones."""
    app = load_course(folder)
    if "installed" not in app.config.Mcrl:
        raise UserError(
            f"{folder / CONFIG_FILE} lacks our line, without which `nbgrader export` would write "
            f"unfinished grades as numbers. Add it at the end: {CONFIG_LINE}"
        )
    return app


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


def _add_assignment(app: DbAssignmentAddApp) -> None:
    """This is how a due date is changed."""
    _stock_add_assignment(app)
    totals.rebuild_now(app, app.coursedir)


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
