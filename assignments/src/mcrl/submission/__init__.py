"""Read a script or notebook and load its definitions without running its experiments."""

from mcrl.submission.cells import (
    MAX_CELLS,
    MAX_CODE_BYTES,
    MAX_FILE_BYTES,
    Cell,
    read_cells,
)
from mcrl.submission.errors import BrokenDefinition, NotAttempted, Unreadable
from mcrl.submission.in_order import Reading
from mcrl.submission.program import Program

__all__ = [
    "MAX_CELLS",
    "MAX_CODE_BYTES",
    "MAX_FILE_BYTES",
    "BrokenDefinition",
    "Cell",
    "NotAttempted",
    "Program",
    "Reading",
    "Unreadable",
    "read_cells",
]
