"""Read typed maths into a syntax tree. Nothing typed is ever evaluated as Python."""

from mcrl.maths.reading import Line, NotAnAnswer, parse, read_answer
from mcrl.maths.tokens import MathsError
from mcrl.maths.tree import Node, Tree

__all__ = ["Line", "MathsError", "Node", "NotAnAnswer", "Tree", "parse", "read_answer"]
