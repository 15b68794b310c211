"""Running student code where it can harm nothing.

`launcher`, `data_folder`, `session`, `clocks`, `decoding` and `self_test` run only in the trusted
process. The other modules run in the warm server and its children, so they must never import a
suite, a solution or the reference.
"""
