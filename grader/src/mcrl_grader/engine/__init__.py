"""Grading: one submission with `grader`, and many with a `pool` or a `cluster`."""
