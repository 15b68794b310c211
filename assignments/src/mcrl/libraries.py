"""What graded code may import besides the standard library."""

ALLOWED_IMPORTS = ("gymnasium", "mcrl", "numpy", "scipy", "sympy")
THEIR_DEPENDENCIES = ("cloudpickle", "farama_notifications", "mpmath", "typing_extensions")
# These only show things, so under the grader they import but do nothing.
DISPLAY_IMPORTS = ("IPython", "matplotlib", "tqdm")
UNAVAILABLE = "is not available to graded code"
WALLS = (
    "Graded code cannot start a thread or a process, use the network, or read a file that did not "
    "come with the assignment."
)


def unavailable(name: str) -> ModuleNotFoundError:
    return ModuleNotFoundError(f"{name!r} {UNAVAILABLE}", name=name)
