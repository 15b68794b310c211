"""The hidden side of `off_policy`: checks, their cases, known bugs and right solutions."""
