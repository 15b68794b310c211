"""Running commands in the environment that has the wheel."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def site_packages(prefix):
    return next(prefix.glob("lib/*/site-packages"))


def environment(prefix):
    return {**os.environ, "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": ""}


def shell(prefix, folder, script):
    options = {"cwd": folder, "env": environment(prefix), "capture_output": True, "text": True}
    run = subprocess.run(["bash", "-ec", script], **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout
