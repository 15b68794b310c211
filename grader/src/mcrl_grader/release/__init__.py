"""What students receive, and the proof that it is fit to give them."""

from collections.abc import Sequence
from pathlib import Path

from mcrl_grader.course import attachments, built, source
from mcrl_grader.course import public_data as probes
from mcrl_grader.course.copies import where_to_edit
from mcrl_grader.course.layout import KIT, Assignment, Course
from mcrl_grader.course.scaffold import require_usable_name
from mcrl_grader.release.contents import assignment_files, kit_files, starting_files
from mcrl_grader.release.folder import refuse_edited, require_handout_folder, write_release
from mcrl_grader.release.placing import refuse_clashes, withdrawn
from mcrl_grader.release.vetting import vet

__all__ = ["public_data", "release"]


def public_data(assignment: Assignment) -> probes.PublicData:
    """All that the kit stores for an assignment. Only an authored one's is built."""
    if assignment.public.is_relative_to(KIT):
        return probes.public_data(assignment)
    if kept := built.kept(assignment, complete=True):
        return kept
    from mcrl_grader.release.diagnoses import with_fingerprints  # slow: it needs pytest

    source.require_clean_drops(assignment)
    with attachments.within_reach(assignment):
        return built.keep(assignment, with_fingerprints(assignment, probes.build(assignment)))


def release(course: Course, out: Path, names: Sequence[str] = ()) -> list[str]:
    """Write the named assignments, or all, into `out` and return their names.

    Nothing is written unless every one of them is fit to release.
    """
    require_handout_folder(out)
    chosen = [course.assignment(name) for name in dict.fromkeys(names or course.assignments)]
    files = kit_files(course)
    for assignment in chosen:
        require_usable_name(assignment.name)
        data = public_data(assignment)
        vet(course, assignment, data)
        files |= assignment_files(course, assignment, data)
    # A course may be released week by week into one folder.
    tests = {name: f"test_{name}.py" for name in course.assignments}
    listed = [name for name, test in tests.items() if test in files or (out / test).is_file()]
    refuse_clashes(out, chosen)
    for assignment in chosen:
        name, attached = assignment.name, attachments.attachments(assignment)
        refuse_edited(out, [f"{name}.py", f"{name}.ipynb", *attached], where_to_edit(assignment))
    write_release(out, files | starting_files(course, listed), withdrawn(out, chosen))
    return [assignment.name for assignment in chosen]
