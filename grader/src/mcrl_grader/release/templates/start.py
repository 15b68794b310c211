"""Set up this course folder if need be, then open a shell in it, or run the command given.

python start.py                 a shell in which `mcrl`, `pytest` and `jupyter lab` work
python start.py jupyter lab     any one command
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install():
    # An environment stops working when its folder moves, and a new release may bring a new kit.
    wanted = hashlib.sha256(os.fsencode(HERE))
    for path in sorted((HERE / "kit").rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            wanted.update(path.read_bytes())
    stamp = ENVIRONMENT / "mcrl-installed"
    if stamp.is_file() and stamp.read_text() == wanted.hexdigest():
        return
    print("Installing the kit into .venv. This can take a few minutes.", flush=True)
    place = ENVIRONMENT / "mcrl-place"
    moved = place.is_file() and place.read_bytes() != os.fsencode(HERE)
    if moved or not place.is_file():
        venv.create(ENVIRONMENT, with_pip=True, clear=moved, symlinks=os.name != "nt")
        place.write_bytes(os.fsencode(HERE))
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "./kit[tools]"], cwd=HERE, check=True)
    stamp.write_text(wanted.hexdigest())


def shell():
    """A shell without start-up files, which would put conda's or pyenv's programs before ours."""
    if os.name == "nt":
        os.environ["PROMPT"] = "(mcrl) $P$G"
        return ["cmd", "/d"]
    os.environ.update(PS1="(mcrl) $ ", BASH_SILENCE_DEPRECATION_WARNING="1")
    return ["bash", "--norc"] if shutil.which("bash") else ["sh"]


def main(command):
    if sys.version_info < (3, 11):  # noqa: UP036
        return "This course needs Python 3.11 or newer. This is " + sys.version.split()[0] + "."
    try:
        install()
    except (subprocess.CalledProcessError, OSError) as error:
        return f"Set-up failed: {error}\nPut the cause right, then run this again."
    os.environ["PATH"] = str(PROGRAMS) + os.pathsep + os.environ.get("PATH", "")
    os.environ["VIRTUAL_ENV"] = str(ENVIRONMENT)
    if not command:
        print("Ready. Try `mcrl check FILE` or `jupyter lab`. Type `exit` to leave.", flush=True)
        if not sys.stdin.isatty():
            return 0
        command = shell()
    program = shutil.which(command[0])
    if program is None:
        return "There is no command " + command[0] + "."
    child = subprocess.Popen([program, *command[1:]], cwd=HERE)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue  # Ctrl-C is meant for the child


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
