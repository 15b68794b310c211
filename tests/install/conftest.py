import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from installed import ROOT, environment, site_packages

TRACKED = ("assignments", "grader", "reference", "solutions", "pyproject.toml", "README.md")


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    origin, prefix = folder / "origin", folder / "venv"
    origin.mkdir()
    subprocess.run(["cp", "-R", *TRACKED, ".gitignore", origin], cwd=ROOT, check=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=origin, check=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    build = ["wheel", "--no-deps", "--no-build-isolation", f"git+{origin.as_uri()}"]
    subprocess.run([*pip, *build], cwd=folder, check=True)
    shutil.rmtree(origin)

    venv.create(prefix, symlinks=True)
    install = ["--python", prefix / "bin" / "python", "install", "--no-deps", *folder.glob("*.whl")]
    subprocess.run([*pip, *install], check=True, env=environment(prefix))
    # The dependencies are linked rather than downloaded again.
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "mcrl" not in entry.name:
            (site_packages(prefix) / entry.name).symlink_to(entry)
    return prefix
