"""The process in which a saved file is checked: one job in, a line of JSON for each event out."""

import json
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from mcrl.checking import walls
from mcrl.checking.judging import judge_all
from mcrl.checking.packs import ATTACHMENTS, course_facts, open_pack
from mcrl.checking.results import Result
from mcrl.checking.saved_work import SavedWork
from mcrl.lesson_modules import provided
from mcrl.libraries import ALLOWED_IMPORTS, DISPLAY_IMPORTS, THEIR_DEPENDENCIES
from mcrl.submission import Cell, Program


def main(kit: str, assignment: str, *warm: str) -> None:
    # The student's code gets neither pipe, so that `print` and `input` cannot disturb them.
    jobs, events = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)

    def send(event: str, result: Result) -> None:
        print(json.dumps([event, result]), file=events, flush=True)

    pack = open_pack(Path(kit), assignment)
    exercises = pack.exercises()
    if warm:
        for module in ("numpy.random", "mcrl.envs", "mcrl.public.exact", "mcrl.maths"):
            import_module(module)
    print("[]", file=events, flush=True)
    if not (line := jobs.readline()):
        return
    cells, wanted, finished, seconds = json.loads(line)
    program = Program([Cell(*cell) for cell in cells], list(pack.data))
    done = {row[0]: Result(*row) for row in finished}
    os.dup2(nothing, 2)
    facts = course_facts(Path(kit))
    allowed = {*ALLOWED_IMPORTS, *THEIR_DEPENDENCIES, *DISPLAY_IMPORTS, *facts["extra_imports"]}
    allowed |= sys.stdlib_module_names | provided()
    walls.enter(allowed, Path(kit, ATTACHMENTS, assignment))
    saved = SavedWork(program, allowed, facts["cpu_seconds"])
    for result in done.values():
        saved.remember(result)
    for result in judge_all(
        pack, exercises, program, wanted, done, seconds, partial(send, "starting"), saved.examine
    ):
        send("done", result)
        if result.status == "timeout":
            return  # the thread may be running still, so the rest gets a new process
    print('["end"]', file=events, flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        main(*sys.argv[1:])
    os._exit(0)  # threads that the student's code started are not waited for
