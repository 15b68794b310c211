"""The hidden side of `control`: checks, their cases, known bugs and right solutions."""
